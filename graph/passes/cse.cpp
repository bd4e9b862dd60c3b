#include "graph/passes/cse.hpp"

#include <utility>

#include "graph/base/dump.hpp"
#include "graph/ir/key.hpp"

namespace lazuli::graph {
namespace {

/// Whether the term itself tells all that its value depends on, and it may share its memory.
bool is_comparable(const Term& term) {
  const bool has_unknown_values = term.origin != none && term.operation.has_values();
  return term.operation.reuse() != Reuse::never && !has_unknown_values && !term.has(external);
}

/// Points every reader and output at the first of its equal terms.
void merge_equal_terms(Program& program) {
  ValueTable table;
  table.reset(program.terms.size());
  std::vector<TermId> first(program.terms.size());
  for (TermId id = 0; id < program.size(); ++id) {
    Term& term = program[id];
    for (TermId& input : term.inputs) input = first[input];
    first[id] = id;
    if (term.same_as != none) {
      first[id] = first[std::exchange(term.same_as, none)];
    } else if (is_comparable(term)) {
      first[id] = table.first_equal(id, term.operation, term.inputs, term.values);
    }
    program[first[id]].marks |= term.marks;
  }
  for (Output& output : program.outputs) output.term = first[output.term];
}

Program without_dead_terms(Program program) {
  std::vector<bool> is_live(program.terms.size());
  for (const Output& output : program.outputs) is_live[output.term] = true;
  for (TermId id = program.size(); id-- > 0;) {
    if (!is_live[id]) continue;
    for (const TermId input : program[id].inputs) is_live[input] = true;
  }
  Program live;
  std::vector<TermId> moved(program.terms.size());
  for (TermId id = 0; id < program.size(); ++id) {
    if (!is_live[id]) continue;
    for (TermId& input : program[id].inputs) input = moved[input];
    moved[id] = live.size();
    live.terms.push_back(std::move(program[id]));
  }
  for (const Output& output : program.outputs)
    live.outputs.push_back({output.entry, moved[output.term]});
  return live;
}

}  // namespace

Program eliminate_common_subexpressions(Program program) {
  merge_equal_terms(program);
  return checked("cse", without_dead_terms(std::move(program)));
}

}  // namespace lazuli::graph
