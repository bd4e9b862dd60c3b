// Common subexpression elimination. NumPy-style code often writes a value twice, as in
// `fft(x) * conj(fft(x))`, and each mention makes its own nodes.
//
//   %0 = buffer                         %0 = buffer
//   %1 = fft[fft, axes 1] %0            %1 = fft[fft, axes 1] %0
//   %2 = fft[fft, axes 1] %0     ->     %2 = map[conj] %1
//   %3 = map[conj] %2                   %3 = map[multiply] %1 %2
//   %4 = map[multiply] %1 %3
//
// A plan serves any scalars and slice starts, so this pass cannot see that two `x * 2` are equal.
// Where that would repeat costly work, the tape has compared them and has set `Term::same_as`.
#pragma once

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// Merges equal terms, and drops those that no output then needs.
Program eliminate_common_subexpressions(Program program);

}  // namespace lazuli::graph
