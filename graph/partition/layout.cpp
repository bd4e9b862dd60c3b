#include "graph/partition/layout.hpp"

#include <algorithm>
#include <bit>

#include "graph/partition/carry.hpp"
#include "graph/partition/cutter.hpp"

namespace lazuli::graph {
namespace {

class LayoutMaker {
 public:
  LayoutMaker(int ranks, Device device) : ranks_(ranks), cutter_(layout.program, device) {}

  Layout layout;

  /// `preferred` is where it goes if it must be cut along another axis than its input is.
  TermId add(Term term, int preferred = none) {
    const int cut = term.inputs.empty() ? none : layout.placements[term.inputs[0]].axis;
    const auto* transform = std::get_if<kind::Fft>(&term.operation.kind);
    if (transform != nullptr && cut != none && has_axis(transform->axes, cut) &&
        std::popcount(transform->axes) > 1)
      return add_in_steps(term, cut);
    layout.program.terms.push_back(std::move(term));
    const TermId id = layout.program.size() - 1;
    layout.placements.push_back(place(id, preferred));
    return id;
  }

 private:
  /// The axes that are whole go first. A real transform's halved axis must come first on the way
  /// forward, and last on the way back.
  TermId add_in_steps(const Term& term, int cut) {
    const auto& [op, axes, batching, role] = term.operation.as<kind::Fft>();
    const int halved = static_cast<int>(std::bit_width(axes)) - 1;
    auto first = static_cast<AxisMask>(axes & ~axis_bit(cut));
    if (op == FftOp::real_forward && cut == halved) first = axis_bit(cut);
    if (op == FftOp::real_inverse) first &= static_cast<AxisMask>(~axis_bit(halved));
    if (first == 0) first = axis_bit(cut);
    const auto rest = static_cast<AxisMask>(axes & ~first);

    Term early = term, late = term;
    early.operation.kind =
        kind::Fft{op == FftOp::real_inverse ? FftOp::inverse : op, first, batching};
    late.operation.kind =
        kind::Fft{op == FftOp::real_forward ? FftOp::forward : op, rest, batching};
    if (op == FftOp::real_inverse) {
      early.operation.dtype = layout.program.dtype(term.inputs[0]);
      early.operation.shape = layout.program.shape(term.inputs[0]);
    }
    late.inputs = {add(std::move(early), std::countr_zero(rest))};
    if (has_axis(rest, cut) && !has_axis(first, cut) && layout.placements.back().axis == cut) {
      layout.program.terms.push_back(std::move(late));
      layout.placements.push_back({std::countr_zero(first)});
      return layout.program.size() - 1;
    }
    return add(std::move(late), std::countr_zero(first));
  }

  Placement place(TermId id, int preferred) {
    const Program& program = layout.program;
    const Term& term = program[id];
    std::vector<TermId> cut_inputs = term.inputs;
    std::erase_if(cut_inputs,
                  [this](TermId input) { return layout.placements[input].axis == none; });
    if (cut_inputs.empty()) return {};
    const TermId lead = std::ranges::max(
        cut_inputs, {}, [&](TermId input) { return byte_count(program[input].operation); });
    const int cut = layout.placements[lead].axis;
    if (carries_along(term, cut)) return {cut};

    std::vector<int> others;
    for (int axis = 0; axis < term.operation.rank(); ++axis) {
      const std::optional<Parts> reads =
          term.operation.shape[axis] > 1 ? cutter_.reads(id, axis) : std::nullopt;
      if (!reads || !reads->contains(lead)) continue;
      if (reads->at(lead)[0].axis == cut) return {axis};
      if (!reads->at(lead)[0].is_whole() || term.size() >= program[lead].size())
        others.push_back(axis);
    }
    for (const Across& way : ways_across(program, term)) {
      if (term.inputs[way.input] == lead && way.range.axis == cut) return {none, way};
    }
    if (others.empty()) return {};
    const auto merit = [&](int axis) {
      return std::pair(axis == preferred,
                       std::min<std::int64_t>(term.operation.shape[axis], ranks_));
    };
    return {std::ranges::max(others, {}, merit)};
  }

  int ranks_;
  Cutter cutter_;
};

}  // namespace

Layout lay_out(const Program& program, const std::vector<int>& axes, int ranks, Device device) {
  LayoutMaker maker(ranks, device);
  std::vector<TermId> moved;
  for (Term term : program.terms) {
    for (TermId& input : term.inputs) input = moved[input];
    moved.push_back(maker.add(std::move(term)));
    if (moved.size() <= axes.size()) maker.layout.placements.back().axis = axes[moved.size() - 1];
  }
  for (const auto& [entry, term] : program.outputs)
    maker.layout.program.outputs.push_back({entry, moved[term]});
  return std::move(maker.layout);
}

Part share_of(const Part& range, int rank, int ranks) {
  const auto start = [&](int which) {
    return range.begin + range.size() / ranks * which +
           std::min<std::int64_t>(which, range.size() % ranks);
  };
  return {range.axis, start(rank), start(rank + 1)};
}

}  // namespace lazuli::graph
