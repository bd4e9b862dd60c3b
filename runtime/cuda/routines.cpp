#include "runtime/cuda/routines.hpp"

#include <variant>

#include "runtime/cuda/cublas.hpp"
#include "runtime/cuda/cublaslt.hpp"
#include "runtime/cuda/cufft.hpp"
#include "runtime/cuda/curand.hpp"
#include "runtime/cuda/cusolver.hpp"

namespace lazuli::runtime::cuda {

template <class Handle>
std::shared_ptr<Handle> Routines::Lazy<Handle>::get() {
  const std::lock_guard lock(making_);
  if (!handle_) handle_ = std::make_shared<Handle>();
  return handle_;
}

Routine Routines::prepare(const graph::LibraryCall& call) {
  if (const auto* fft = std::get_if<graph::FftCall>(&call)) return prepare_fft(*fft);
  if (const auto* gemm = std::get_if<graph::GemmCall>(&call)) {
    return gemm->epilogue == graph::GemmEpilogue{} ? prepare_gemm(blas_.get(), *gemm)
                                                   : prepare_gemm_with_epilogue(blas_.get(), *gemm);
  }
  if (const auto* random = std::get_if<graph::RandomCall>(&call)) {
    return prepare_random(random_.get(), *random);
  }
  return prepare_solver(solvers_.get(), std::get<graph::SolverCall>(call));
}

}  // namespace lazuli::runtime::cuda
