// Rows that are in registers all at once, so that one phase can follow another with no trip through
// memory. Softmax is two reductions and a store; pulse compression is two transforms and a store.
#pragma once

#include <map>
#include <string>

#include "codegen/cuda/phases/fft_plan.hpp"
#include "codegen/cuda/rows.hpp"

namespace lazuli::codegen::cuda {

struct ResidentSchedule : RowSchedule {
  std::map<FftSize, FftPlan> transforms;
  int blocks_per_processor = 1;  ///< the compiler leaves registers for this many
  /// If not 0, each thread has the cache fetch its share of the row this many later.
  std::int64_t rows_ahead = 0;
  /// If not 0, strided rows lie side by side in runs of this many. Each run starts on a sector, so
  /// it starts a block too.
  std::int64_t run = 0;
  std::int64_t span = 0;  ///< the rows of a block, in a kernel with a history

  std::string name() const;
  std::string describe(const Kernel& kernel) const;
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
  void print(RowBuilder& builder, const RowLoop& loop) const;
};

ResidentSchedule choose_resident(const Workload& work);

/// The threads of a kernel with transforms are chosen for the transforms; its other work follows.
ResidentSchedule choose_threads_for_transforms(const Workload& work);

/// The most rows in a block, for a kernel that combines rows in groups: no more than a group has.
std::int64_t most_rows_to_combine(const Kernel& kernel);
/// Takes rows out of a block until a combining store can merge them in shared memory. What is
/// stored may be much wider than what the threads were chosen for.
void fit_combined_rows(const Workload& work, ResidentSchedule& schedule);

}  // namespace lazuli::codegen::cuda
