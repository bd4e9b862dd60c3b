#include "tests/support/compare.hpp"

#include <cmath>
#include <cstdint>
#include <limits>
#include <sstream>

#include "graph/base/text.hpp"

namespace lazuli::test {
namespace {

using Complex = std::complex<double>;
using graph::text;

/// Downloads in the array's own type where C++ has it, so that no cast is compiled.
template <Number N>
Values widened(const Array& x) {
  const std::vector<N> values = x.to_vector<N>();
  return {values.begin(), values.end()};
}

Values values_of(const Array& x) {
  if (x.dtype() == complex128) return x.to_vector<Complex>();
  if (x.dtype() == complex64) return widened<std::complex<float>>(x);
  return x.dtype() == float32 ? widened<float>(x) : widened<double>(x);
}

bool same_part(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }
bool same_sign(double a, double b) { return std::isnan(a) || std::signbit(a) == std::signbit(b); }
bool same(Complex a, Complex b) {
  return same_part(a.real(), b.real()) && same_part(a.imag(), b.imag());
}

template <class T, class Agree>
Verdict compare(const std::vector<T>& actual, const std::vector<T>& expected, Agree agree) {
  if (actual.size() != expected.size()) {
    return {text("there are ", actual.size(), " elements, not ", expected.size())};
  }
  std::size_t count = 0, first = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!agree(actual[i], expected[i]) && count++ == 0) first = i;
  }
  if (count == 0) return {};
  std::ostringstream out;
  out.precision(std::numeric_limits<double>::max_digits10);
  out << count << " of " << actual.size() << " elements differ; element " << first << " is "
      << actual[first] << ", not " << expected[first];
  return {out.str()};
}

Verdict compare_shapes(const Array& actual, const Array& expected) {
  if (actual.shape() == expected.shape()) return {};
  return {text("the shape is ", actual.shape(), ", not ", expected.shape())};
}

template <class Agree>
Verdict compare_exactly(const Array& actual, const Array& expected, Agree agree) {
  if (Verdict shapes = compare_shapes(actual, expected); !shapes) return shapes;
  if (actual.dtype() != expected.dtype()) {
    return {text("the type is ", actual.dtype(), ", not ", expected.dtype())};
  }
  // A double cannot tell 64-bit integers apart.
  if (actual.dtype() == int64) {
    return compare(actual.to_vector<std::int64_t>(), expected.to_vector<std::int64_t>(),
                   std::equal_to());
  }
  if (actual.dtype() == uint64) {
    return compare(actual.to_vector<std::uint64_t>(), expected.to_vector<std::uint64_t>(),
                   std::equal_to());
  }
  return compare(values_of(actual), values_of(expected), agree);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
  return out << (verdict ? "the arrays agree" : verdict.difference);
}

Verdict equal(const Array& actual, const Array& expected) {
  return compare_exactly(actual, expected, same);
}

Verdict identical(const Array& actual, const Array& expected) {
  return compare_exactly(actual, expected, [](Complex a, Complex b) {
    return same(a, b) && same_sign(a.real(), b.real()) && same_sign(a.imag(), b.imag());
  });
}

Verdict close(const Array& actual, const Array& expected, Tolerance tolerance) {
  if (Verdict shapes = compare_shapes(actual, expected); !shapes) return shapes;
  return close(actual, values_of(expected), tolerance);
}

Verdict close(const Array& actual, const Values& expected, Tolerance tolerance) {
  return compare(values_of(actual), expected, [tolerance](Complex a, Complex b) {
    return same(a, b) || (std::isfinite(std::abs(b)) &&
                          std::abs(a - b) <= tolerance.atol + tolerance.rtol * std::abs(b));
  });
}

Verdict close(const Array& actual, std::initializer_list<Complex> expected, Tolerance tolerance) {
  return close(actual, Values(expected), tolerance);
}

Verdict equal(const Array& actual, std::initializer_list<Complex> expected) {
  return compare(values_of(actual), Values(expected), same);
}

double relative_error(const Array& actual, const Array& expected) {
  return relative_error(actual, values_of(expected));
}

double relative_error(const Array& actual, const Values& expected) {
  const Values values = values_of(actual);
  if (values.size() != expected.size()) return std::numeric_limits<double>::infinity();
  double error = 0, size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    error += std::norm(values[i] - expected[i]);
    size += std::norm(expected[i]);
  }
  return error == 0 ? 0 : std::sqrt(error / size);
}

}  // namespace lazuli::test
