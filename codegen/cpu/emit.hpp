// The kernel IR as C. Work goes in chunks of consecutive coordinates, with plain loops over a
// chunk's lanes for the compiler to vectorise.
#pragma once

#include <cstdint>

#include "codegen/generate.hpp"
#include "codegen/kernel.hpp"

namespace lazuli::codegen::cpu {

struct Schedule {
  /// Lanes are neighbouring rows, or elements where there are no rows; else they run along a row.
  bool lanes_across = true;
  int chunk = 256;
  std::int64_t outer_per_task = 1;
  std::int64_t slots = 1, span = 0;  ///< the parts of a row in one launch, and their length
};

Schedule choose_schedule(const Kernel& kernel, const graph::Target& target);
GeneratedKernel emit(const Kernel& kernel, const Schedule& schedule);

}  // namespace lazuli::codegen::cpu
