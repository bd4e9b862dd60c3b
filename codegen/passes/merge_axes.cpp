#include <algorithm>
#include <bit>
#include <map>

#include "codegen/passes/lower.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen {
namespace {

class AxisMerger {
 public:
  explicit AxisMerger(const LoopNest& nest)
      : old_(nest.kernel), new_(old_), axis_for_(old_.axes.size(), none) {
    new_.axes.clear();
    new_.values.clear();
    add_group(nest.outer, Axis::Role::outer);
    for (const std::vector<AxisId>& row : nest.rows) add_group(row, Axis::Role::row);
    for (AxisId axis = 0; axis < std::ssize(old_.axes); ++axis) {
      Split split = old_.axes[axis].split;
      if (split.whole == 0) continue;
      split.whole = merged(split.whole);
      axis_for_[axis] = new_.split(split);
    }
    new_.batching.axes = merged(old_.batching.axes);
  }

  Kernel run() {
    for (const Value& value : old_.values) value_for_.push_back(rebuild(value));
    for (Store& store : new_.stores) {
      store.address = value_for_[store.address];
      store.value = value_for_[store.value];
      if (store.guard != none) store.guard = value_for_[store.guard];
      store.axes = merged(store.axes) | set_of(outer_axis);
    }
    return std::move(new_);
  }

 private:
  struct Group {
    std::vector<AxisId> members;
    AxisId axis;
  };

  void add_group(const std::vector<AxisId>& members, Axis::Role role) {
    std::int64_t extent = 1;
    for (const AxisId member : members) extent *= old_.extent(member);
    const auto same = std::ranges::find_if(
        new_.axes, [&](const Axis& axis) { return axis.role == role && axis.extent == extent; });
    const auto axis = static_cast<AxisId>(same - new_.axes.begin());
    if (same == new_.axes.end())
      new_.add_axis({axis == 0 ? "i" : axis == 1 ? "r" : graph::text("r", axis), role, extent});
    for (const AxisId member : members) axis_for_[member] = axis;
    groups_.push_back({members, axis});
  }

  AxisSet merged(AxisSet set) const {
    AxisSet result = 0;
    for (; set != 0; set &= set - 1) result |= set_of(axis_for_[std::countr_zero(set)]);
    return result;
  }

  /// Adds a group's share of a sum, as digits of its merged coordinate. Neighbouring axes make one
  /// digit wherever the sum steps evenly across them.
  void add_digits(const Group& group, std::map<AxisId, std::int64_t>& strides, ValueIds& operands,
                  Affine& sum) {
    std::int64_t place = 1;
    for (auto member = group.members.rbegin(); member != group.members.rend();) {
      const std::int64_t stride = strides[*member];
      std::int64_t extent = 1;
      for (; member != group.members.rend() && strides[*member] == stride * extent; ++member)
        extent *= old_.extent(*member);
      if (stride != 0) {
        ValueId digit = new_.coordinate(group.axis);
        if (place > 1) digit = new_.divide(digit, {place, false});
        if (member != group.members.rend()) digit = new_.divide(digit, {extent, true});
        operands.push_back(digit);
        sum.factors.push_back(stride);
      }
      place *= extent;
    }
  }

  /// The axis of a coordinate that becomes a digit; otherwise `none`.
  AxisId merging_axis(const Value& value) const {
    if (!value.is<Coordinate>()) return none;
    const AxisId axis = value.as<Coordinate>().axis;
    return old_.axes[axis].role == Axis::Role::part ? none : axis;
  }

  ValueId rebuild_sum(std::map<AxisId, std::int64_t> strides, const ValueIds& old_operands,
                      const Affine& old_sum) {
    ValueIds operands;
    Affine sum{{}, old_sum.offset};
    for (std::size_t i = 0; i < old_operands.size(); ++i)
      strides[merging_axis(old_[old_operands[i]])] += old_sum.factors[i];
    for (const Group& group : groups_) add_digits(group, strides, operands, sum);
    for (std::size_t i = 0; i < old_operands.size(); ++i) {
      if (merging_axis(old_[old_operands[i]]) != none) continue;
      operands.push_back(value_for_[old_operands[i]]);
      sum.factors.push_back(old_sum.factors[i]);
    }
    return new_.affine(operands, sum);
  }

  ValueId rebuild(Value value) {
    if (const AxisId axis = merging_axis(value); axis != none)
      return rebuild_sum({{axis, 1}}, {}, {});
    if (value.is<Coordinate>()) return new_.coordinate(axis_for_[value.as<Coordinate>().axis]);
    if (value.is<Affine>()) return rebuild_sum({}, value.operands, value.as<Affine>());
    for (ValueId& operand : value.operands) operand = value_for_[operand];
    if (value.is<Division>()) return new_.divide(value.operands[0], value.as<Division>());
    std::visit(
        [this](auto& instruction) {
          if constexpr (requires { instruction.row; }) instruction.row = merged(instruction.row);
        },
        value.what);
    return new_.add(value.what, value.type, value.operands);
  }

  const Kernel& old_;
  Kernel new_;
  std::vector<Group> groups_;
  std::vector<AxisId> axis_for_;  // by old axis
  ValueIds value_for_;            // by old value
};

}  // namespace

void verify(const LoopNest& nest) {
  verify(nest.kernel);
  AxisSet walked = nest.kernel.axes_with(Axis::Role::part);
  for (const AxisId axis : nest.outer) walked ^= set_of(axis);
  for (const std::vector<AxisId>& row : nest.rows) {
    for (const AxisId axis : row) walked ^= set_of(axis);
  }
  LAZULI_CHECK(std::popcount(walked) == std::ssize(nest.kernel.axes), "an axis is not walked once");
}

Kernel merge_axes(const LoopNest& nest) {
  LAZULI_CHECK(nest.across == 0, "nested reductions must be parted before their axes are merged");
  return AxisMerger(nest).run();
}

}  // namespace lazuli::codegen
