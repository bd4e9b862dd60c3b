// Stores of short or ragged rows. Each thread alone would write parts of sectors, and a part costs
// the cache as much as a whole. So where a block's elements lie end to end, they pass through
// shared memory and leave as aligned vectors.
#pragma once

#include <vector>

#include "codegen/cuda/rows.hpp"

namespace lazuli::codegen::cuda {

bool is_worth_staging(const Kernel& kernel, const RowSchedule& schedule, const Store& store,
                      bool is_streamed);

/// Adds the sink that gathers a store's values in a sweep, and the store itself to `afterwards`.
void stage_store(RowBuilder& builder, const Store& store, const Sweep& sweep,
                 std::vector<Sink>& sinks, Block& afterwards);

}  // namespace lazuli::codegen::cuda
