#include "graph/plan/estimates.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace lazuli::graph {
namespace {

/// An input's hint, with its axis counted among the reader's axes.
RowHint inherited_hint(const Operation& reader, const RoutedTerm& input) {
  RowHint hint = input.row_hint;
  if (hint.axis == none) return hint;
  const auto follow = [&]<IsKind K>(const K& kind) {
    if constexpr (FollowsAxes<K>) {
      return kind.follow_axis(reader.shape, input.operation.shape, hint.axis);
    } else {
      return none;  // `IsKind` lets off only kinds whose rows no kernel goes on with
    }
  };
  hint.axis = std::visit(follow, reader.kind);
  return hint;
}

RowHint hint_of_phase(const Term& term, const RoutedProgram& program, const Target& target) {
  const Phase phase = term.operation.phase();
  const Shape& input = program.shape(term.inputs[0]);
  const std::int64_t length = extent_of(input, phase.axes);
  if (length > longest_resident_row(target, term, program)) return {};
  return {.count = element_count(input) / length,
          .elements = std::max(element_count(input), term.size()),
          .axis = phase.row == Phase::Row::reduced ? none : std::countr_zero(phase.axes),
          .is_contiguous = are_trailing(input, phase.axes)};
}

}  // namespace

void estimate(RoutedTerm& term, const RoutedProgram& program, const Target& target) {
  const Operation& operation = term.operation;
  if (term.is_phase()) {
    // A phase whose rows do not fit will be stored, and then costs its readers only a load.
    term.row_hint = hint_of_phase(term, program, target);
    term.arithmetic = term.row_hint.count != 0 ? operation.cost().instructions : 0;
    term.loads = 1;
    return;
  }
  if (!term.is_stored() && operation.fusion() != Fusion::decomposed)
    term.arithmetic = operation.cost().instructions;
  for (std::size_t i = 0; i < term.inputs.size(); ++i) {
    const RoutedTerm& input = program[term.inputs[i]];
    if (i > 0 && term.inputs[i] == term.inputs[0]) continue;  // `x * x` computes x once
    // A much smaller input stays in cache, and gets a kernel of its own if it is costly.
    const bool is_streamed = input.size() * tuning::broadcast_ratio > term.size();
    if (input.is_stored()) {
      term.loads += is_streamed ? 1 : 0;
      continue;
    }
    if (is_streamed) {
      term.arithmetic = std::min(term.arithmetic + input.arithmetic, tuning::highest_estimate);
      term.loads = std::min(term.loads + input.loads, tuning::highest_estimate);
    }
    const RowHint hint = inherited_hint(operation, input);
    if (std::tuple(hint.elements, hint.axis != none) >
        std::tuple(term.row_hint.elements, term.row_hint.axis != none)) {
      term.row_hint = hint;
    }
  }
}

bool reads_only_reused(const RoutedProgram& program, TermId id) {
  std::vector<TermId> pending{id};
  bool reads_any = false;
  for (int steps = 0; !pending.empty(); ++steps) {
    const RoutedTerm& term = program[pending.back()];
    pending.pop_back();
    if (term.size() * tuning::least_reuse <= program[id].size()) {
      reads_any |= term.size() > 1;
      continue;
    }
    const bool is_inline = term.operation.is_view() || term.operation.fusion() == Fusion::pointwise;
    if (steps >= 2 * tuning::route_search_steps || term.is_stored() || !is_inline) return false;
    pending.insert(pending.end(), term.inputs.begin(), term.inputs.end());
  }
  return reads_any;
}

bool runs_in_tiles(const RoutedProgram& program, TermId id, const Target& target) {
  if (!target.gpu || !program[id].operation.is<kind::Reduce>()) return false;
  const TermId elements = program[id].inputs[0];
  return program[elements].size() >= tuning::tiled_terms_per_processor * target.processors &&
         reads_only_reused(program, elements);
}

std::int64_t longest_resident_row(const Target& target, DType dtype, bool is_contiguous) {
  constexpr std::size_t register_bytes = 4;
  const std::size_t bytes =
      is_contiguous ? std::max(itemsize(dtype), register_bytes) : gpu::sector_bytes;
  const auto length = static_cast<std::int64_t>(tuning::resident_row_bytes / bytes);
  return target.gpu || !is_contiguous ? length : tuning::cpu_row_factor * length;
}

std::int64_t longest_resident_row(const Target& target, const Term& phase,
                                  const RoutedProgram& program) {
  if (phase.operation.is<kind::Eliminate>()) return tuning::most_eliminated_elements;
  const TermId input = phase.inputs[0];
  // A phase that needs its whole row was routed here because that fits, however it is laid out.
  const bool is_contiguous = phase.operation.is_phase(Phase::Row::whole) ||
                             are_trailing(program.shape(input), phase.operation.phase().axes);
  return longest_resident_row(target, program.dtype(input), is_contiguous);
}

}  // namespace lazuli::graph
