// Converts a C++ number on the host, to the same bits as a kernel's cast gives.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "graph/ops/promotion.hpp"

namespace lazuli::graph {
namespace {

template <class T>
ElementBytes bytes_of(T value) {
  ElementBytes bytes{};
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

/// Straight from an integer's own bits, since going through a double would round twice.
template <std::floating_point T>
T real_part(const Scalar& value) {
  if (is_signed(value.dtype())) return static_cast<T>(static_cast<std::int64_t>(value.bits()));
  if (is_unsigned(value.dtype())) return static_cast<T>(value.bits());
  return static_cast<T>(value.value().real());
}

template <std::floating_point T>
std::complex<T> to_complex(const Scalar& value) {
  return {real_part<T>(value), static_cast<T>(value.value().imag())};
}

template <std::integral T>
T to_integer(const Scalar& value) {
  if (!is_inexact(value.dtype())) return static_cast<T>(value.bits());
  using Target = std::numeric_limits<T>;
  const double real = value.value().real();
  if (std::isnan(real)) return 0;
  if (real <= static_cast<double>(Target::min())) return Target::min();
  return real >= static_cast<double>(Target::max()) ? Target::max() : static_cast<T>(real);
}

/// The nearest 16-bit float that has so many bits of fraction, with ties to even.
std::uint16_t to_half(const Scalar& value, int fraction_bits) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "must hold any integer exactly");
  const auto real = real_part<long double>(value);
  const int sign = std::signbit(real) ? 0x8000 : 0;
  const int infinity = 0x7fff >> fraction_bits << fraction_bits;
  if (std::isnan(real))
    return static_cast<std::uint16_t>(sign | infinity | 1 << (fraction_bits - 1));
  if (std::isinf(real)) return static_cast<std::uint16_t>(sign | infinity);

  const int least_exponent = 2 - (1 << (14 - fraction_bits));
  const int exponent = real == 0 ? least_exponent : std::max(std::ilogb(real), least_exponent);
  const auto significand =
      static_cast<int>(std::nearbyint(std::ldexp(std::abs(real), fraction_bits - exponent)));
  // The significand's leading bit, and any carry out of it, add to the exponent.
  const int magnitude = ((exponent - least_exponent) << fraction_bits) + significand;
  return static_cast<std::uint16_t>(sign | std::min(magnitude, infinity));
}

}  // namespace

ElementBytes element_bytes(const Scalar& value, DType dtype) {
  // clang-format off
  switch (dtype) {
    case boolean:    return bytes_of(value.value() != 0.0);
    case int8:       return bytes_of(to_integer<std::int8_t>(value));
    case int16:      return bytes_of(to_integer<std::int16_t>(value));
    case int32:      return bytes_of(to_integer<std::int32_t>(value));
    case int64:      return bytes_of(to_integer<std::int64_t>(value));
    case uint8:      return bytes_of(to_integer<std::uint8_t>(value));
    case uint16:     return bytes_of(to_integer<std::uint16_t>(value));
    case uint32:     return bytes_of(to_integer<std::uint32_t>(value));
    case uint64:     return bytes_of(to_integer<std::uint64_t>(value));
    case float16:    return bytes_of(to_half(value, 10));
    case bfloat16:   return bytes_of(to_half(value, 7));
    case float32:    return bytes_of(real_part<float>(value));
    case float64:    return bytes_of(real_part<double>(value));
    case complex64:  return bytes_of(to_complex<float>(value));
    case complex128: return bytes_of(to_complex<double>(value));
  }
  // clang-format on
  return {};
}

}  // namespace lazuli::graph
