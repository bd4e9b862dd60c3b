// The CUDA driver API, loaded on first use, and the way to the toolkit's libraries.
#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

#include "runtime/system/shared_library.hpp"

namespace lazuli::runtime::cuda {

struct Driver {
  SharedLibrary library;

  LAZULI_IMPORT(cuInit);
  LAZULI_IMPORT(cuDriverGetVersion);
  LAZULI_IMPORT(cuGetErrorName);
  LAZULI_IMPORT(cuGetErrorString);

  LAZULI_IMPORT(cuDeviceGet);
  LAZULI_IMPORT(cuDeviceGetAttribute);
  LAZULI_IMPORT(cuDeviceGetCount);
  LAZULI_IMPORT(cuDeviceGetName);
  LAZULI_IMPORT(cuDeviceTotalMem);
  LAZULI_IMPORT(cuDevicePrimaryCtxRetain);
  LAZULI_IMPORT(cuCtxGetCurrent);
  LAZULI_IMPORT(cuCtxSetCurrent);
  LAZULI_IMPORT(cuCtxSynchronize);

  LAZULI_IMPORT(cuMemAlloc);
  LAZULI_IMPORT(cuMemFree);
  LAZULI_IMPORT(cuMemAllocHost);
  LAZULI_IMPORT(cuMemFreeHost);
  LAZULI_IMPORT(cuMemGetInfo);
  LAZULI_IMPORT(cuMemcpyAsync);
  LAZULI_IMPORT(cuMemcpy2DAsync);
  LAZULI_IMPORT(cuMemsetD8Async);
  LAZULI_IMPORT(cuPointerGetAttributes);

  LAZULI_IMPORT(cuModuleLoadData);
  LAZULI_IMPORT(cuModuleUnload);
  LAZULI_IMPORT(cuModuleGetFunction);
  LAZULI_IMPORT(cuModuleGetGlobal);
  LAZULI_IMPORT(cuFuncGetAttribute);
  LAZULI_IMPORT(cuFuncSetAttribute);

  LAZULI_IMPORT(cuLaunchKernelEx);
  LAZULI_IMPORT(cuLaunchHostFunc);

  LAZULI_IMPORT(cuGraphCreate);
  LAZULI_IMPORT(cuGraphDestroy);
  LAZULI_IMPORT(cuGraphAddKernelNode);
#if CUDA_VERSION >= 12030
  LAZULI_IMPORT(cuGraphAddDependencies_v2);
#else
  LAZULI_IMPORT(cuGraphAddDependencies);
#endif
  LAZULI_IMPORT(cuGraphInstantiateWithFlags);
  LAZULI_IMPORT(cuGraphExecDestroy);
  LAZULI_IMPORT(cuGraphExecKernelNodeSetParams);
  LAZULI_IMPORT(cuGraphLaunch);

  LAZULI_IMPORT(cuStreamCreate);
  LAZULI_IMPORT(cuStreamDestroy);
  LAZULI_IMPORT(cuStreamGetCtx);
  LAZULI_IMPORT(cuStreamQuery);
  LAZULI_IMPORT(cuStreamSynchronize);
  LAZULI_IMPORT(cuStreamWaitEvent);
  LAZULI_IMPORT(cuEventCreate);
  LAZULI_IMPORT(cuEventDestroy);
  LAZULI_IMPORT(cuEventElapsedTime);
  LAZULI_IMPORT(cuEventQuery);
  LAZULI_IMPORT(cuEventRecord);
  LAZULI_IMPORT(cuEventSynchronize);
};

/// The driver's file, by the name that the loader knows.
inline constexpr const char* driver_file = "libcuda.so.1";

/// Throws `DeviceError` where there is no driver, or it is too old.
const Driver& driver();

/// Throws `OutOfMemory` or `DeviceError`, which names `call` and gives the driver's reason.
[[noreturn]] void fail(CUresult result, std::string_view call);
inline void check(CUresult result, std::string_view call) {
  if (result != CUDA_SUCCESS) fail(result, call);
}

/// Makes a context current on this thread until the end of the scope, and then puts back the
/// caller's. The backend holds one around `prepare`, around each `Routine::run`, and while a
/// routine is destroyed.
class ContextScope {
 public:
  /// With `may_stay`, a thread that had no context keeps this one, which makes later scopes free.
  explicit ContextScope(CUcontext context, bool may_stay = false) noexcept;
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  CUcontext outer_ = nullptr;
  bool restores_ = false;
};

/// Loads a library of the CUDA toolkit, such as `("cuFFT", "libcufft.so.12")`: from the loader's
/// path, then from CUDA_HOME, the toolkit of the build, and /usr/local/cuda.
SharedLibrary toolkit_library(const std::string& title, const std::string& file);

}  // namespace lazuli::runtime::cuda
