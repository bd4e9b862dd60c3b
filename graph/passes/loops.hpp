// Loops as the planner sees them. Outlining moves a loop's body into a program of its own. What
// does not change from turn to turn stays outside, and is computed once. For `x = x * exp(a)`:
//
//   %0 = buffer                          %0 = buffer           body:
//   %1 = placeholder                     %1 = buffer             %0 = buffer (input 0)
//   %2 = placeholder (the turn)          %2 = map[exp] %1        %1 = scalar (the turn)
//   %3 = buffer                   ->     %3 = loop %0 %2         %2 = buffer (input 1)
//   %4 = map[exp] %3                                             %3 = map[multiply] %0 %2
//   %5 = map[multiply] %1 %4
//   %6 = loop %0 %1 %2 %5
#pragma once

#include <optional>

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// For each term, whether it is part of a body, and so has no value of its own.
std::vector<bool> open_terms(const Program& program);

/// Gives each outermost loop its `Term::body`. There, a buffer's `origin` is its place among the
/// loop's inputs, and the outputs are the next states and then where the loop goes on.
Program outline_loops(Program program);

// Each of these finishes a body for one way of running it.

/// For a kernel that takes every turn itself: each output is stored, and in the shape of the
/// largest state. Nothing if the other states have neither that shape nor one element.
std::optional<Program> body_for_kernel(Program body, const kind::Loop& loop);
/// For a plan that runs once a turn: the last output says whether any element goes on.
Program body_for_replay(Program body, const kind::Loop& loop);

/// A body that takes several turns of a large stencil, so that they can share passes over memory.
/// Nothing for any other body, or for turns that differ.
std::optional<Program> repeated_stencil(const Program& body, const kind::Loop& loop, int turns,
                                        const Target& target);

}  // namespace lazuli::graph
