#include "graph/lazy/shifts.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace lazuli::graph {
namespace {

/// For a part of an array that has these starts, and reaches over `spans` elements of each axis.
Shift shift_of_part(const Shape& whole, AxisMask started, const Values& starts,
                    const PerAxis& spans) {
  bool is_shifted = false, is_edge = false;
  for (int axis = 0; axis < std::ssize(whole); ++axis) {
    if (!has_axis(started, axis)) continue;
    const std::int64_t slack = whole[axis] - spans[axis];
    if (slack <= tuning::most_fixed_slice && slack < spans[axis]) {
      is_shifted = true;
    } else if (whole[axis] > tuning::most_fixed_roll) {  // a shorter axis holds components
      const std::int64_t reach = std::min(starts[axis] + spans[axis], whole[axis] - starts[axis]);
      if (reach > tuning::most_fixed_roll) return Shift::other;
      is_edge = true;
    }
  }
  return is_shifted && !is_edge ? Shift::small : Shift::edge;
}

Shift shift_of_view(const kind::Strided& view, const Node& node) {
  const Shape& shape = node.operation.shape;
  PerAxis spans;
  spans.fill(1);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (view.source[axis] != no_axis)
      spans[view.source[axis]] += std::abs(view.steps[axis]) * (shape[axis] - 1);
  }
  const Node& input = *node.inputs[0];
  const Shift shift = shift_of_part(input.operation.shape, view.started, node.values, spans);
  const bool is_component =
      shift == Shift::edge && !input.is_evaluated() && std::has_single_bit(view.started) &&
      extent_of(input.operation.shape, view.started) <= tuning::most_components;
  return is_component ? Shift::component : shift;
}

Shift shift_of_update(const kind::Region& region, const Node& node) {
  const Shape& value = node.inputs[1]->operation.shape;
  PerAxis spans{};
  for (int axis = 0; axis < std::ssize(value); ++axis)
    spans[axis] = (value[axis] - 1) * region.steps[axis] + 1;
  return shift_of_part(node.operation.shape, region.started, node.values, spans);
}

Shift shift_of_extension(const kind::Extend& how, const Node& node) {
  const std::int64_t extent = node.inputs[0]->operation.shape[how.axis];
  const std::int64_t start = node.values[how.axis];
  const bool is_small = how.border == Border::rotate
                            ? std::min(start, extent - start) <= tuning::most_fixed_roll
                            : node.operation.shape[how.axis] - extent <=
                                  std::min(tuning::most_fixed_slice, extent - 1);
  return is_small ? Shift::small : Shift::other;
}

}  // namespace

Shift shift_of(const Node& node) {
  const Operation& operation = node.operation;
  if (element_count(node.inputs[0]->operation.shape) < tuning::fewest_stencil_elements)
    return Shift::other;
  if (operation.is<kind::Strided>()) return shift_of_view(operation.as<kind::Strided>(), node);
  if (operation.is<kind::Extend>()) return shift_of_extension(operation.as<kind::Extend>(), node);
  return shift_of_update(operation.as<kind::Update>().region, node);
}

}  // namespace lazuli::graph
