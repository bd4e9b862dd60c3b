// The kernel IR as CUDA.
#pragma once

#include "codegen/cuda/schedule.hpp"
#include "codegen/generate.hpp"

namespace lazuli::codegen::cuda {

GeneratedKernel emit(const Kernel& kernel, const Schedule& schedule);

}  // namespace lazuli::codegen::cuda
