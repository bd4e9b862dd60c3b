#include "graph/ops/array_indexing.hpp"

#include <algorithm>

#include "graph/lazy/seam.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/scattering.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph {

void check_array_index(std::string_view operation, const Array& x, const ArrayIndex& index) {
  const Array& indices = index.indices;
  check_same_device(operation, x, indices);
  if (is_inexact(type_of(indices)))
    refuse(operation, "an array of indices must hold integers or booleans, not ", type_of(indices));
  if (type_of(indices) != boolean) return;
  const Shape covered = axes_between(shape_of(x), index.axis, index.axis + rank_of(indices));
  if (shape_of(indices) != covered)
    refuse(operation, "a mask of shape ", shape_of(indices), " cannot index axes of shape ",
           covered);
}

ArrayIndexing::ArrayIndexing(std::string_view operation, const Array& x,
                             const std::vector<ArrayIndex>& arrays, bool are_adjacent)
    : operation_(operation), axis_(are_adjacent ? arrays[0].axis : 0) {
  std::vector<int> indexed;
  std::int64_t extent = 1;
  for (const ArrayIndex& index : arrays) {
    const bool is_mask = type_of(index.indices) == boolean;
    const int end = index.axis + (is_mask ? rank_of(index.indices) : 1);
    const std::int64_t own = element_count(axes_between(shape_of(x), index.axis, end));
    const Array indices = is_mask ? seam::flatnonzero(index.indices) : index.indices;
    if (indexed.empty()) {
      rebind(positions_, arrays.size() == 1 ? indices : clamped_indices(indices, own));
      rebind(is_valid_, is_in_range(indices, own));
    } else {
      check_shape(operation, broadcast_shapes(operation, shape_of(positions_), shape_of(indices)));
      rebind(positions_, positions_ * own + clamped_indices(indices, own));
      rebind(is_valid_, is_valid_ & is_in_range(indices, own));
    }
    for (int axis = index.axis; axis < end; ++axis) indexed.push_back(axis);
    extent *= own;
  }

  for (int axis = 0; axis < rank_of(x); ++axis) {
    if (std::ranges::count(indexed, axis) == 0) order_.push_back(axis);
  }
  if (std::ssize(order_) + rank_of(positions_) > max_rank) {
    refuse(operation, "indices of shape ", shape_of(positions_), " into shape ", shape_of(x),
           " would give more than ", max_rank, " axes");
  }
  order_.insert(order_.begin() + axis_, indexed.begin(), indexed.end());
  const Array ordered = permuted(x, order_);
  ordered_shape_ = shape_of(ordered);
  rebind(merged_, reshaped(ordered, spliced(ordered_shape_, axis_, static_cast<int>(indexed.size()),
                                            extent)));
  shape_ = spliced(shape_of(merged_), axis_, 1, shape_of(positions_));
  check_shape(operation, shape_);
  if (extent == 0 && element_count(shape_) != 0)
    refuse(operation, "cannot index an empty axis of shape ", shape_of(x));
}

Array ArrayIndexing::read() const { return take(merged_, positions_, axis_); }

Array ArrayIndexing::written(ScatterOp op, const Operand& values) const {
  const Array result = scattered_slices(op, merged_, positions_, is_valid_,
                                        fitted(operation_, values, merged_, shape_), axis_);
  std::vector<int> back(order_.size());
  for (int axis = 0; axis < std::ssize(order_); ++axis) back[order_[axis]] = axis;
  return permuted(reshaped(result, ordered_shape_), back);
}

}  // namespace lazuli::graph
