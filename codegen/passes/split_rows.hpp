// A row that is too long for one block, or that arrives by sub-batch, is split into parts. Each
// part leaves its state in the task's work area, and a later kernel merges the states in a fixed
// order, so the result does not depend on which block ran first.
//
//   sum(x)       parts:  the sum of each part
//                finish: the sum of those
//   cumsum(x)    totals: the sum of each part
//                seeds:  their cumsum
//                parts:  a cumsum of each part, from its seed
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen {

/// In the order in which they run.
struct SplitKernel {
  std::optional<Kernel> totals, seeds;  ///< only where there are scans
  Kernel parts;
  std::optional<Kernel> finish;  ///< the reductions' results, and what is made of them
  std::size_t work_bytes = 0;
};

/// Whether a schedule may ask for a split: no row must stay on chip, and none is split already.
bool can_split_rows(const Kernel& kernel);

/// Splits the kernel's one row into parts of `span` elements.
SplitKernel split_rows(const Kernel& whole, std::int64_t span);

}  // namespace lazuli::codegen
