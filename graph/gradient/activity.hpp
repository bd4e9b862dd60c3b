// Which values a gradient passes through: those that vary with an argument, and that a result
// depends on. In a loop, either may come about only after some turns:
//
//   (a, b, c) = (a * b, b + w, f(c))      `a` varies with `w` from the second turn, and `c` never
#pragma once

#include <vector>

#include "graph/ir/program.hpp"

namespace lazuli::graph {

using Marks = std::vector<bool>;

/// Whether a term is a loop that has a derivative.
bool is_counted_loop(const Term& term);
/// The marks of a term's inputs, from those of all terms.
Marks marks_of_inputs(const Term& term, const Marks& marks);

/// By term, from the marks of the program's inputs and of its outputs.
Marks active_terms(const Program& program, const Marks& varying_inputs,
                   const Marks& wanted_outputs);
/// The same for the states of a counted loop, in any of its turns.
Marks active_states(const Term& loop, const Marks& varying_inputs, const Marks& wanted_results);

}  // namespace lazuli::graph
