// The sequence of cuSOLVER calls for each factorisation, into graph/ir/solver_layout.hpp's layout.
//
// A batch of small matrices takes a batched routine where there is one. Anything else takes a call
// for each matrix, which fills the GPU by itself.
#pragma once

#include "runtime/cuda/cusolver.hpp"

namespace lazuli::runtime::cuda {

/// The caller holds `solvers.in_use` here and in each run, and sets the handle's stream for a run.
Routine solver_method(Solvers& solvers, const graph::SolverCall& call);

}  // namespace lazuli::runtime::cuda
