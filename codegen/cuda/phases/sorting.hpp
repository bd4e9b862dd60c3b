// Sorts of resident rows: a network in registers or, for the positions of a few elements, a
// tournament. Both are in preludes/sorting.cuh, and leave their results in shared memory.
#pragma once

#include "codegen/cuda/rows.hpp"

namespace lazuli::codegen::cuda {

/// The threads that a row of this sort should have, a power of two.
int sorting_threads(const Kernel& kernel, ValueId id);

void print_sorting(RowBuilder& builder, ValueId id);

}  // namespace lazuli::codegen::cuda
