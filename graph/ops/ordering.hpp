// Unsigned keys that compare as a sort orders their elements, and the types of positions.
#pragma once

#include "graph/ops/promotion.hpp"

namespace lazuli::graph {

/// A real array in a type that a sort takes, with the same order.
inline Array sortable(const Array& x) {
  return cast(x, type_of(x) == boolean ? uint8 : widened(type_of(x)));
}

/// Of a real array: uint64 for elements of 8 bytes, else uint32. Both zeros have one key, and every
/// NaN has the greatest.
inline Array order_key(const Array& x) {
  const Array plain = sortable(x);
  return map(Op::order_key, itemsize(type_of(x)) == 8 ? uint64 : uint32, shape_of(x), {&plain});
}

/// The float32 or float64 that has this key.
inline Array from_order_key(const Array& key) {
  return map(Op::from_order_key, type_of(key) == uint64 ? float64 : float32, shape_of(key), {&key});
}

/// The narrowest signed type, of 32 or 64 bits, that can count to twice `extent`.
constexpr DType position_type(std::int64_t extent) {
  return extent <= INT32_MAX / 2 ? int32 : int64;
}

}  // namespace lazuli::graph
