// A device, as the planner sees it.
#pragma once

#include <cstddef>

namespace lazuli::graph {

struct Target {
  bool gpu = false;
  /// Multiprocessors on a GPU; threads on the CPU.
  int processors = 1;
  /// The most shared memory that one block may ask for; unused on the CPU.
  std::size_t shared_bytes = 0;
  /// The last-level cache.
  std::size_t cache_bytes = 0;
  std::size_t memory_bytes = 0;
  /// Whether the matrix library multiplies float16 and bfloat16.
  bool half_gemm = false;
};

}  // namespace lazuli::graph
