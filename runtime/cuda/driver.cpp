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
  if (outer_ == context) return;
  api.cuCtxSetCurrent(context);
  restores_ = outer_ != nullptr || !may_stay;
}

ContextScope::~ContextScope() {
  if (restores_) driver().cuCtxSetCurrent(outer_);
}

SharedLibrary toolkit_library(const std::string& title, const std::string& file) {
  std::vector<std::string> files{file};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = graph::environment(variable)) {
      files.push_back(*root + "/lib64/" + file);
      files.push_back(*root + "/lib/" + file);
    }
  }
#ifdef LAZULI_CUDA_LIBRARY_DIR
  files.push_back(LAZULI_CUDA_LIBRARY_DIR "/" + file);
#endif
  files.push_back("/usr/local/cuda/lib64/" + file);
  return {title, files,
          graph::text("install the CUDA ", CUDA_VERSION / 1000,
                      " toolkit, or set CUDA_HOME to the folder that holds it")};
}

}  // namespace lazuli::runtime::cuda
