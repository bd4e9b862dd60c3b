// What fusion needs to know to write a run of patches from one kernel, as a loop over the rows or
// the columns of an array makes them.
#pragma once

#include <span>

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// Moves each patch as early as its value and its base allow. A kernel can then write the patches
/// as it computes them.
RoutedProgram with_patches_early(RoutedProgram program);

/// Whether a term and its base are patches that one kernel can write: both rows, or both columns.
/// Where they are the same one, each element is then written twice by one thread. `readers` says
/// how many each term has.
bool follows_like_patch(const RoutedProgram& program, const RoutedTerm& term,
                        std::span<const int> readers);

}  // namespace lazuli::graph
