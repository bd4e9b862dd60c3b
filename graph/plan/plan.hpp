// The planner: from a tape's program to a plan. Each pass has a header that shows what it does, and
// LAZULI_DUMP=tape,cse,route,fuse,stages,buffers prints what each has made.
#pragma once

#include "graph/plan/buffers.hpp"

namespace lazuli::graph {

/// When memory has run short, `scratch_halvings` halves `Options::fft_scratch_bytes` that many
/// times.
Plan make_plan(Program program, const Target& target, int scratch_halvings);

}  // namespace lazuli::graph
