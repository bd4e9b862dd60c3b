// Finds runs of stencil kernels over one large grid, as a time loop makes, and joins each run into
// tasks that take several steps in a pass: see wavefront.hpp. It goes by what the kernels read, so
// the steps need not be alike.
#pragma once

#include "graph/plan/fuse.hpp"

namespace lazuli::graph {

/// Unset if it finds no run.
std::optional<FusedProgram> join_steps(const RoutedProgram& program, const Target& target);

/// The bytes that a program's tasks read and write, which decide whether joining them pays.
double traffic(const FusedProgram& fused);

}  // namespace lazuli::graph
