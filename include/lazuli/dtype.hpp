// Element types, and the C++ types that stand for them.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <type_traits>

#pragma GCC visibility push(default)
namespace lazuli {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128
};
using enum DType;

/// Bytes in one element.
std::size_t itemsize(DType dtype);
bool is_complex(DType dtype);
/// Prints NumPy's name for the type.
std::ostream& operator<<(std::ostream& out, DType dtype);

template <class T>
concept Number = std::is_arithmetic_v<T> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// The element type that holds a `T`. `long double` is held as float64.
template <Number T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::same_as<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::integral<T>) {
    const int width = sizeof(T) == 8 ? 3 : static_cast<int>(sizeof(T) / 2);
    const DType narrowest = std::is_signed_v<T> ? DType::int8 : DType::uint8;
    return static_cast<DType>(static_cast<int>(narrowest) + width);
  } else if constexpr (std::floating_point<T>) {
    return std::same_as<T, float> ? DType::float32 : DType::float64;
  } else {
    return std::same_as<T, std::complex<float>> ? DType::complex64 : DType::complex128;
  }
}();

/// First in every options struct, so that `{64, 64}` cannot fill two unrelated fields.
struct Named {};

}  // namespace lazuli
#pragma GCC visibility pop
