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

  std::string name() const;
  std::string describe(const Kernel& kernel) const { return describe_rows(kernel); }
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
};

/// Declines rows that must stay on chip, and contiguous ones that a block holds at once anyway.
std::optional<StreamedSchedule> choose_streamed(const Workload& work);

}  // namespace lazuli::codegen::cuda
