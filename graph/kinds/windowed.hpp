// What a product's route needs to know of an operand that is made of sliding windows: a view of
// them, or elementwise work on one.
#pragma once

#include <cstdint>

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// How many times an operand has an element, through windows that overlap. A broadcast does not
/// count.
double window_overlap(const RoutedProgram& program, TermId operand);

/// The axes that a reshape beneath `operand` has merged into one of this extent, as (7, 7) for the
/// 49 pixels of a patch; or else just that extent.
Shape axes_before_reshape(const RoutedProgram& program, TermId operand, std::int64_t extent);

}  // namespace lazuli::graph
