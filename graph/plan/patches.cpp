#include "graph/plan/patches.hpp"

#include <algorithm>

#include "graph/passes/lifetimes.hpp"

namespace lazuli::graph {
namespace {

bool is_patch(const RoutedTerm& term) { return term.operation.is<kind::Patch>(); }

/// Whether a patch's own kernel could run a phase of its value. What is shared is stored instead,
/// as a lattice is before each of its planes is shifted.
bool has_own_phase(const RoutedProgram& program, TermId value, std::span<const int> readers) {
  if (program[value].row_hint.count == 0) return false;
  while (readers[value] == 1 && program[value].operation.is_view())
    value = program[value].inputs[0];
  return readers[value] == 1;
}

}  // namespace

RoutedProgram with_patches_early(RoutedProgram program) {
  if (std::ranges::count_if(program.terms, is_patch) < 2) return program;
  // What is there at the start comes first, and a view goes with its input.
  std::vector<TermId> times, last_reads(program.terms.size());
  for (const RoutedTerm& term : program.terms) {
    const bool moves = is_patch(term) || term.operation.is_view() || term.inputs.empty();
    TermId time = moves ? 0 : static_cast<TermId>(times.size());
    for (const TermId input : term.inputs) time = std::max(time, times[input]);
    if (is_patch(term)) {
      // A base that could be written in place must not change before the rest have read it.
      const RoutedTerm& base = program[term.inputs[0]];
      if (base.reason != Reason::input || base.has(donatable))
        time = std::max(time, last_reads[term.inputs[0]]);
    }
    for (TermId input : term.inputs) {
      while (!program[input].is_stored() && program[input].operation.is_view())
        input = program[input].inputs[0];
      last_reads[input] = std::max(last_reads[input], time);
    }
    times.push_back(time);
  }
  return reordered(program, in_order_of(times));
}

bool follows_like_patch(const RoutedProgram& program, const RoutedTerm& term,
                        std::span<const int> readers) {
  const RoutedTerm& base = program[term.inputs[0]];
  if (!is_patch(term) || !is_patch(base) || !term.operation.has(may_fuse) || base.is_output() ||
      readers[term.inputs[0]] != 1)
    return false;
  const RoutedTerm &value = program[term.inputs[1]], &earlier = program[base.inputs[1]];
  const auto is_one_or_all = [](std::int64_t own, std::int64_t all) {
    return own == 1 || own == all;
  };
  return value.operation.shape == earlier.operation.shape &&
         !has_own_phase(program, term.inputs[1], readers) &&
         !has_own_phase(program, base.inputs[1], readers) &&
         std::ranges::equal(value.operation.shape, term.operation.shape, is_one_or_all);
}

}  // namespace lazuli::graph
