#include "graph/ir/program.hpp"

#include "graph/lazy/tape.hpp"

namespace lazuli::graph {

void Program::store(TermId id, Reason reason) {
  if (!terms[id].is_stored()) terms[id].reason = reason;
}

Program read_tape(const Tape& tape) {
  Program program;
  program.terms.reserve(tape.entries().size());
  for (const Tape::Entry& entry : tape.entries()) {
    const Operation& operation = entry.node->operation;
    Term term{.operation = operation,
              .inputs = entry.inputs,
              .origin = static_cast<int>(program.terms.size()),
              .marks = entry.marks};
    if (entry.is_leaf) {
      term.operation = {.dtype = operation.dtype, .shape = operation.shape};
      term.reason = Reason::input;
    } else if ((entry.marks & (requested | kept)) != 0) {
      program.results.push_back({term.origin, term.origin});
    }
    program.terms.push_back(term);
  }
  return program;
}

}  // namespace lazuli::graph
