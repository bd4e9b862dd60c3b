// `solve`, `inv`, `cholesky` and the pivots for `det`, of one small matrix in each row of a kernel.
//
// Sweeps bring elements in the order that suits memory, and the elimination wants whole rows of the
// matrix in each thread. So the operands pass through shared memory, and the result is left there,
// where it can be read in any order. The arithmetic is in preludes/matrices.cuh.
#pragma once

#include <cstddef>

#include "codegen/cuda/rows.hpp"

namespace lazuli::codegen::cuda {

/// The threads that one matrix needs: a power of two, and at most a warp.
int fewest_elimination_threads(const Value& phase);
/// The shared memory for one matrix and its right-hand sides.
std::size_t elimination_bytes(const Value& phase, int threads);

void print_elimination(RowBuilder& builder, ValueId id);

}  // namespace lazuli::codegen::cuda
