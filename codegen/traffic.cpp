#include "codegen/traffic.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace lazuli::codegen {
namespace {

std::int64_t index_at(const Kernel& kernel, ValueId id, std::int64_t row, std::int64_t coordinate) {
  const Value& value = kernel[id];
  const auto operand = [&](std::size_t i) {
    return index_at(kernel, value.operands[i], row, coordinate);
  };
  if (!value.varies(row)) return 0;
  switch (value.code) {
    case Code::coordinate:
      return coordinate;
    case Code::divide:
      return operand(0) / value.number;
    case Code::modulo:
      return operand(0) % value.number;
    case Code::bound:
      return operand(0);
    case Code::sum: {
      std::int64_t total = 0;
      for (std::size_t i = 0; i < value.operands.size(); ++i)
        total += value.factors[i] * operand(i);
      return total;
    }
    default:
      return 0;
  }
}

}  // namespace

std::vector<Stream> streams_of(const Kernel& kernel) {
  const std::vector<std::int64_t> rows = kernel.rows();
  const std::int64_t elements = kernel.outer * (rows.empty() ? 1 : rows.back());
  std::vector<Stream> streams;
  const auto consider = [&](ValueId address, ValueId load, DType type, int port) {
    const bool varies =
        address != none && (rows.empty() ? kernel[address].has_outer : kernel[address].row != 0);
    const bool is_cached = port != none && kernel.ports[port].count * 16 < elements;
    if (varies && !is_cached)
      streams.push_back({address, load, static_cast<std::int64_t>(itemsize(type)), port != none});
  };
  for (const ValueId id : kernel.live()) {
    const Value& value = kernel[id];
    if (value.code == Code::load || value.code == Code::draw)
      consider(value.operands[0], id, value.type, value.port);
  }
  for (const Store& store : kernel.stores)
    consider(store.address, none, kernel.ports[store.port].type, store.port);
  return streams;
}

std::int64_t stride_of(const Kernel& kernel, ValueId index, std::int64_t row, std::int64_t step) {
  return std::abs(index_at(kernel, index, row, step));
}

std::vector<std::int64_t> divisors_of(const Kernel& kernel, std::int64_t row) {
  std::vector<std::int64_t> divisors;
  for (const ValueId id : kernel.live()) {
    const Value& value = kernel[id];
    if (value.code != Code::divide && value.code != Code::modulo) continue;
    const Value& dividend = kernel[value.operands[0]];
    if (dividend.code == Code::coordinate && dividend.row == row) divisors.push_back(value.number);
  }
  return divisors;
}

std::int64_t run_length(const Kernel& kernel, std::int64_t row) {
  std::int64_t run = 0;
  for (const std::int64_t divisor : divisors_of(kernel, row)) run = std::gcd(run, divisor);
  return run;
}

std::int64_t longest_run(const Kernel& kernel, std::int64_t row) {
  const std::int64_t run = run_length(kernel, row);
  return run != 0 ? run : kernel.extent_in_launch(row);
}

bool is_row_major(const Kernel& kernel, ValueId index, std::int64_t row) {
  const Value& sum = kernel[index];
  const auto is_part = [&](std::size_t i, std::int64_t of_row, std::int64_t factor) {
    const Value& part = kernel[sum.operands[i]];
    return part.code == Code::coordinate && part.row == of_row && sum.factors[i] == factor;
  };
  return sum.code == Code::sum && sum.operands.size() == 2 && sum.offset.is_zero() &&
         is_part(0, 0, row) && is_part(1, row, 1);
}

bool rows_are_strided(const Kernel& kernel) {
  std::int64_t along = 0;
  std::int64_t across = 0;
  for (const Stream& stream : streams_of(kernel)) {
    const std::int64_t row_stride = stride_of(kernel, stream.address, kernel[stream.address].row);
    const std::int64_t outer_stride = stride_of(kernel, stream.address, 0);
    (outer_stride != 0 && outer_stride < row_stride ? across : along) += stream.item_bytes;
  }
  // Going across costs a contiguous stream little, and going along costs a strided one much.
  return across > 0 && 4 * across >= along;
}

LaneAnalysis::LaneAnalysis(const Kernel& kernel, const LaneGroup& group)
    : group_(group),
      counting_{Lanes::consecutive, group.is_moved_back ? 1 : group.width},
      facts_(kernel.values.size()) {
  for (const ValueId id : kernel.live()) facts_[id] = facts_of(kernel, kernel[id]);
}

/// For a quotient or a remainder that does not carry between the lanes.
std::optional<LaneAnalysis::Facts> LaneAnalysis::facts_of_digit(const Kernel& kernel,
                                                                const Value& digit) const {
  const bool divides = digit.code == Code::divide;
  const Value& dividend = kernel[digit.operands[0]];
  const Facts& facts = facts_[digit.operands[0]];
  if (facts.lanes == Lanes::consecutive && facts.multiple >= group_.width &&
      digit.number % group_.width == 0 && group_.width > 1) {
    return divides ? Facts{} : facts;
  }
  if (group_.step == 1) return std::nullopt;

  // The coordinate's own digits: that of the step counts, and those below and above it stay.
  const bool is_inner = dividend.code == Code::divide;
  if ((is_inner ? kernel[dividend.operands[0]] : dividend).code != Code::coordinate)
    return std::nullopt;
  const std::int64_t place = digit.number * (is_inner ? dividend.number : 1);
  if (divides && place == group_.step) return counting_;
  const bool stays = divides ? !group_.is_moved_back && place % (group_.step * group_.width) == 0
                             : group_.step % place == 0;
  return stays ? std::optional(Facts{}) : std::nullopt;
}

LaneAnalysis::Facts LaneAnalysis::facts_of(const Kernel& kernel, const Value& value) const {
  if (value.code == Code::sum) return facts_of_sum(value);
  if (!value.varies(group_.row)) return {};
  if (value.code == Code::coordinate && group_.step == 1) return counting_;
  if (value.is_phase() || value.code == Code::bin || value.code == Code::coordinate)
    return {Lanes::scattered};
  if (value.code == Code::divide || value.code == Code::modulo) {
    if (const auto facts = facts_of_digit(kernel, value)) return *facts;
  }
  const bool is_uniform = std::all_of(value.operands.begin(), value.operands.end(),
                                      [this](ValueId id) { return lanes(id) == Lanes::uniform; });
  return {is_uniform ? Lanes::uniform : Lanes::scattered};
}

LaneAnalysis::Facts LaneAnalysis::facts_of_sum(const Value& sum) const {
  Facts facts{Lanes::uniform, std::gcd<std::int64_t>(group_.width, sum.offset.constant)};
  for (const graph::Offset::Part& part : sum.offset.parts)
    facts.multiple = std::gcd(facts.multiple, part.factor);
  for (std::size_t i = 0; i < sum.operands.size(); ++i) {
    const Facts& part = facts_[sum.operands[i]];
    facts.multiple = std::gcd(facts.multiple, part.multiple * sum.factors[i]);
    if (part.lanes == Lanes::uniform) continue;
    const bool is_the_step =
        facts.lanes == Lanes::uniform && part.lanes == Lanes::consecutive && sum.factors[i] == 1;
    facts.lanes = is_the_step ? Lanes::consecutive : Lanes::scattered;
  }
  return facts;
}

}  // namespace lazuli::codegen
