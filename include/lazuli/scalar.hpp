// A C++ number as an operand.
#pragma once

#include <complex>
#include <cstdint>

#include "lazuli/dtype.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// Weakly typed, as in NumPy: a float32 array times `2.0` is float32.
struct Scalar {
  template <Number T>
  Scalar(T value) : dtype_(dtype_of<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      value_ = static_cast<double>(value);
    } else {
      value_ = std::complex<double>(value);
    }
    if constexpr (std::integral<T>) bits_ = static_cast<std::uint64_t>(+value);
  }

  /// The type of the C++ value that it was made from.
  DType dtype() const { return dtype_; }
  /// The value; an integer past 2^53 is rounded.
  std::complex<double> value() const { return value_; }
  /// An integer's exact value in two's complement, signed if `dtype()` is; otherwise 0.
  std::uint64_t bits() const { return bits_; }

 private:
  std::complex<double> value_;
  std::uint64_t bits_ = 0;
  DType dtype_;
};

}  // namespace lazuli
#pragma GCC visibility pop
