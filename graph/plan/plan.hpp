// The planner: from a tape's program to a plan. Each pass has a header that shows what it does, and
// LAZULI_DUMP=all prints what each has made.
#pragma once

#include "graph/plan/buffers.hpp"

namespace lazuli::graph {

/// `Options::fft_scratch_bytes` is halved `scratch_halvings` times, for when memory has run short.
Plan make_plan(Program program, const Target& target, int scratch_halvings);

}  // namespace lazuli::graph
