#include "runtime/cuda/cusolver.hpp"

#include "graph/base/text.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/solver_methods.hpp"

namespace lazuli::runtime::cuda {
namespace {

struct Cusolver {
  SharedLibrary library =
      toolkit_library("cuSOLVER", graph::text("libcusolver.so.", CUSOLVER_VER_MAJOR));

  LAZULI_IMPORT(cusolverDnCreate);
  LAZULI_IMPORT(cusolverDnDestroy);
  LAZULI_IMPORT(cusolverDnSetStream);
  LAZULI_IMPORT(cusolverDnCreateGesvdjInfo);
  LAZULI_IMPORT(cusolverDnDestroyGesvdjInfo);
  LAZULI_IMPORT(cusolverDnCreateSyevjInfo);
  LAZULI_IMPORT(cusolverDnDestroySyevjInfo);
};

const Cusolver& cusolver() {
  static const auto* const loaded = new Cusolver;
  return *loaded;
}

template <class Object>
std::shared_ptr<Object> create(cusolverStatus_t (*make)(Object**),
                               cusolverStatus_t (*destroy)(Object*), std::string_view function) {
  Object* object = nullptr;
  Solvers::check(make(&object), function);
  return {object, destroy};
}

}  // namespace

Solvers::Solvers()
    : handle(create(cusolver().cusolverDnCreate, cusolver().cusolverDnDestroy, "cusolverDnCreate")),
      svd_settings(create(cusolver().cusolverDnCreateGesvdjInfo,
                          cusolver().cusolverDnDestroyGesvdjInfo, "cusolverDnCreateGesvdjInfo")),
      eigh_settings(create(cusolver().cusolverDnCreateSyevjInfo,
                           cusolver().cusolverDnDestroySyevjInfo, "cusolverDnCreateSyevjInfo")) {}

const SharedLibrary& Solvers::library() { return cusolver().library; }

void Solvers::check(cusolverStatus_t status, std::string_view function) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) {
    throw OutOfMemory(graph::text("cuSOLVER: ", function, " found no room"));
  }
  throw DeviceError(graph::text("cuSOLVER: ", function, " failed with status ",
                                static_cast<int>(status),
                                ": see cusolverStatus_t in cusolver_common.h"));
}

Routine prepare_solver(const std::shared_ptr<Solvers>& solvers, const graph::SolverCall& call) {
  const std::lock_guard preparing(solvers->in_use);
  // The stream of the last run may have been destroyed since.
  Solvers::check(cusolver().cusolverDnSetStream(solvers->handle.get(), nullptr),
                 "cusolverDnSetStream");
  const Routine method = solver_method(*solvers, call);
  return {method.workspace_bytes, [solvers, run = method.run](const RoutineArguments& arguments) {
            const std::lock_guard running(solvers->in_use);
            Solvers::check(cusolver().cusolverDnSetStream(
                               solvers->handle.get(), static_cast<cudaStream_t>(arguments.stream)),
                           "cusolverDnSetStream");
            run(arguments);
          }};
}

}  // namespace lazuli::runtime::cuda
