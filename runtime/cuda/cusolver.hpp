// Factorisations through cuSOLVER, with cuBLAS for batches of small linear systems.
//
// Each status is written on the device and read by a later kernel, so Lazuli never waits for one.
#pragma once

#include <cusolverDn.h>

#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/cuda/cublas.hpp"
#include "runtime/exec/backend.hpp"

namespace lazuli::runtime::cuda {

/// The handles that a GPU's solvers share.
class Solvers {
 public:
  Solvers();

  static const SharedLibrary& library();
  /// Throws `OutOfMemory` or `DeviceError`, which names `function`.
  static void check(cusolverStatus_t status, std::string_view function);

  /// Hold this to use the handles: one thread may size a work area while another runs a routine.
  std::mutex in_use;
  Blas blas;
  std::shared_ptr<cusolverDnContext> handle;
  // The default settings of the Jacobi methods: sorted values, converged to the machine's
  // precision.
  std::shared_ptr<gesvdjInfo> svd_settings;
  std::shared_ptr<syevjInfo> eigh_settings;
};

Routine prepare_solver(const std::shared_ptr<Solvers>& solvers, const graph::SolverCall& call);

}  // namespace lazuli::runtime::cuda
