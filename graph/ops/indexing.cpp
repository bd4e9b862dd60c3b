// NumPy's indexing: reading `x(...)`, and assigning to `x.at(...)`. Positions and slices make a
// view, and any arrays then index that.
#include <algorithm>
#include <span>

#include "graph/lazy/forwarding.hpp"
#include "graph/ops/apply.hpp"
#include "graph/ops/array_indexing.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/scattering.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"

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

/// How many axes an array indexes: one for integers, and its own for a mask.
int axes_indexed_by(const Array& indices) {
  return type_of(indices) == boolean ? rank_of(indices) : 1;
}

/// How many axes the index leaves to its ellipsis, or to the end.
int unnamed_axes(std::string_view operation, const Shape& shape, std::span<const Index> index) {
  const auto count = [index](Index::Kind kind) {
    return std::count_if(index.begin(), index.end(), [kind](auto& i) { return i.kind == kind; });
  };
  const auto positions = count(Index::Kind::position);
  auto named = positions + count(Index::Kind::slice);
  auto result_rank = std::ssize(shape) - positions + count(Index::Kind::new_axis);
  for (const Index& item : index) {
    if (item.kind != Index::Kind::array) continue;
    named += axes_indexed_by(*item.array);
    result_rank += axes_indexed_by(*item.array) == 0 ? 1 : 0;
  }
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

/// The view keeps the axes that arrays index, and `arrays` gets those with their places in it.
Slicing selected(std::string_view operation, const Shape& shape, std::span<const Index> index,
                 std::vector<ArrayIndex>& arrays) {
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
      case Index::Kind::array:
        arrays.push_back({*item.array, static_cast<int>(view.shape.size())});
        keep_until(axis + axes_indexed_by(*item.array));
        if (axes_indexed_by(*item.array) == 0) {  // a lone boolean is a mask over a new axis
          view.add_axis(1, no_axis);
          rebind(arrays.back().indices, reshaped(*item.array, {1}));
        }
        break;
    }
  }
  keep_until(static_cast<int>(shape.size()));
  return view;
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

/// As in NumPy, a position among arrays counts as one of them.
bool are_arrays_adjacent(std::span<const Index> index) {
  const auto is_advanced = [](const Index& item) {
    return item.kind == Index::Kind::array || item.kind == Index::Kind::position;
  };
  const auto first = std::ranges::find_if(index, is_advanced);
  return std::none_of(std::find_if_not(first, index.end(), is_advanced), index.end(), is_advanced);
}

/// `part` after `part[arrays] op= value`, where `Op::copy` is plain assignment.
Array assigned_at_arrays(Op op, const Array& part, const std::vector<ArrayIndex>& arrays,
                         bool are_adjacent, const Operand& value) {
  for (const ArrayIndex& index : arrays) check_array_index("at", part, index);
  const Array& first = arrays[0].indices;
  if (arrays.size() == 1 && type_of(first) == boolean &&
      (!value.is_array() || rank_of(value.array()) == 0)) {
    // One value under one mask needs no positions, and so no wait.
    const Array mask =
        with_unit_axes(first, rank_of(first), rank_of(part) - arrays[0].axis - rank_of(first));
    return where(mask,
                 op == Op::copy ? fitted("at", value, part, {}) : apply_in_place(op, part, value),
                 part);
  }

  const ArrayIndexing selection("at", part, arrays, are_adjacent);
  if (op == Op::copy) return selection.written(ScatterOp::replace, value);
  // This refuses what `+=` would. Its result would take in each index only once.
  static_cast<void>(
      apply_in_place(op, blank(selection.shape(), type_of(part), device_of(part)), value));
  const Array own = converted("at", value, type_of(part), device_of(part));
  if (op == Op::multiply) return selection.written(ScatterOp::multiply, own);
  if (op != Op::divide) return selection.written(ScatterOp::add, op == Op::add ? own : -own);
  const Array ones = filled(shape_of(part), 1, type_of(part), device_of(part));
  const Array divisors =
      ArrayIndexing("at", ones, arrays, are_adjacent).written(ScatterOp::multiply, own);
  return where(divisors == 1, part, part / divisors);
}

void assign_with(Op op, Array& target, std::span<const Index> index, const Operand& value) {
  std::vector<ArrayIndex> arrays;
  const Slicing view = selected("at", shape_of(target), index, arrays);
  const auto values = [&] {
    if (!arrays.empty())
      return assigned_at_arrays(op, strided(target, view), arrays, are_arrays_adjacent(index),
                                value);
    return op == Op::copy ? broadcast(fitted("at", value, target, view.shape), view.shape)
                          : apply_in_place(op, forwarded(target, view), value);
  };
  target = assigned(target, view, values());
}

}  // namespace

Index::Index(Array indices)
    : kind(Kind::array), array(std::make_shared<Array>(std::move(indices))) {}

Array Array::slice(const std::vector<Index>& index) const {
  std::vector<ArrayIndex> arrays;
  Array part = forwarded(*this, selected("slice", shape_of(*this), index, arrays));
  if (arrays.empty()) return part;
  for (const ArrayIndex& item : arrays) check_array_index("slice", part, item);
  return ArrayIndexing("slice", part, arrays, are_arrays_adjacent(index)).read();
}

void Selection::operator=(const Operand& value) && {
  assign_with(Op::copy, target_, index_, value);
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
