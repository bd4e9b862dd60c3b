// Arrays as batches of matrices, which lie along the last two axes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "graph/lazy/primitives.hpp"
#include "graph/ops/checks.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph {

/// Every extent but the last two; none for a vector.
inline Shape batch_of(const Shape& shape) {
  Shape batch;
  for (int axis = 0; axis + 2 < static_cast<int>(shape.size()); ++axis)
    batch.push_back(shape[axis]);
  return batch;
}

inline Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

inline Array transposed(const Array& x) { return swapaxes(x, -1, -2); }

/// The diagonal of each matrix, along the last axis.
inline Array diagonals(const Array& x) {
  const Shape& shape = shape_of(x);
  Shape flat = batch_of(shape);
  flat.push_back(shape[-2] * shape[-1]);
  const std::int64_t step = shape[-1] + 1, count = std::min(shape[-2], shape[-1]);
  return reshaped(x, flat)(ellipsis, Slice{0, count * step, step});
}

/// The matrices of `x`, repeated to fill `batch`.
inline Array broadcast_batch(std::string_view operation, const Array& x, const Shape& batch) {
  const Shape shape = with_matrix(batch, shape_of(x)[-2], shape_of(x)[-1]);
  check_shape(operation, shape);
  return shape == shape_of(x) ? x : broadcast(x, shape);
}

}  // namespace lazuli::graph
