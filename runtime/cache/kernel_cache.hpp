// From source to a loaded kernel: memory first, then the disk cache, then the compiler.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime {

class KernelCache {
 public:
  /// The most kernels kept for their own sake. A plan keeps its kernels loaded too.
  static constexpr std::size_t capacity = 1024;

  explicit KernelCache(Backend& backend) : backend_(backend) {}

  /// One kernel for each source; sources may repeat. Missing ones compile in parallel, each once
  /// however many threads ask, and no lock is held meanwhile.
  std::vector<LoadedKernel> get(std::span<const codegen::Source* const> sources);
  void clear();

  std::size_t size();

  std::atomic<std::int64_t> compiled{0}, loaded_from_disk{0};

 private:
  struct Entry {
    std::shared_future<LoadedKernel> kernel;
    std::uint64_t used_at = 0;
  };
  using Entries = std::unordered_map<std::string, Entry>;
  /// A kernel that this thread has undertaken to build.
  struct Claim {
    const codegen::Source* source;
    std::promise<LoadedKernel> kernel{};
  };

  void fulfil(Claim& claim);
  LoadedKernel build(const codegen::Source& source);
  /// Unloading may wait for the device, so the caller drops these once it holds no lock.
  Entries take_excess();

  Backend& backend_;
  std::mutex mutex_;
  Entries entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace lazuli::runtime
