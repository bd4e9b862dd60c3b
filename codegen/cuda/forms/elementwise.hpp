// A kernel with no rows. Each block takes a run of consecutive elements, in one sweep.
#pragma once

#include <optional>
#include <string>

#include "codegen/cuda/workload.hpp"
#include "codegen/generate.hpp"

namespace lazuli::codegen::cuda {

struct ElementwiseSchedule {
  Layout layout;

  static int threads() { return tuning::block_threads; }
  static std::string name() { return "elementwise"; }
  std::string describe(const Kernel& kernel) const;
  static void verify(const Kernel& kernel);
  GeneratedKernel emit(const Kernel& kernel) const;
};

std::optional<ElementwiseSchedule> choose_elementwise(const Workload& work);

}  // namespace lazuli::codegen::cuda
