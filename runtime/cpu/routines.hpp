// The CPU's calls to FFTW, OpenBLAS and LAPACK, and its draws. Libraries are loaded on first use.
#pragma once

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime::cpu {

/// Any thread may call this. The routine does its work before `run` returns, on host memory.
/// Products of half types are not taken.
Routine prepare_routine(const graph::LibraryCall& call);

// One for each kind of call, each in a file of its own.
Routine prepare_fft(const graph::FftCall& call);
Routine prepare_gemm(const graph::GemmCall& call);
Routine prepare_random(const graph::RandomCall& call);
Routine prepare_solver(const graph::SolverCall& call);

}  // namespace lazuli::runtime::cpu
