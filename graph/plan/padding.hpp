// A kernel that transforms columns reads only a few neighbours from each row, and those straddle
// sectors unless every row starts on one. The half spectrum of an image of 4096 by 4096 has rows of
// 2049, so between kernels it is kept with rows of 2056.
#pragma once

#include <map>

#include "graph/plan/stages.hpp"

namespace lazuli::graph {

/// The shape in memory of each temporary that gains by a longer last axis.
std::map<TermId, Shape> padded_shapes(const StagedProgram& staged);

}  // namespace lazuli::graph
