// Matrix products that have an epilogue, through cuBLASLt.
#pragma once

#include <memory>

#include "runtime/cuda/cublas.hpp"

namespace lazuli::runtime::cuda {

/// Throws `KernelRefused` if the library has no kernel for the call.
Routine prepare_gemm_with_epilogue(std::shared_ptr<Blas> blas, const graph::GemmCall& call);

}  // namespace lazuli::runtime::cuda
