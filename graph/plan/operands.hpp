// How a library call reads its inputs. It reads through views wherever its arguments can express
// them: `matmul(a.T(), b(Slice{0, 8}))` passes a transpose flag and an offset, and copies nothing.
#pragma once

#include <vector>

#include "graph/plan/fuse.hpp"

namespace lazuli::graph {

/// What a kind's `call` works with. It must read each input once, in order.
class Operands {
 public:
  Operands(const RoutedProgram& program, TermId id) : program_(program), term_(program[id]) {}

  const Operation& operation() const { return term_.operation; }
  const Shape& shape(int input) const { return program_.shape(term_.inputs[input]); }

  /// Reads each input from `first` on as dense row-major memory.
  void read_densely(int first = 0);
  /// Reads one input as a batch of matrices, which may be pitched, transposed or conjugated.
  GemmOperand read_matrix(int input);

  /// For each input, the term that must be stored for it, and where in that the call starts.
  std::vector<Access> loads;

 private:
  const RoutedProgram& program_;
  const Term& term_;
};

}  // namespace lazuli::graph
