// Matrix products through cuBLAS, and a handle on it for the solvers.
#pragma once

#include <cublas_v2.h>

#include <memory>
#include <string_view>

#include "runtime/exec/backend.hpp"
#include "runtime/system/shared_library.hpp"

namespace lazuli::runtime::cuda {

/// A cuBLAS handle, for one host thread at a time.
class Blas {
 public:
  Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas();

  /// The handle, with its work going to `stream`. This drops any workspace that was set.
  cublasHandle_t on(Stream stream) const;
  cublasHandle_t handle() const { return handle_; }

  static const SharedLibrary& library();
  /// 0 or 1 in the precision that `dtype` is summed in, readable as real or as complex.
  static const void* factor(DType dtype, int value);
  /// Throws `OutOfMemory` or `DeviceError`, which names `function`.
  static void check(cublasStatus_t status, std::string_view function);

 private:
  cublasHandle_t handle_ = nullptr;
};

// A call in the library's terms.
cudaDataType data_type(DType dtype);
cublasComputeType_t compute_type(const graph::GemmCall& call);
cublasOperation_t operation(graph::GemmOperand::Read read);
std::size_t workspace_bytes(const graph::GemmCall& call);

Routine prepare_gemm(std::shared_ptr<Blas> blas, const graph::GemmCall& call);

}  // namespace lazuli::runtime::cuda
