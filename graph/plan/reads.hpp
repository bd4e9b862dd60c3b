// Index maps: given where a kernel reads a term, where it must read that term's inputs. This is how
// a view costs nothing. `x.T()` read at [i, j] is just `x` read at [j, i].
#pragma once

#include <vector>

#include "graph/ir/program.hpp"
#include "graph/plan/index.hpp"

namespace lazuli::graph {

/// One term, read at one position: what a kind's `reads` works with.
struct ReadSite {
  IndexTable& indices;
  const RoutedProgram& program;
  const RoutedTerm& term;
  Position at;

  const Shape& shape() const { return term.operation.shape; }
  const Shape& input(int i) const { return program.shape(term.inputs[i]); }
  /// The term's start on an axis of `extent`: a kernel argument, or a constant if a route chose it.
  IndexId start(int axis, std::int64_t extent) const;
};

/// A position for each input of a term whose kind has `reads`.
std::vector<Position> input_positions(IndexTable& indices, const RoutedProgram& program, TermId id,
                                      const Position& at);

}  // namespace lazuli::graph
