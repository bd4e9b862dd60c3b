#include "runtime/cuda/driver.hpp"

#include <vector>

#include "graph/base/environment.hpp"
#include "graph/base/text.hpp"

namespace lazuli::runtime::cuda {

const Driver& driver() {
  static const auto* const loaded =
      new Driver{SharedLibrary("the NVIDIA driver", {driver_file},
                               graph::text("install a driver for CUDA ", CUDA_VERSION / 1000,
                                           " or later, or set LAZULI_DEVICE=cpu"))};
  return *loaded;
}

void fail(CUresult result, std::string_view call) {
  const char* name = nullptr;
  const char* reason = nullptr;
  driver().cuGetErrorName(result, &name);
  driver().cuGetErrorString(result, &reason);
  const std::string message =
      graph::text("CUDA: ", call, " failed: ", reason != nullptr ? reason : "unknown error", " (",
                  name != nullptr ? name : std::to_string(static_cast<int>(result)), ")");
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory(message);
  throw DeviceError(message);
}

// A failure here goes unreported: the call that needed the context then fails with the reason.
ContextScope::ContextScope(CUcontext context, bool may_stay) noexcept {
  const Driver& api = driver();
  api.cuCtxGetCurrent(&outer_);
  if (outer_ != context) {
    api.cuCtxSetCurrent(context);
    restores_ = outer_ != nullptr || !may_stay;
  }
  api.cuThreadExchangeStreamCaptureMode(&capture_mode_);
}

ContextScope::~ContextScope() {
  driver().cuThreadExchangeStreamCaptureMode(&capture_mode_);
  if (restores_) driver().cuCtxSetCurrent(outer_);
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  // Other failures are left for the call that uses the stream to report.
  const CUresult result = driver().cuStreamIsCapturing(stream, &status);
  return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         (result == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE);
}

void refuse_beside_blocking_capture(std::string_view library, std::string_view action) {
  if (!is_capturing(CU_STREAM_LEGACY)) return;
  graph::refuse(library, "cannot ", action,
                " while a stream is being captured into a CUDA graph: do that before or after");
}

void copy_from_pageable(void* to, const void* from, std::size_t bytes, CUstream stream) {
  const Driver& api = driver();
  check(api.cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from),
                          bytes, stream),
        "cuMemcpyAsync");
  // The driver has staged the memory, unless the GPU can read it in place, as on Grace.
  CUdevice device = 0;
  int reads_in_place = 0;
  check(api.cuCtxGetDevice(&device), "cuCtxGetDevice");
  check(api.cuDeviceGetAttribute(&reads_in_place,
                                 CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
                                 device),
        "cuDeviceGetAttribute");
  if (reads_in_place != 0) check(api.cuStreamSynchronize(stream), "cuStreamSynchronize");
}

SharedLibrary toolkit_library(const std::string& title, const std::string& file) {
  std::vector<std::string> files{file};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = graph::environment(variable)) {
      // The HPC SDK has cuda/12.4 and math_libs/12.4 side by side, and links to them a level up.
      const std::string release = graph::text(CUDA_VERSION / 1000, ".", CUDA_VERSION % 1000 / 10);
      for (const std::string& folder : std::vector<std::string>{
               "lib64", "lib", "../math_libs/lib64", "../../math_libs/" + release + "/lib64"})
        files.push_back(graph::text(*root, "/", folder, "/", file));
    }
  }
  for (const char* folder :
       {LAZULI_CUDA_LIBRARY_DIR, LAZULI_CUDA_MATH_LIBRARY_DIR, "/usr/local/cuda/lib64"}) {
    if (*folder != '\0') files.push_back(graph::text(folder, "/", file));
  }
  return {title, files,
          graph::text("install the CUDA ", CUDA_VERSION / 1000,
                      " toolkit, or set CUDA_HOME to the folder that holds it")};
}

}  // namespace lazuli::runtime::cuda
