// What the functions that take arrays of indices share.
#pragma once

#include <string_view>

#include "graph/lazy/primitives.hpp"

namespace lazuli::graph {

/// Refuses indices that are not integers, or are not on the device of `x`.
void check_indices(std::string_view operation, const Array& x, const Array& indices);

/// Whether each index is within `extent`, once a negative one has wrapped.
Array is_in_range(const Array& indices, std::int64_t extent);

/// As `take` reads them, in int64: wrapped once, and then clamped.
Array clamped_indices(const Array& indices, std::int64_t extent);

/// `value` in the type of `target`, which must broadcast to `shape`. NumPy lets it have extra
/// leading axes of extent 1, which are dropped.
Array fitted(std::string_view operation, const Operand& value, const Array& target,
             const Shape& shape);

/// The inverse of `take`, for indices of any rank. `takes_part` has their shape, and `fitting` is
/// `fitted` to the shape that `take` would give.
Array scattered_slices(ScatterOp op, const Array& base, const Array& indices,
                       const Array& takes_part, const Array& fitting, int axis);

}  // namespace lazuli::graph
