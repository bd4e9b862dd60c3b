// What fusion needs to know to put a stencil of a stencil into one kernel. A GPU's threads share
// the inner one's values among several results (codegen/passes/register_tile.hpp), so it costs far
// less than one computation for each place where it is read.
#pragma once

#include <span>
#include <vector>

#include "graph/plan/space.hpp"

namespace lazuli::graph {

/// Whether a large elementwise kernel reads a term at a few places that are known distances apart.
bool is_stencil(const Space& space, std::span<const Read> reads);

/// The work from a term back to what it reads through shifts. For `u + 0.1 * (roll(u, 1) - u)`,
/// that is everything but `u`.
struct InnerStencil {
  std::vector<TermId> terms;
  int instructions = 0, weight = 0;  ///< at one place
};
InnerStencil inner_stencil(const RoutedProgram& program, TermId id);

/// A term and the elementwise work that only it reads, with its loads counted as instructions.
/// `readers` says how many each term has.
InnerStencil unshared_work(const RoutedProgram& program, TermId id, std::span<const int> readers);

}  // namespace lazuli::graph
