// From source to a loaded kernel: memory first, then the disk cache, then the compiler.
#pragma once

#include <span>
#include <vector>

#include "runtime/backend.hpp"

namespace lazuli::runtime {

class KernelCache {
 public:
  explicit KernelCache(Backend& backend);

  /// One kernel for each source; sources may repeat. Missing ones compile in parallel, each once
  /// however many threads ask, and no lock is held meanwhile.
  std::vector<LoadedKernel> get(std::span<const codegen::Source* const> sources);
  void clear();
};

}  // namespace lazuli::runtime
