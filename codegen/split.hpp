// A row that is too long for one block, or that arrives by sub-batch, is cut into slots. Each slot
// leaves a partial result in the task's work area, and a later kernel combines them in a fixed
// order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "codegen/kernel.hpp"

namespace lazuli::codegen {

/// In the order in which they run.
struct SplitKernel {
  std::optional<Kernel> totals;   ///< each slot's total, for each scan
  std::optional<Kernel> offsets;  ///< scans those totals
  Kernel slots;                   ///< the work on elements
  std::optional<Kernel> finish;   ///< the reductions' results, and what is made of them
  std::size_t work_bytes = 0;
};

SplitKernel split(const Kernel& whole, std::int64_t slots);

}  // namespace lazuli::codegen
