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

LaneAnalysis::LaneAnalysis(const Kernel& kernel, std::int64_t row, int width, bool is_moved_back)
    : width_(width), first_multiple_(is_moved_back ? 1 : width), facts_(kernel.values.size()) {
  for (const ValueId id : kernel.live()) facts_[id] = facts_of(kernel[id], row);
}

LaneAnalysis::Facts LaneAnalysis::facts_of(const Value& value, std::int64_t row) const {
  if (value.code == Code::sum) return facts_of_sum(value);
  if (!value.varies(row)) return {};
  if (value.code == Code::coordinate) return {Lanes::consecutive, first_multiple_};
  if (value.is_phase() || value.code == Code::bin) return {Lanes::scattered};
  if (value.code == Code::divide || value.code == Code::modulo) {
    const Facts& dividend = facts_[value.operands[0]];
    if (dividend.lanes == Lanes::consecutive && dividend.multiple >= width_ &&
        value.number % width_ == 0 && width_ > 1) {
      return value.code == Code::divide ? Facts{} : dividend;
    }
  }
  const bool is_uniform = std::all_of(value.operands.begin(), value.operands.end(),
                                      [this](ValueId id) { return lanes(id) == Lanes::uniform; });
  return {is_uniform ? Lanes::uniform : Lanes::scattered};
}

LaneAnalysis::Facts LaneAnalysis::facts_of_sum(const Value& sum) const {
  Facts facts{Lanes::uniform, std::gcd<std::int64_t>(width_, sum.offset.constant)};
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
