#include "graph/passes/rewriter.hpp"

#include <utility>

#include "graph/lazy/primitives.hpp"
#include "graph/passes/cse.hpp"

namespace lazuli::graph {

TermId Rewriter::append(Term term) {
  program_.terms.push_back(std::move(term));
  return program_.size() - 1;
}

TermId Rewriter::term_of(const Array& x) {
  return trace_.term_of(x, [this](Term term) {
    term.operation.flags = may_fuse;
    return append(std::move(term));
  });
}

void Rewriter::keep() {
  Term term = written.terms[moved_.size()];
  for (TermId& input : term.inputs) input = moved_[input];
  moved_.push_back(append(std::move(term)));
}

void Rewriter::replace(const Array& x) {
  const Term& old = written.terms[moved_.size()];
  const TermId id = term_of(x);
  LAZULI_CHECK(
      program_.shape(id) == old.operation.shape && program_.dtype(id) == old.operation.dtype,
      to_string(id, program_[id]), " cannot replace a term of another type");
  program_[id].marks |= old.marks;
  moved_.push_back(id);
}

Array Rewriter::add(const Kind& kind, DType dtype, const Shape& shape,
                    const std::vector<Array>& inputs) {
  Term term{.operation = {kind, dtype, shape, may_fuse | may_fuse_fft}};
  for (const Array& x : inputs) term.inputs.push_back(term_of(x));
  return array_of(append(std::move(term)));
}

Array Rewriter::stored(const Array& x) {
  const TermId id = term_of(x);
  program_[id].marks |= cut;
  return array_of(id);
}

Program Rewriter::finish() {
  for (const Output& output : written.outputs)
    program_.outputs.push_back({output.entry, moved_[output.term]});
  return eliminate_common_subexpressions(std::move(program_));
}

}  // namespace lazuli::graph
