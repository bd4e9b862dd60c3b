// Facts about element types.
#pragma once

#include <string_view>

#include "lazuli/dtype.hpp"

namespace lazuli::graph {

constexpr bool is_signed(DType t) { return t >= int8 && t <= int64; }
constexpr bool is_unsigned(DType t) { return t >= uint8 && t <= uint64; }
constexpr bool is_integer(DType t) { return t >= int8 && t <= uint64; }
constexpr bool is_half(DType t) { return t == float16 || t == bfloat16; }
/// Real floating types.
constexpr bool is_float(DType t) { return t >= float16 && t <= float64; }
/// Real or complex floating types.
constexpr bool is_inexact(DType t) { return t >= float16; }

/// The type of a complex type's parts; any other type as it is.
constexpr DType real_type(DType t) {
  if (t == complex64) return float32;
  return t == complex128 ? float64 : t;
}
/// The complex type with the precision of an inexact type.
constexpr DType complex_type(DType t) { return real_type(t) == float64 ? complex128 : complex64; }

/// NumPy's name.
std::string_view name(DType t);

}  // namespace lazuli::graph
