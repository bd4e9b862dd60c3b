#include "graph/ops/reduction.hpp"

#include "graph/lazy/growing_slices.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::graph {

Array divided(const Array& total, std::int64_t count) {
  return is_complex(type_of(total)) ? make_complex(real(total) / count, imag(total) / count)
                                    : total / count;
}

std::optional<Array> halved_for_sum(const Array& x) {
  const auto halves = overlapping_halves(x);
  if (!halves) return {};
  const auto& [first, last] = *halves;
  const std::int64_t overlap = 2 * first.size() - x.size();
  return where(iota(first.size(), device_of(x)) < overlap, first, first + last);
}

Reduction::Reduction(std::string_view operation, const Array& x, const Axes& axes, bool keepdims)
    : operation_(operation),
      axes_(checked_axes(operation, axes, shape_of(x)).mask),
      keepdims_(keepdims) {
  for (int axis = 0; axis < rank_of(x); ++axis) {
    if (has_axis(axes_, axis)) count_ *= shape_of(x)[axis];
  }
}

DType Reduction::chosen_type(std::optional<DType> choice, DType otherwise) const {
  if (choice) check_dtype(operation_, *choice);
  return choice.value_or(otherwise);
}

DType Reduction::chosen_position_type(std::optional<DType> choice) const {
  const DType dtype = chosen_type(choice, int64);
  if (!is_integer(dtype) || !fits(count_ - 1, dtype))
    refuse(operation_, dtype, " cannot hold the positions of ", count_, " elements");
  return dtype;
}

Array Reduction::operator()(Combiner op, const Array& x) const {
  const bool has_identity = op == Combiner::sum || op == Combiner::prod;
  if (count_ == 0) {
    if (!has_identity) refuse(operation_, "cannot reduce an empty axis of shape ", shape_of(x));
    return identity(x, op == Combiner::prod);
  }
  if (axes_ == 0) {
    return info(op).takes_position ? filled(shape_of(x), 0, int64, device_of(x)) : x;
  }
  if (has_identity && type_of(x) == boolean)
    op = op == Combiner::sum ? Combiner::max : Combiner::min;
  if (const auto halved = op == Combiner::sum ? halved_for_sum(x) : std::nullopt)
    return reduce(op, *halved, axes_);
  return reduce(op, x, axes_);
}

Array Reduction::identity(const Array& x, const Scalar& value) const {
  Shape shape = shape_of(x);
  for (int axis = 0; axis < rank_of(x); ++axis) {
    if (has_axis(axes_, axis)) shape.set(axis, 1);
  }
  return filled(shape, value, type_of(x), device_of(x));
}

Array Reduction::finish(const Array& result, DType dtype) const {
  return keepdims_ ? cast(result, dtype) : without_axes(cast(result, dtype), axes_);
}

}  // namespace lazuli::graph
