// Named ranges for NVIDIA's profilers. Without a profiler a range costs two predictable branches.
#pragma once

namespace lazuli::runtime {

/// An NVTX range that lasts until the end of the scope; nothing in a build without NVTX's header.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace lazuli::runtime
