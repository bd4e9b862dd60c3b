// Makes one program from another, for a pass that runs before routing. The pass goes through the
// written terms in order, and either keeps each or computes it with the functions that users call.
#pragma once

#include <vector>

#include "graph/ir/program.hpp"
#include "graph/lazy/trace.hpp"

namespace lazuli::graph {

class Rewriter {
 public:
  Rewriter(const Program& program, const Target& its_target)
      : written(program), target(its_target) {}

  const Program& written;
  const Target& target;

  /// The value of a written term that has been kept or replaced.
  Array value(TermId id) { return array_of(moved_[id]); }
  /// Each of these takes the next written term.
  void keep();
  void replace(const Array& x);

  /// Adds a term of any kind.
  Array add(const Kind& kind, DType dtype, const Shape& shape, const std::vector<Array>& inputs);
  /// The same value, stored by a kernel that is laid out for it.
  Array stored(const Array& x);

  /// Without the terms that turned out not to be needed, and with equal ones merged.
  Program finish();

 private:
  Array array_of(TermId term) { return trace_.placeholder(term, program_[term].operation); }
  TermId term_of(const Array& x);
  TermId append(Term term);

  Program program_;
  std::vector<TermId> moved_;  // for each written term, the new one with its value
  Trace trace_;
};

}  // namespace lazuli::graph
