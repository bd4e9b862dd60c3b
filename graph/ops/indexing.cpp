// NumPy's basic indexing: reading `x(...)`, and assigning to `x.at(...)`.
#include <algorithm>
#include <span>

#include "graph/ops/apply.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/views.hpp"

namespace lazuli {

using namespace graph;

namespace {

/// Python's rules: negative bounds count from the end, and all are clamped.
void add_slice(std::string_view operation, Slicing& view, const Slice& slice, int axis,
               std::int64_t extent) {
  // The least int64 cannot be negated, and its neighbour selects the same elements.
  const std::int64_t step = std::max(slice.step.value_or(1), -INT64_MAX);
  if (step == 0) refuse(operation, "the step on axis ", axis, " is 0");
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = low + extent;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t open) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : open;
  };
  const std::int64_t start = bound(slice.start, step > 0 ? low : high);
  const std::int64_t stop = bound(slice.stop, step > 0 ? high : low);
  const std::int64_t span = step > 0 ? stop - start : start - stop;
  const std::int64_t count = span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
  view.start[axis] = count > 0 ? start : 0;
  // A step that is never taken may be long enough to overflow a stride.
  view.add_axis(count, axis, count > 1 ? step : 1);
}

/// How many axes the index leaves to its ellipsis, or to the end.
int unnamed_axes(std::string_view operation, const Shape& shape, std::span<const Index> index) {
  const auto count = [index](Index::Kind kind) {
    return std::count_if(index.begin(), index.end(), [kind](auto& i) { return i.kind == kind; });
  };
  const auto positions = count(Index::Kind::position);
  const auto named = positions + count(Index::Kind::slice);
  const auto result_rank = std::ssize(shape) - positions + count(Index::Kind::new_axis);
  if (count(Index::Kind::rest) > 1) refuse(operation, "an index may hold only one ellipsis");
  if (named > std::ssize(shape)) {
    refuse(operation, "too many indices for shape ", shape, ": got ", named);
  }
  if (result_rank > max_rank) {
    refuse(operation, "the new axes would give shape ", shape, " ", result_rank,
           " axes: an array has at most ", max_rank);
  }
  return static_cast<int>(std::ssize(shape) - named);
}

Slicing selected(std::string_view operation, const Shape& shape, std::span<const Index> index) {
  const int unnamed = unnamed_axes(operation, shape, index);
  Slicing view;
  int axis = 0;
  const auto keep_until = [&](int end) {
    for (; axis < end; ++axis) view.add_axis(shape[axis], axis);
  };
  for (const Index& item : index) {
    switch (item.kind) {
      case Index::Kind::position:
        if (item.position < -shape[axis] || item.position >= shape[axis]) {
          refuse(operation, "index ", item.position, " is out of range for axis ", axis,
                 " of shape ", shape);
        }
        view.start[axis] = item.position < 0 ? item.position + shape[axis] : item.position;
        ++axis;
        break;
      case Index::Kind::slice:
        add_slice(operation, view, item.slice, axis, shape[axis]);
        ++axis;
        break;
      case Index::Kind::new_axis:
        view.add_axis(1, no_axis);
        break;
      case Index::Kind::rest:
        keep_until(axis + unnamed);
        break;
    }
  }
  keep_until(static_cast<int>(shape.size()));
  return view;
}

/// `value` as `target`'s type and in `shape`. NumPy lets it have extra leading axes of extent 1.
Array fitted(const Operand& value, const Array& target, const Shape& shape) {
  if (!value.is_array()) {
    return broadcast(converted("at", value, type_of(target), device_of(target)), shape);
  }
  const Array& x = value.array();
  check_same_device("at", target, x);
  AxisMask extra = 0;
  for (int axis = 0; axis < rank_of(x) - std::ssize(shape); ++axis) {
    if (shape_of(x)[axis] != 1) check_broadcasts_to("at", shape_of(x), shape);
    extra |= axis_bit(axis);
  }
  const Array trimmed = without_axes(x, extra);
  check_broadcasts_to("at", shape_of(trimmed), shape);
  return broadcast(cast(trimmed, type_of(target)), shape);
}

/// `target` with `value`, which has the view's shape, in the places that the view reads.
Array assigned(const Array& target, const Slicing& view, const Array& value) {
  if (element_count(view.shape) == 0) return target;
  const auto* const sources_end = view.source.begin() + view.shape.size();
  Slicing aligned;  // gives the value the target's axes, each running forwards
  PerAxis start = view.start;
  PerAxis step{};
  for (int axis = 0; axis < rank_of(target); ++axis) {
    const auto from = std::find(view.source.begin(), sources_end, axis) - view.source.begin();
    if (from == std::ssize(view.shape)) {
      aligned.add_axis(1, no_axis);
      step[axis] = 1;
      continue;
    }
    const std::int64_t last = view.shape[from] - 1;
    const bool is_reversed = view.step[from] < 0;
    aligned.add_axis(last + 1, static_cast<int>(from), is_reversed ? -1 : 1);
    step[axis] = std::abs(view.step[from]);
    if (is_reversed) {
      aligned.start[from] = last;
      start[axis] -= last * step[axis];
    }
  }
  const Array patch = strided(value, aligned);
  return aligned.shape == shape_of(target) ? patch : update(target, patch, start, step);
}

void assign_with(Op op, Array& target, std::span<const Index> index, const Operand& value) {
  const Slicing view = selected("at", shape_of(target), index);
  target = assigned(target, view, apply_in_place(op, strided(target, view), value));
}

}  // namespace

Array Array::slice(const std::vector<Index>& index) const {
  return strided(*this, selected("slice", shape_of(*this), index));
}

void Selection::operator=(const Operand& value) && {
  const Slicing view = selected("at", shape_of(target_), index_);
  target_ = assigned(target_, view, fitted(value, target_, view.shape));
}

void Selection::operator+=(const Operand& value) && {
  assign_with(Op::add, target_, index_, value);
}

void Selection::operator-=(const Operand& value) && {
  assign_with(Op::subtract, target_, index_, value);
}

void Selection::operator*=(const Operand& value) && {
  assign_with(Op::multiply, target_, index_, value);
}

void Selection::operator/=(const Operand& value) && {
  assign_with(Op::divide, target_, index_, value);
}

}  // namespace lazuli
