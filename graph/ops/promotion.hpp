// NumPy 2's rules for the type of a result, and the conversions that bring operands to it.
#pragma once

#include <string_view>

#include "graph/base/dtypes.hpp"
#include "graph/lazy/primitives.hpp"

namespace lazuli::graph {

// The accessors of `Array`, inlined.
inline DType type_of(const Array& x) { return node_of(x)->operation.dtype; }
inline Device device_of(const Array& x) { return node_of(x)->device; }
inline int rank_of(const Array& x) { return node_of(x)->operation.rank(); }

/// `numpy.promote_types`. The two half types together give float32.
DType promote(DType a, DType b);
/// An array's type with a weak scalar's, which counts only if it is of a higher kind.
DType promote_weak(DType array, DType scalar);
/// The common type of two operands, with numbers weak.
DType result_type(const Operand& a, const Operand& b);

/// The type that `sqrt` gives: integers of up to 16 bits become float32, and wider ones float64.
constexpr DType inexact_type(DType t) {
  if (is_inexact(t)) return t;
  return t == int32 || t == int64 || t == uint32 || t == uint64 ? float64 : float32;
}
/// float32 for a half type; any other type as it is.
constexpr DType widened(DType t) { return is_half(t) ? float32 : t; }

/// Whether a number is within an integer type's range. True unless both are integers.
bool fits(const Scalar& value, DType dtype);

/// `value` as `astype` would convert it, rounded once.
ElementBytes element_bytes(const Scalar& value, DType dtype);
/// That, as an array of shape `{}`.
Array constant(const Scalar& value, DType dtype, Device device);
/// The same, but refuses an integer that does not fit and a complex number for a real type.
Array checked_constant(std::string_view operation, const Scalar& value, DType dtype, Device device);

/// `x` as `dtype`; `x` itself if it has that type.
Array cast(const Array& x, DType dtype);
/// An array by `cast`, or a number by `checked_constant`.
Array converted(std::string_view operation, const Operand& x, DType dtype, Device device);

}  // namespace lazuli::graph
