// The CUDA driver API, loaded on first use, and the way to the toolkit's libraries.
#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

#include "runtime/system/shared_library.hpp"

namespace lazuli::runtime::cuda {

struct Driver {
  SharedLibrary library;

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
  LAZULI_IMPORT(cuCtxGetDevice);
  LAZULI_IMPORT(cuThreadExchangeStreamCaptureMode);

  LAZULI_IMPORT(cuMemAlloc);
  LAZULI_IMPORT(cuMemFree);
  LAZULI_IMPORT(cuMemAllocHost);
  LAZULI_IMPORT(cuMemFreeHost);
  LAZULI_IMPORT(cuMemGetInfo);
  LAZULI_IMPORT(cuMemcpyAsync);
  LAZULI_IMPORT(cuMemcpy2DAsync);
  LAZULI_IMPORT(cuMemsetD8Async);
  LAZULI_IMPORT(cuPointerGetAttributes);

  LAZULI_IMPORT(cuModuleLoadDataEx);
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
  LAZULI_IMPORT(cuGraphInstantiateWithFlags);
  LAZULI_IMPORT(cuGraphExecDestroy);
  LAZULI_IMPORT(cuGraphExecKernelNodeSetParams);
  LAZULI_IMPORT(cuGraphLaunch);

  LAZULI_IMPORT(cuStreamCreate);
  LAZULI_IMPORT(cuStreamDestroy);
  LAZULI_IMPORT(cuStreamGetCtx);
  LAZULI_IMPORT(cuStreamIsCapturing);
  LAZULI_IMPORT(cuStreamBeginCapture);
  LAZULI_IMPORT(cuStreamEndCapture);
  LAZULI_IMPORT(cuStreamQuery);
  LAZULI_IMPORT(cuStreamSynchronize);
  LAZULI_IMPORT(cuStreamWaitEvent);
  LAZULI_IMPORT(cuEventCreate);
  LAZULI_IMPORT(cuEventDestroy);
  LAZULI_IMPORT(cuEventElapsedTime);
  LAZULI_IMPORT(cuEventQuery);
  LAZULI_IMPORT(cuEventRecord);
  LAZULI_IMPORT(cuEventSynchronize);

  // Any driver of a major release must serve, so what came after 12.0 may be null. The headers may
  // be too old to declare these.
  CUresult (*add_typed_edges)(CUgraph, const CUgraphNode*, const CUgraphNode*, const void*,
                              size_t) =
      reinterpret_cast<decltype(add_typed_edges)>(library.find("cuGraphAddDependencies_v2"));
  CUresult (*get_green_context)(CUstream, void**) =
      reinterpret_cast<decltype(get_green_context)>(library.find("cuStreamGetGreenCtx"));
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
///
/// While any thread captures a stream into a graph, the driver by default fails every wait and
/// allocation on all threads, and ends the capture. The scope lifts that ban for this thread.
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
  CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Whether a stream is being captured into a graph. The legacy stream is while any blocking one is.
bool is_capturing(CUstream stream);

/// Some calls of NVIDIA's libraries use the legacy stream or wait for the whole GPU, which ends any
/// capture. Only that of a blocking stream can be seen, and this spares it by throwing
/// `ArgumentError`.
void refuse_beside_blocking_capture(std::string_view library, std::string_view action);

/// Starts a copy from ordinary host memory, which the caller may reuse as soon as this returns.
void copy_from_pageable(void* to, const void* from, std::size_t bytes, CUstream stream);

/// Loads a library of the CUDA toolkit, such as `("cuFFT", "libcufft.so.12")`: from the loader's
/// path, then from CUDA_HOME, the toolkit of the build, and /usr/local/cuda.
SharedLibrary toolkit_library(const std::string& title, const std::string& file);

}  // namespace lazuli::runtime::cuda
