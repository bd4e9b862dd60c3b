#include "codegen/passes/traffic.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace lazuli::codegen {

std::vector<Traffic> traffic_of(const Kernel& kernel) {
  const std::vector<AxisId> rows = kernel.rows();
  const std::int64_t elements = kernel.outer() * (rows.empty() ? 1 : kernel.extent(rows.back()));
  std::vector<Traffic> all;
  const auto consider = [&](ValueId address, ValueId load, DType type, int pointer) {
    const bool varies =
        rows.empty() ? kernel[address].varies(outer_axis) : kernel.varies_along_row(address);
    const bool is_cached =
        pointer != none && kernel.pointers[pointer].count * tuning::cached_reuse < elements;
    if (varies && !is_cached)
      all.push_back({address, load, static_cast<std::int64_t>(itemsize(type)), pointer != none});
  };
  for (const ValueId id : kernel.live()) {
    const Value& value = kernel[id];
    if (value.is<Load, Draw>()) consider(value.operands[0], id, value.type, value.pointer());
  }
  for (const Store& store : kernel.stores) {
    if (!store.combiner && !store.scatter)
      consider(store.address, none, kernel[store.value].type, store.pointer);
  }
  return all;
}

std::int64_t stride_of(const Kernel& kernel, ValueId index, AxisId axis, std::int64_t step) {
  std::vector<std::int64_t> at(kernel.values.size());
  const auto stays_zero = [&](ValueId id) {
    return !kernel[id].varies(axis) || !kernel[id].is_index();
  };
  for (const ValueId id : kernel.needs({&index, 1}, stays_zero)) {
    const Value& value = kernel[id];
    if (value.is<Coordinate>()) at[id] = step;
    if (value.is<Bound>()) at[id] = at[value.operands[0]];
    if (const auto* division = std::get_if<Division>(&value.what)) {
      const std::int64_t whole = at[value.operands[0]];
      at[id] = division->gives_remainder ? whole % division->divisor : whole / division->divisor;
    }
    if (const auto* sum = std::get_if<Affine>(&value.what)) {
      for (std::size_t i = 0; i < sum->factors.size(); ++i)
        at[id] += sum->factors[i] * at[value.operands[i]];
    }
  }
  return std::abs(at[index]);
}

std::vector<std::int64_t> divisors_of(const Kernel& kernel, AxisId axis) {
  std::vector<std::int64_t> divisors;
  for (const ValueId id : kernel.live<Division>()) {
    if (kernel[kernel[id].operands[0]].is_coordinate(axis))
      divisors.push_back(kernel[id].as<Division>().divisor);
  }
  return divisors;
}

std::int64_t run_length(const Kernel& kernel, AxisId axis) {
  std::int64_t run = 0;
  for (const std::int64_t divisor : divisors_of(kernel, axis)) run = std::gcd(run, divisor);
  return run;
}

std::int64_t longest_run(const Kernel& kernel, AxisId axis) {
  const std::int64_t run = run_length(kernel, axis);
  return run != 0 ? run : kernel.extent_in_launch(axis);
}

bool is_row_major(const Kernel& kernel, ValueId index, AxisId major, AxisId minor) {
  const ValueIds& operands = kernel[index].operands;
  const auto* sum = std::get_if<Affine>(&kernel[index].what);
  if (sum == nullptr || operands.size() != 2 || !sum->offset.is_zero()) return false;
  const auto has = [&](AxisId axis, std::int64_t factor) {
    const std::size_t i = kernel[operands[0]].is_coordinate(axis) ? 0 : 1;
    return kernel[operands[i]].is_coordinate(axis) && sum->factors[i] == factor;
  };
  return has(major, kernel.extent(minor)) && has(minor, 1);
}

bool rows_are_strided(const Kernel& kernel) {
  std::int64_t along = 0;
  std::int64_t across = 0;
  for (const Traffic& traffic : traffic_of(kernel)) {
    const std::int64_t row_stride =
        stride_of(kernel, traffic.address, kernel.row_of(traffic.address));
    const std::int64_t outer_stride = stride_of(kernel, traffic.address, outer_axis);
    (outer_stride != 0 && outer_stride < row_stride ? across : along) += traffic.item_bytes;
  }
  return across > 0 && tuning::strided_penalty * across >= along;
}

LaneAnalysis::LaneAnalysis(const Kernel& kernel, const LaneGroup& group)
    : group_(group),
      counting_{Lanes::consecutive, group.is_moved_back ? 1 : group.width},
      facts_(kernel.values.size()) {
  for (const ValueId id : kernel.live()) facts_[id] = facts_of(kernel, kernel[id]);
  // A state that the body of a loop never reads is a load that no store needs. It has lanes too.
  for (ValueId id = 0; id < std::ssize(facts_); ++id) {
    if (kernel[id].is<Load>()) facts_[id] = facts_of(kernel, kernel[id]);
  }
}

/// Known only where no multiple of the divisor falls inside a group.
std::optional<LaneAnalysis::Facts> LaneAnalysis::facts_of_division(const Kernel& kernel,
                                                                   const Value& value) const {
  const auto [divisor, gives_remainder] = value.as<Division>();
  const Value& dividend = kernel[value.operands[0]];
  const Facts& facts = facts_[value.operands[0]];
  if (facts.lanes == Lanes::consecutive && facts.multiple >= group_.width &&
      divisor % group_.width == 0 && group_.width > 1) {
    return gives_remainder ? facts : Facts{};
  }
  if (group_.step == 1) return std::nullopt;

  // With lanes 100 apart, `i / 100` counts up, while `i % 100` and `i / 400` stay as they are.
  const bool is_nested = dividend.is<Division>() && !dividend.as<Division>().gives_remainder;
  if (!(is_nested ? kernel[dividend.operands[0]] : dividend).is<Coordinate>()) return std::nullopt;
  const std::int64_t place = divisor * (is_nested ? dividend.as<Division>().divisor : 1);
  if (!gives_remainder && place == group_.step) return counting_;
  const bool stays = gives_remainder
                         ? group_.step % place == 0
                         : !group_.is_moved_back && place % (group_.step * group_.width) == 0;
  return stays ? std::optional(Facts{}) : std::nullopt;
}

LaneAnalysis::Facts LaneAnalysis::facts_of(const Kernel& kernel, const Value& value) const {
  if (value.is<Affine>()) return facts_of_sum(value);
  if (!value.varies(group_.axis)) return {};
  if (value.is<Coordinate>() && group_.step == 1) return counting_;
  if (value.is_phase() || value.is<Bin, Coordinate>()) return {Lanes::scattered};
  if (value.is<Division>()) {
    if (const auto facts = facts_of_division(kernel, value)) return *facts;
  }
  const bool is_uniform = std::ranges::all_of(
      value.operands, [this](ValueId id) { return lanes(id) == Lanes::uniform; });
  return {is_uniform ? Lanes::uniform : Lanes::scattered};
}

LaneAnalysis::Facts LaneAnalysis::facts_of_sum(const Value& value) const {
  const auto& sum = value.as<Affine>();
  Facts facts{Lanes::uniform, std::gcd<std::int64_t>(group_.width, sum.offset.constant)};
  for (const graph::Offset::Part& part : sum.offset.parts)
    facts.multiple = std::gcd(facts.multiple, part.factor);
  for (std::size_t i = 0; i < value.operands.size(); ++i) {
    const Facts& part = facts_[value.operands[i]];
    facts.multiple = std::gcd(facts.multiple, part.multiple * sum.factors[i]);
    if (part.lanes == Lanes::uniform) continue;
    const bool is_the_step =
        facts.lanes == Lanes::uniform && part.lanes == Lanes::consecutive && sum.factors[i] == 1;
    facts.lanes = is_the_step ? Lanes::consecutive : Lanes::scattered;
  }
  return facts;
}

}  // namespace lazuli::codegen
