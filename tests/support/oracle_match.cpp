// `matches`: decodes both arrays' bytes on the host, and compares them element by element.
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>

#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"
#include "lazuli/rearrange.hpp"
#include "tests/support/oracle.hpp"

namespace lazuli::test {
namespace {

/// Holds every element of every type exactly.
using Exact = std::complex<long double>;

template <class T>
long double read_as(const std::uint8_t* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<long double>(value);
}

long double from_float16(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const unsigned fraction = bits & 1023;
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15 != 0 ? -size : size;
}

long double read_real(const std::uint8_t* bytes, DType dtype) {
  const auto half = [bytes] { return static_cast<unsigned>(read_as<std::uint16_t>(bytes)); };
  // clang-format off
  switch (dtype) {
    case int8:     return read_as<std::int8_t>(bytes);
    case int16:    return read_as<std::int16_t>(bytes);
    case int32:    return read_as<std::int32_t>(bytes);
    case int64:    return read_as<std::int64_t>(bytes);
    case uint16:   return read_as<std::uint16_t>(bytes);
    case uint32:   return read_as<std::uint32_t>(bytes);
    case uint64:   return read_as<std::uint64_t>(bytes);
    case float16:  return from_float16(half());
    case bfloat16: return std::bit_cast<float>(half() << 16);
    case float32:  return read_as<float>(bytes);
    case float64:  return read_as<double>(bytes);
    default:       return *bytes;
  }
  // clang-format on
}

std::vector<Exact> decoded(const Array& x) {
  const std::vector<std::uint8_t> bytes = flatten(x).view(uint8).to_vector<std::uint8_t>();
  const DType part = graph::real_type(x.dtype());
  const std::size_t width = itemsize(x.dtype());
  const bool has_two_parts = part != x.dtype();
  std::vector<Exact> values;
  values.reserve(bytes.size() / width);
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    values.emplace_back(read_real(&bytes[at], part),
                        has_two_parts ? read_real(&bytes[at + width / 2], part) : 0);
  }
  return values;
}

struct Precision {
  long double epsilon, least_normal;
};

Precision precision_of(DType dtype) {
  const DType part = graph::real_type(dtype);
  if (part == float16) return {0x1p-10, 0x1p-14};
  if (part == bfloat16) return {0x1p-7, 0x1p-126};
  if (part == float32) return {0x1p-23, 0x1p-126};
  return part == float64 ? Precision{0x1p-52, 0x1p-1022} : Precision{0, 0};
}

/// The size of the larger finite part.
long double magnitude(Exact z) {
  const auto size = [](long double part) { return std::isfinite(part) ? std::abs(part) : 0; };
  return std::max(size(z.real()), size(z.imag()));
}

bool parts_match(long double actual, long double expected, long double slack, bool any_zero) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (actual == expected) return any_zero || std::signbit(actual) == std::signbit(expected);
  return std::abs(actual - expected) <= slack;
}

}  // namespace

Verdict matches(const Array& actual, const Array& expected, const Match& match) {
  if (actual.shape() != expected.shape() ||
      (actual.dtype() != expected.dtype() && !match.any_type)) {
    return {graph::text("the result is ", actual.dtype(), " ", actual.shape(), ", not ",
                        expected.dtype(), " ", expected.shape())};
  }
  const std::vector<Exact> got = decoded(actual);
  const std::vector<Exact> wanted = decoded(expected);
  const Precision precision = precision_of(actual.dtype());
  long double floor = std::max<long double>(match.floor, precision.least_normal);
  if (match.of_largest) {
    for (const Exact& z : wanted) floor = std::max(floor, magnitude(z));
  }
  const bool any_zero = match.any_zero || match.of_largest;

  constexpr int most_shown = 6;
  std::ostringstream shown;
  shown.precision(std::numeric_limits<std::uint64_t>::digits10 + 1);
  int count = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const long double slack =
        match.ulps * precision.epsilon * std::max(floor, magnitude(wanted[i]));
    if (parts_match(got[i].real(), wanted[i].real(), slack, any_zero) &&
        parts_match(got[i].imag(), wanted[i].imag(), slack, any_zero)) {
      continue;
    }
    if (count++ < most_shown) shown << "\n[" << i << "] is " << got[i] << ", not " << wanted[i];
  }
  if (count == 0) return {};
  return {graph::text(count, " of ", got.size(), " elements differ:", shown.str())};
}

}  // namespace lazuli::test
