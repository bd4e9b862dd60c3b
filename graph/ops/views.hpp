// Common arrangements, composed from the primitives. Like those, they trust their arguments.
#pragma once

#include <cstdint>
#include <utility>

#include "graph/lazy/primitives.hpp"

namespace lazuli::graph {

/// `value`, converted as `astype` would, everywhere in `shape`.
Array filled(const Shape& shape, const Scalar& value, DType dtype, Device device);

/// `x = value` within one operation. Plain assignment would mark the value as the state of a loop.
inline void rebind(Array& x, Array value) {
  const Array old = std::move(x);
  x = std::move(value);
}

/// The view that leaves an array of this shape as it is: a start for making others.
Slicing whole(const Shape& shape);
/// Along `axis`, `count` elements from `start` on, `step` apart.
Array sliced(const Array& x, int axis, std::int64_t start, std::int64_t count,
             std::int64_t step = 1);

/// `x` with `count` axes of extent 1 before `axis`.
Array with_unit_axes(const Array& x, int axis, int count = 1);
/// `x` with leading axes of extent 1, to make `rank` in all.
inline Array with_rank(const Array& x, int rank) { return with_unit_axes(x, 0, rank - x.ndim()); }
/// `x` without these axes, each of extent 1.
Array without_axes(const Array& x, AxisMask axes);

}  // namespace lazuli::graph
