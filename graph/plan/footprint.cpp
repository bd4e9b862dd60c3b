#include "graph/plan/footprint.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "graph/plan/reads.hpp"

namespace lazuli::graph {
namespace {

using Mask = EdgeSamples::Mask;
using Numbers = EdgeSamples::Numbers;
constexpr int half = EdgeSamples::count / 2;
constexpr Mask everywhere = ~Mask{0};

std::int64_t coordinate(int sample, std::int64_t extent) {
  return sample < half ? sample : extent - EdgeSamples::count + sample;
}

/// Where a value may be used: by the sample of each axis, and whether in the interior of both.
struct Use {
  std::array<Mask, 2> masks{};
  bool is_in_interior = false;
};

class FootprintFinder {
 public:
  FootprintFinder(const RoutedProgram& program, TermId root, Space& space, EdgeSamples& samples)
      : program_(program), root_(root), space_(space), samples_(samples) {}

  std::optional<Footprint> run() {
    add(root_, space_.walks(program_.shape(root_)).front(), {{everywhere, everywhere}, true});
    // Readers come first, so a value's uses are all known in its turn.
    while (!pending_.empty()) {
      const auto entry = pending_.extract(pending_.begin());
      if (!visit(entry.key().first, entry.key().second, entry.mapped())) return {};
    }
    found_.margin = std::max(static_cast<int>(std::bit_width(irregular_ << half >> half)),
                             half - std::min(std::countr_zero(irregular_ >> half), half));
    return found_;
  }

 private:
  void add(TermId id, const Position& at, const Use& use) {
    Use& all = pending_[{id, at}];
    for (const int axis : {0, 1}) all.masks[axis] |= use.masks[axis];
    all.is_in_interior |= use.is_in_interior;
  }

  bool visit(TermId id, const Position& at, const Use& use) {
    const RoutedTerm& term = program_[id];
    const Operation& operation = term.operation;
    ++found_.values;
    if (id != root_ && term.is_stored() && operation.fusion() != Fusion::reshape)
      return load(id, at, use);
    // The halo of a tile computes from the wrong neighbours, which a user's code might not survive.
    const bool is_plain = operation.is_view() || operation.is<kind::Map>() ||
                          operation.is<kind::Update>() || operation.is<kind::Gather>() ||
                          operation.is<kind::Scalar>() || operation.is<kind::Iota>() ||
                          operation.is<kind::Blank>();
    if (!is_plain || term.inputs.empty()) return is_plain;
    if (use.is_in_interior) found_.instructions += operation.cost().instructions;
    const std::vector<Position> inputs = input_positions(space_.indices, program_, id, at);
    if (operation.is<kind::Update>() && !program_[term.inputs[0]].operation.is<kind::Blank>()) {
      choose(term, at, inputs[1], use);
    } else {
      for (std::size_t i = 0; i < inputs.size(); ++i) add(term.inputs[i], inputs[i], use);
    }
    return true;
  }

  /// An update uses its value inside its region, and its base outside.
  void choose(const RoutedTerm& term, const Position& at, const Position& in_value,
              const Use& use) {
    IndexTable& indices = space_.indices;
    const kind::Region& region = term.operation.as<kind::Update>().region;
    const Position back = region.position_in_base({indices, program_, term, in_value});
    Use value = use, base{};
    for (int axis = 0; axis < term.operation.rank(); ++axis) {
      if (!has_axis(region.started, axis)) continue;
      const IndexId difference = indices.sum({{at[axis], 1}, {back[axis], -1}});
      const std::optional<Mask> inside = samples_.zeros(difference);
      if (!inside) {
        base = use;
        continue;
      }
      const bool has_interior = EdgeSamples::has_interior(*inside);
      const int along = indices[difference].variables == 1 ? 0 : 1;
      value.masks[along] &= *inside;
      value.is_in_interior &= has_interior;
      base.masks[along] |= use.masks[along] & ~*inside;
      if (*inside != everywhere) base.masks[1 - along] = use.masks[1 - along];
      base.is_in_interior |= use.is_in_interior && !has_interior;
      if (use.is_in_interior) irregular_ |= has_interior ? ~*inside : *inside;
    }
    add(term.inputs[0], at, base);
    add(term.inputs[1], in_value, value);
  }

  bool load(TermId id, const Position& at, const Use& use) {
    found_.loads.emplace_back(id, at);
    if (program_.shape(id) != program_.shape(root_)) {
      if (use.is_in_interior && program_[id].size() > 1) ++found_.instructions;
      return true;
    }
    Footprint::OfGrid& grid = found_.grids[id];
    if (use.is_in_interior && !grid.interior) grid.interior = std::array<Reach, 2>{};
    for (const int axis : {0, 1}) {
      const std::optional<Numbers> shift = samples_.shift(at[axis], axis);
      if (!shift) return false;
      const auto usual = static_cast<int>((*shift)[EdgeSamples::interior]);
      for (int sample = 0; sample < EdgeSamples::count; ++sample) {
        const std::int64_t own = (*shift)[sample];
        if (use.is_in_interior && own != usual) irregular_ |= Mask{1} << sample;
        if ((use.masks[axis] >> sample & 1) == 0) continue;
        if (std::abs(own) > tuning::most_fixed_roll) return false;
        grid.farthest = std::max(grid.farthest, static_cast<int>(std::abs(own)));
      }
      if (!use.is_in_interior || !grid.interior) continue;
      Reach& reach = (*grid.interior)[axis];
      reach = {std::max(reach.before, -usual), std::max(reach.after, usual)};
    }
    return true;
  }

  const RoutedProgram& program_;
  TermId root_;
  Space& space_;
  EdgeSamples& samples_;
  std::map<std::pair<TermId, Position>, Use, std::greater<>> pending_;
  Mask irregular_ = 0;  // the samples that are unlike the interior
  Footprint found_;
};

}  // namespace

std::optional<Numbers> EdgeSamples::find_values(IndexId index) {
  const IndexExpr expr = space_.indices[index];
  if (std::popcount(expr.variables) > 1) return {};
  Numbers all;
  if (expr.form == IndexExpr::Form::variable) {
    for (int sample = 0; sample < count; ++sample) all[sample] = coordinate(sample, expr.number);
    return all;
  }
  if (expr.form == IndexExpr::Form::sum) {
    all.fill(expr.number);
    for (const auto& [part, factor] : expr.parts) {
      const std::optional<Numbers>& own = values(part);
      if (!own) return {};
      for (int sample = 0; sample < count; ++sample) all[sample] += factor * (*own)[sample];
    }
    return all;
  }
  if (expr.form != IndexExpr::Form::bound) return {};
  const std::optional<Numbers>& operand = values(expr.subject);
  if (!operand) return {};
  std::ranges::transform(*operand, all.begin(), [&](std::int64_t i) {
    return stretch_at(expr.rule, i, expr.number).start;
  });
  if (expr.variables == 0) return all;
  // A border between the samples would show as a turn or a jump.
  const std::int64_t gap = space_.extent(expr.variables) - count + 1;
  const std::int64_t slope = all[interior] - all[interior - 1];
  const bool is_flat = slope == 0 && all[half] == all[interior] &&
                       (expr.rule == Border::clamp || (*operand)[half] == (*operand)[interior]);
  const bool is_straight =
      all[half] - all[interior] == slope * gap &&
      std::abs((*operand)[half] - (*operand)[interior]) == std::abs(slope) * gap;
  return is_flat || is_straight ? std::optional(all) : std::nullopt;
}

const std::optional<Numbers>& EdgeSamples::values(IndexId index) {
  if (!known_.contains(index)) known_.emplace(index, find_values(index));
  return known_.at(index);
}

std::optional<Numbers> EdgeSamples::shift(IndexId index, int axis) {
  std::optional<Numbers> all = values(index);
  if (!all || (space_.indices[index].variables & ~(VariableSet{1} << axis)) != 0) return {};
  const std::int64_t extent = space_.extent(axis);
  for (int sample = 0; sample < count; ++sample) {
    const std::int64_t ahead = (*all)[sample] - coordinate(sample, extent) + extent + extent / 2;
    (*all)[sample] = ahead % extent - extent / 2;
  }
  return all;
}

std::optional<Mask> EdgeSamples::zeros(IndexId index) {
  const std::optional<Numbers>& all = values(index);
  if (!all || ((*all)[interior] <=> 0) != ((*all)[half] <=> 0)) return {};
  Mask mask = 0;
  for (int sample = 0; sample < count; ++sample) mask |= Mask{(*all)[sample] == 0} << sample;
  return mask;
}

std::optional<Footprint> footprint_of(const RoutedProgram& program, TermId id, Space& space,
                                      EdgeSamples& samples) {
  return FootprintFinder(program, id, space, samples).run();
}

}  // namespace lazuli::graph
