// Rows of any length, read once. A loop steps along the row, and each thread carries its states
// from step to step. Where there are too few rows to fill the device, they are split into parts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "codegen/cuda/rows.hpp"

namespace lazuli::codegen::cuda {

struct StreamedSchedule : RowSchedule {
  std::int64_t span = 0;   ///< the elements of a row that one block takes
  std::int64_t parts = 1;  ///< of a row in one launch
  /// Whether a block copies the right operands of products to shared memory, and which fit there.
  bool shares_vectors = false;
  ValueIds shared_vectors;

  std::string name() const;
  std::string describe(const Kernel& kernel) const;
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
};

/// Declines rows that must stay on chip, and contiguous ones that a block holds at once anyway.
std::optional<StreamedSchedule> choose_streamed(const Workload& work);

/// Makes the choices that depend on a kernel's values, once its threads are dealt out.
void complete_streamed(const Kernel& kernel, StreamedSchedule& schedule);

}  // namespace lazuli::codegen::cuda
