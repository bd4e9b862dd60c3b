// A program that overflows its kernels is cut into segments that each fit one. The cuts fall where
// least is alive, which in an unrolled loop is between turns. So the segments are alike, and one
// compiled kernel serves them all. Left to itself, fusion would cut each chain at another place.
#pragma once

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// Stores what is alive at each cut, and sets `RoutedTerm::ends_segment`. The terms should be in
/// the order in which they were written.
void cut_into_segments(RoutedProgram& program);

}  // namespace lazuli::graph
