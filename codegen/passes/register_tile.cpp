#include "codegen/passes/register_tile.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

namespace lazuli::codegen {
namespace {

/// An index as a constant plus multiples of coordinates, and of indices that cannot be worked out.
struct Linear {
  std::map<ValueId, std::int64_t> factors{};
  std::int64_t constant = 0;

  auto operator<=>(const Linear&) const = default;

  void add(const Linear& other, std::int64_t factor) {
    constant += factor * other.constant;
    for (const auto& [id, own] : other.factors) {
      factors[id] += factor * own;
      if (factors[id] == 0) factors.erase(id);
    }
  }
};

/// Cells further apart are on different lines. A row of an array that is worth tiling is longer.
constexpr std::int64_t line_reach = tuning::most_fixed_slice + 16;
constexpr std::int64_t unbounded = INT64_MAX / 4;

class Unroller {
 public:
  Unroller(const Kernel& kernel, const std::vector<int>& lengths)
      : source_(kernel), lengths_(lengths), tile_{kernel, {}, {}, {}} {
    for (AxisId axis = 0; axis < std::ssize(lengths); ++axis)
      tile_.interior.push_back({0, kernel.extent(axis) - lengths[axis]});
  }

  RegisterTile run() {
    const int count = std::reduce(lengths_.begin(), lengths_.end(), 1, std::multiplies());
    place_.resize(lengths_.size());
    for (int result = 0; result < count; ++result) {
      int rest = result;
      for (std::size_t axis = lengths_.size(); axis-- > 0; rest /= lengths_[axis])
        place_[axis] = rest % lengths_[axis];
      indices_.clear();
      values_.clear();
      for (const Store& store : source_.stores) {
        const ValueId stored = value(store.value);
        cell(tile_.stores, store_lines_, store.pointer, index(store.address)) = stored;
      }
    }
    return std::move(tile_);
  }

 private:
  /// The lines of each pointer that differ only in their constants, with those constants.
  using LineIndex = std::map<std::pair<int, Linear>, std::map<std::int64_t, std::size_t>>;

  /// Adds a value like one of the source's, unless there is one with the same operands.
  ValueId copy(ValueId id, const ValueIds& operands) {
    const Value& own = source_[id];
    // An op is the same wherever it stands. Other instructions are told apart by their place.
    const int what = own.is<Map>() ? -1 - graph::code(own.as<Map>().op) : id;
    const auto [entry, is_new] = copies_.try_emplace({what, own.type, operands});
    if (is_new) entry->second = tile_.kernel.add(own.what, own.type, operands);
    return entry->second;
  }

  ValueId as_value(const Linear& sum) {
    if (const auto known = sums_.find(sum); known != sums_.end()) return known->second;
    // Sums that differ by a constant share the rest, and so its arguments.
    if (sum.constant != 0 && !sum.factors.empty())
      return sums_[sum] = tile_.kernel.affine({as_value({sum.factors})}, {{1}, {sum.constant}});
    ValueIds operands;
    Affine affine{{}, {sum.constant}};
    for (const auto& [id, factor] : sum.factors) {
      operands.push_back(id);
      affine.factors.push_back(factor);
    }
    return sums_[sum] = tile_.kernel.affine(operands, affine);
  }

  /// The axis, if a sum is a constant plus or minus its coordinate.
  std::optional<AxisId> only_axis(const Linear& sum) const {
    if (sum.factors.size() != 1) return {};
    const auto [id, factor] = *sum.factors.begin();
    if (!tile_.kernel[id].is<Coordinate>() || std::abs(factor) != 1) return {};
    return tile_.kernel[id].as<Coordinate>().axis;
  }

  /// Shrinks the interior to where a sum is within [low, high], if that leaves most of it.
  bool assume(const Linear& sum, std::int64_t low, std::int64_t high) {
    if (sum.factors.empty()) return low <= sum.constant && sum.constant <= high;
    const std::optional<AxisId> axis = only_axis(sum);
    if (!axis) return false;
    const bool rises = sum.factors.begin()->second > 0;
    RegisterTile::Range range = tile_.interior[*axis];
    range.low = std::max(range.low, rises ? low - sum.constant : sum.constant - high);
    range.high = std::min(range.high, rises ? high - sum.constant : sum.constant - low);
    if (4 * (range.high - range.low + lengths_[*axis]) < 3 * source_.extent(*axis) ||
        range.high < range.low)
      return false;
    tile_.interior[*axis] = range;
    return true;
  }

  std::optional<Linear> resolve(const Bound& bound, Linear operand) {
    const std::int64_t last = bound.extent - 1;
    if (assume(operand, 0, last)) return operand;
    if (bound.rule == Border::clamp) {
      if (assume(operand, -unbounded, 0)) return Linear{};
      if (assume(operand, last, unbounded)) return Linear{{}, last};
    }
    operand.constant -= bound.extent;
    if (bound.rule == Border::rotate && assume(operand, 0, last)) return operand;
    return {};
  }

  Linear index_of_sum(const Value& own) {
    const auto& [factors, offset] = own.as<Affine>();
    Linear sum{{}, offset.constant};
    for (std::size_t i = 0; i < factors.size(); ++i) sum.add(index(own.operands[i]), factors[i]);
    for (const auto& [entry, axis, factor] : offset.parts) {
      const auto [start, is_new] = starts_.try_emplace({entry, axis});
      if (is_new) start->second = tile_.kernel.affine({}, {{}, {0, {{entry, axis, 1}}}});
      sum.add({{{start->second, 1}}}, factor);
    }
    return sum;
  }

  Linear find_index(ValueId id) {
    const Value& own = source_[id];
    if (own.is<Coordinate>()) {
      const AxisId axis = own.as<Coordinate>().axis;
      if (lengths_[axis] == source_.extent(axis)) return {{}, place_[axis]};
      return {{{id, 1}}, place_[axis]};
    }
    if (own.is<Affine>()) return index_of_sum(own);
    if (own.is<Bound>()) {
      if (const auto resolved = resolve(own.as<Bound>(), index(own.operands[0]))) return *resolved;
    }
    return {{{copy(id, {value(own.operands[0])}), 1}}};
  }

  Linear index(ValueId id) {
    if (const auto known = indices_.find(id); known != indices_.end()) return known->second;
    const Linear found = find_index(id);
    return indices_[id] = found;
  }

  /// The value of an update's test of its indices, where the interior decides it.
  std::optional<bool> truth(ValueId id) {
    const Value& own = source_[id];
    if (!own.is<Map>() || own.type != boolean) return {};
    if (own.as<Map>().op == graph::Op::bit_and) {
      const std::optional<bool> first = truth(own.operands[0]);
      if (first == false) return false;
      const std::optional<bool> second = truth(own.operands[1]);
      return first == true || second == false ? second : std::nullopt;
    }
    // With 64-bit indices, a user's `arange` is an index too, and may be compared with anything.
    const auto is_index = [this](ValueId operand) { return source_[operand].is_index(); };
    if (own.as<Map>().op != graph::Op::equal || !std::ranges::all_of(own.operands, is_index))
      return {};
    Linear difference = index(own.operands[0]);
    difference.add(index(own.operands[1]), -1);
    if (difference == Linear{}) return true;
    if (assume(difference, 1, unbounded) || assume(difference, -unbounded, -1)) return false;
    return {};
  }

  MemoryLine new_line(int pointer, const Linear& address) {
    const Pointer& memory = source_.pointers[pointer];
    const auto last = static_cast<AxisId>(lengths_.size()) - 1;
    MemoryLine line{pointer, as_value(address)};
    std::int64_t alignment =
        memory.is_aligned ? gpu::vector_bytes / static_cast<int>(itemsize(memory.type)) : 1;
    AxisId fastest = none;
    for (const auto& [id, factor] : address.factors) {
      const Value& part = tile_.kernel[id];
      const AxisId axis = part.is<Coordinate>() ? part.as<Coordinate>().axis : none;
      alignment = std::gcd(alignment, axis == last ? factor * lengths_[last] : factor);
      if (axis > fastest)
        std::tie(fastest, line.pitch) = std::pair(axis, std::abs(factor) * lengths_[axis]);
    }
    line.alignment = static_cast<int>(alignment);
    line.residue = static_cast<int>((address.constant % alignment + alignment) % alignment);
    return line;
  }

  /// The value that is loaded from an address or stored there; `none` at first.
  ValueId& cell(std::vector<MemoryLine>& lines, LineIndex& lookup, int pointer,
                const Linear& address) {
    std::map<std::int64_t, std::size_t>& similar = lookup[{pointer, {address.factors}}];
    auto near = similar.lower_bound(address.constant - line_reach);
    if (near == similar.end() || near->first > address.constant + line_reach) {
      near = similar.emplace(address.constant, lines.size()).first;
      lines.push_back(new_line(pointer, address));
    }
    return lines[near->second]
        .cells.try_emplace(static_cast<int>(address.constant - near->first), none)
        .first->second;
  }

  ValueId find_value(ValueId id) {
    const Value& own = source_[id];
    if (own.is_index()) return as_value(index(id));
    if (own.operands.empty()) return id;
    if (own.is<Load>()) {
      const Linear address = index(own.operands[0]);
      const ValueId operand = as_value(address);
      ValueId& loaded = cell(tile_.loads, load_lines_, own.pointer(), address);
      if (loaded == none) loaded = tile_.kernel.add(own.what, own.type, {operand});
      return loaded;
    }
    if (own.is<Map>() && own.as<Map>().op == graph::Op::where) {
      if (const std::optional<bool> is_true = truth(own.operands[0]))
        return value(own.operands[*is_true ? 1 : 2]);
    }
    ValueIds operands;
    for (const ValueId operand : own.operands) operands.push_back(value(operand));
    return copy(id, operands);
  }

  ValueId value(ValueId id) {
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    const ValueId found = find_value(id);
    return values_[id] = found;
  }

  const Kernel& source_;
  const std::vector<int>& lengths_;
  RegisterTile tile_;

  // What the source's values are for the present result.
  std::vector<int> place_;
  std::map<ValueId, Linear> indices_;
  std::map<ValueId, ValueId> values_;

  // The tile's values, so that each is added once.
  std::map<std::tuple<int, DType, ValueIds>, ValueId> copies_;
  std::map<Linear, ValueId> sums_;
  std::map<std::pair<int, int>, ValueId> starts_;
  LineIndex load_lines_, store_lines_;
};

}  // namespace

std::vector<MemoryLine::Piece> MemoryLine::pieces(bool may_overshoot) const {
  std::vector<Piece> found;
  const auto cover = [&](const auto& self, int first, int width) -> void {
    const auto count = [&](int from, int to) {
      return std::distance(cells.lower_bound(from), cells.lower_bound(to));
    };
    const auto wanted = count(first, first + width);
    if (wanted == 0) return;
    const int middle = first + width / 2;
    const bool spans_both_halves = count(first, middle) != 0 && count(middle, first + width) != 0;
    if (wanted == width || (may_overshoot && spans_both_halves))
      return found.push_back({first, width});
    self(self, first, width / 2);
    self(self, middle, width / 2);
  };
  const int lowest = cells.begin()->first;
  for (int first = lowest - ((lowest + residue) & (alignment - 1)); first <= cells.rbegin()->first;
       first += alignment)
    cover(cover, first, alignment);
  return found;
}

RegisterTile unroll_tile(const Kernel& kernel, const std::vector<int>& lengths) {
  return Unroller(kernel, lengths).run();
}

}  // namespace lazuli::codegen
