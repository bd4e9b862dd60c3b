// Matrix products that have an epilogue, through cuBLASLt.
#pragma once

#include <memory>

#include "runtime/cuda/cublas.hpp"

namespace lazuli::runtime::cuda {

/// Every address must be aligned to 16 bytes. Throws `EpilogueRefused` if the library has no kernel
/// that gives the right values.
Routine prepare_gemm_with_epilogue(std::shared_ptr<Blas> blas, const graph::GemmCall& call);

}  // namespace lazuli::runtime::cuda
