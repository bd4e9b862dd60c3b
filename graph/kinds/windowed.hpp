// What routes need to know of sliding windows: a view of them, or elementwise work on one.
#pragma once

#include <cstdint>

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// How many axes of a term walk an input axis that an earlier one does: 2 for square windows.
int window_axes(const Term& term);

/// Whether the current term is the first pass of a separable filter: it reduces unpadded windows
/// of an array in memory, and is read only by a reduction over windows of its own.
bool is_first_of_two_filters(const Router& router);

/// How many times an operand has an element, through windows that overlap. A broadcast does not
/// count.
double window_overlap(const RoutedProgram& program, TermId operand);

/// The axes that a reshape beneath `operand` has merged into one of this extent, as (7, 7) for the
/// 49 pixels of a patch; or else just that extent.
Shape axes_before_reshape(const RoutedProgram& program, TermId operand, std::int64_t extent);

}  // namespace lazuli::graph
