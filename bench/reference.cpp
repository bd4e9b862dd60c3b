#include "bench/reference.hpp"

#include <algorithm>
#include <numbers>
#include <sstream>
#include <stdexcept>

#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace bench {
namespace {

void expect_small(double relative_error, double tolerance) {
  if (relative_error <= tolerance) return;
  std::ostringstream message;
  message << "wrong result: a relative error of " << relative_error << ", past " << tolerance;
  throw std::runtime_error(message.str());
}

}  // namespace

std::vector<std::int64_t> probes(std::int64_t extent, std::int64_t count) {
  std::vector<std::int64_t> positions{0};
  for (std::int64_t i = 1; i < count; ++i) {
    const std::int64_t next = (extent - 1) * i / (count - 1);
    if (next != positions.back()) positions.push_back(next);
  }
  return positions;
}

Complex element(const lazuli::Array& x, std::int64_t position) {
  return lazuli::flatten(x)(position).item<Complex>();
}

Line line_of(const lazuli::Array& x) { return x.to_vector<Complex>(); }
Reals reals(const lazuli::Array& x) { return x.to_vector<double>(); }

void expect_near(Complex actual, Complex expected, double tolerance) {
  if (std::abs(actual - expected) <= tolerance) return;
  std::ostringstream message;
  message.precision(10);
  message << "wrong result: " << actual << " is not within " << tolerance << " of " << expected;
  throw std::runtime_error(message.str());
}

void expect_near(const Line& actual, const Line& expected, double tolerance) {
  if (actual.size() != expected.size()) throw std::runtime_error("wrong result: the size differs");
  double error = 0, size = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    error += std::norm(actual[i] - expected[i]);
    size += std::norm(expected[i]);
  }
  expect_small(std::sqrt(error / size), tolerance);
}

void expect_same(const lazuli::Array& actual, const lazuli::Array& expected, double tolerance) {
  if (actual.shape() != expected.shape())
    throw std::runtime_error("wrong result: the shape differs");
  expect_small(
      (lazuli::vector_norm(actual - expected) / lazuli::vector_norm(expected)).item<double>(),
      tolerance);
}

Dft::Dft(std::size_t length) : roots_(length) {
  for (std::size_t k = 0; k < length; ++k) {
    roots_[k] = std::polar(
        1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(length));
  }
}

void Dft::transform(const Complex* x, std::size_t stride, Complex* out) const {
  const std::size_t length = roots_.size() / stride;
  if (length == 1) {
    *out = *x;
    return;
  }
  std::size_t radix = 2;
  while (length % radix != 0) ++radix;
  const std::size_t part = length / radix;
  Line parts(length);
  for (std::size_t r = 0; r < radix; ++r)
    transform(x + r * stride, stride * radix, &parts[r * part]);
  for (std::size_t k = 0; k < length; ++k) {
    out[k] = parts[k % part];
    for (std::size_t r = 1; r < radix; ++r)
      out[k] += parts[r * part + k % part] * root(r * k * stride);
  }
}

Line Dft::forward(const Line& x) const {
  Line spectrum(roots_.size());
  transform(x.data(), 1, spectrum.data());
  return spectrum;
}

Line Dft::inverse(Line x) const {
  std::reverse(x.begin() + 1, x.end());
  for (Complex& value : x) value /= static_cast<double>(x.size());
  return forward(x);
}

}  // namespace bench
