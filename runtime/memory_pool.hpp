// A device's memory. Freed blocks are kept and handed out again in stream order, latest first, so
// that a steady loop makes no call to the driver and sees the same addresses.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "runtime/backend.hpp"
#include "runtime/storage.hpp"

namespace lazuli::runtime {

class MemoryPool {
 public:
  MemoryPool(Backend& backend, Streams& streams);

  /// A block of at least `bytes`, rounded up to 256, from the cache or from the driver, within
  /// `Options::memory_limit`; null if that takes freeing something. Never waits.
  std::shared_ptr<Storage> try_allocate(std::size_t bytes);
  /// As `try_allocate`, but frees cached blocks to make room, which may wait, and throws
  /// `OutOfMemory` with the bytes asked for and held.
  std::shared_ptr<Storage> allocate(std::size_t bytes);
  /// The caller's memory. `release` runs in a later `collect` or wait, once its reads are done.
  std::shared_ptr<Storage> borrow(const void* data, std::size_t bytes,
                                  std::function<void()> release);
  /// Runs the `release` of borrowed memory that is no longer read. Call it with no lock held; it
  /// costs one atomic load where there is none.
  void collect();
  /// Gives every cached block back to the driver.
  void trim();

  std::size_t bytes_in_use() const;
};

}  // namespace lazuli::runtime
