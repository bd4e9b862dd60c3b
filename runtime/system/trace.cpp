#include "runtime/system/trace.hpp"

#if defined(LAZULI_HAS_CUDA) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace lazuli::runtime {

TraceRange::TraceRange(const char* name) {
  // NVTX sets itself up in the first call, in a way that ThreadSanitizer cannot follow.
  [[maybe_unused]] static const bool started = (nvtxInitialize(nullptr), true);
  nvtxRangePushA(name);
}

TraceRange::~TraceRange() { nvtxRangePop(); }

}  // namespace lazuli::runtime

#else

namespace lazuli::runtime {

TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;

}  // namespace lazuli::runtime

#endif
