// When ptxas (13.0) merges two integer minima or maxima into one instruction of three operands, it
// can drop the negation of an operand: `max(-x)` then gives a wrong value. It merges nothing when
// told not to optimise.
#pragma once

#include <string_view>

namespace lazuli::runtime::cuda {

/// Whether a negated integer is an operand of a minimum or a maximum that may be merged, on a GPU
/// of a compute capability such as 90.
bool risks_lost_negation(std::string_view ptx, int capability);

}  // namespace lazuli::runtime::cuda
