// Elements chosen by an array of indices, or by their place beside a diagonal.
#include <algorithm>

#include "graph/ops/checks.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/scattering.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli {

using namespace graph;

namespace {

/// `gather`, for operands of one rank.
Array gathered(std::string_view operation, const Array& x, const Array& indices, int axis) {
  Shape others = shape_of(x);
  others.set(axis, 1);
  const Shape shape = broadcast_shapes(operation, others, shape_of(indices));
  if (element_count(shape) == 0) return blank(shape, type_of(x), device_of(x));
  if (shape_of(x)[axis] == 0) refuse(operation, "cannot take from the empty axis ", axis);
  return gather(x, indices, axis);
}

/// Each element's column, and the column where diagonal `k` crosses its row.
struct Diagonal {
  Array column, crossing;
};

Diagonal diagonal(std::int64_t rows, std::int64_t columns, std::int64_t k, Device device) {
  return {iota(columns, device),
          with_unit_axes(iota(rows, device), 1) + std::clamp(k, -rows, columns)};
}

/// As in NumPy, a vector stands for every row of a square matrix.
Diagonal diagonal_of(std::string_view operation, const Array& x, std::int64_t k) {
  const Shape& shape = shape_of(x);
  check_min_rank(operation, shape, 1);
  const std::int64_t rows = shape[shape.size() == 1 ? -1 : -2];
  check_shape(operation, {rows, shape[-1]});
  return diagonal(rows, shape[-1], k, device_of(x));
}

Array diagonal_matrix(const Array& x, std::int64_t k) {
  const std::int64_t distance = std::abs(std::max(k, -INT64_MAX));
  const std::int64_t n = checked_sum("diag", shape_of(x)[0], distance);
  check_shape("diag", {n, n});
  // Above the main diagonal an element's row is its position in `x`; below, its column is.
  const Array values = with_unit_axes(pad(x, {{0, distance}}), k > 0 ? 1 : 0);
  const Diagonal line = diagonal(n, n, k, device_of(x));
  return where(line.column == line.crossing, values, false);
}

Array matrix_diagonal(const Array& x, std::int64_t k) {
  const std::int64_t rows = shape_of(x)[0];
  const std::int64_t columns = shape_of(x)[1];
  if (k <= -rows || k >= columns) return blank({0}, type_of(x), device_of(x));
  const std::int64_t count = k >= 0 ? std::min(rows, columns - k) : std::min(rows + k, columns);
  return sliced(flatten(x), 0, k >= 0 ? k : -k * columns, count, columns + 1);
}

}  // namespace

Array take(const Array& x, const Array& indices, int axis) {
  const int along = checked_axis("take", axis, shape_of(x));
  check_indices("take", x, indices);
  if (rank_of(indices) == 0) {
    const Array layer = gathered("take", x, with_unit_axes(indices, 0, rank_of(x)), along);
    return without_axes(layer, axis_bit(along));
  }
  if (rank_of(x) - 1 + rank_of(indices) > max_rank) {
    refuse("take", "indices of shape ", shape_of(indices), " into shape ", shape_of(x),
           " would give more than ", max_rank, " axes");
  }
  const Array trailing = with_unit_axes(indices, rank_of(indices), rank_of(x) - along - 1);
  return gathered("take", with_unit_axes(x, along + 1, rank_of(indices) - 1),
                  with_unit_axes(trailing, 0, along), along);
}

Array take_along_axis(const Array& x, const Array& indices, int axis) {
  const Shape& shape = shape_of(x);
  const int along = checked_axis("take_along_axis", axis, shape);
  check_indices("take_along_axis", x, indices);
  bool agree = rank_of(indices) == rank_of(x);
  for (int other = 0; agree && other < rank_of(x); ++other) {
    const std::int64_t extent = shape_of(indices)[other];
    agree = other == along || extent == shape[other] || extent == 1 || shape[other] == 1;
  }
  if (!agree) {
    refuse("take_along_axis", "indices of shape ", shape_of(indices), " do not match shape ", shape,
           " on the axes other than ", along);
  }
  return gathered("take_along_axis", x, indices, along);
}

std::vector<Array> unravel_index(const Array& indices, const Shape& shape) {
  check_indices("unravel_index", indices, indices);
  check_shape("unravel_index", shape);
  if (element_count(shape) == 0 && indices.size() != 0)
    refuse("unravel_index", "shape ", shape, " has no positions");
  const Array flat = clamped_indices(indices, element_count(shape));
  const PerAxis strides = dense_strides(shape);
  std::vector<Array> positions;
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    positions.push_back(floor_divide(flat, strides[axis]) % shape[axis]);
  return positions;
}

// `false` is the zero that leaves every type as it is.
Array tril(const Array& x, std::int64_t k) {
  const Diagonal line = diagonal_of("tril", x, k);
  return where(line.column <= line.crossing, x, false);
}

Array triu(const Array& x, std::int64_t k) {
  const Diagonal line = diagonal_of("triu", x, k);
  return where(line.column >= line.crossing, x, false);
}

Array diag(const Array& x, std::int64_t k) {
  if (rank_of(x) != 1 && rank_of(x) != 2) {
    refuse("diag", "needs 1 or 2 axes, but got shape ", shape_of(x));
  }
  return rank_of(x) == 1 ? diagonal_matrix(x, k) : matrix_diagonal(x, k);
}

}  // namespace lazuli
