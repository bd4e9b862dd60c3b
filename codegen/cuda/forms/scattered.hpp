// A kernel whose one store goes where its data say. Each block takes a run of the values.
//
// Atomic updates of one address take turns, and those in global memory are slow. So where there are
// many values, a block first combines its own in shared memory: in a copy of the whole base if that
// fits a few blocks, and otherwise in a cache, which the commonest addresses are the likeliest to
// get into.
#pragma once

#include <optional>
#include <string>

#include "codegen/cuda/workload.hpp"
#include "codegen/generate.hpp"

namespace lazuli::codegen::cuda {

struct ScatteredSchedule {
  enum class Table : std::uint8_t { absent, whole, cache };

  Layout layout;
  std::int64_t span = 0;  ///< the values of one block
  Table table = Table::absent;
  int slots = 0;
  int copies = 1;  ///< of a whole table: lanes use different ones, and so different banks
  /// A base too large for one table is cut into parts. So many blocks then take the same values,
  /// and each keeps those of its own part.
  int parts = 1;
  int block_threads = tuning::block_threads;

  int threads() const { return block_threads; }
  std::string name() const;
  std::string describe(const Kernel& kernel) const;
  static void verify(const Kernel& kernel);
  GeneratedKernel emit(const Kernel& kernel) const;
};

std::optional<ScatteredSchedule> choose_scattered(const Workload& work);

}  // namespace lazuli::codegen::cuda
