// When ptxas (13.0, for Hopper and later) merges two integer minima or maxima into one instruction
// of three operands, it can drop the negation of an operand: `max(-x)` then gives a wrong value.
// It merges nothing when told not to optimise.
#pragma once

#include <string_view>

namespace lazuli::runtime::cuda {

/// Whether a negated integer is an operand of a minimum or a maximum.
bool risks_lost_negation(std::string_view ptx);

}  // namespace lazuli::runtime::cuda
