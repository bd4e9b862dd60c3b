// A device's memory. Freed blocks are kept and handed out again in stream order, latest first, so
// that a steady loop makes no call to the driver and sees the same addresses.
//
// Dropping a block never calls the driver or the user, so it is safe under any lock and at exit.
// The cache is cut back when memory is next taken from the driver.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/exec/backend.hpp"
#include "runtime/exec/streams.hpp"
#include "runtime/memory/storage.hpp"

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
  void collect() {
    if (has_returns_.load(std::memory_order_relaxed)) return_loans();
  }
  /// Gives every cached block back to the driver.
  void trim();

  std::size_t bytes_in_use() const { return in_use_.load(std::memory_order_relaxed); }
  /// What is left of the device or of the limit, with the cached blocks.
  std::size_t bytes_free() const { return limit() - std::min(limit(), bytes_in_use()); }

  struct Usage {
    std::size_t in_use, peak_in_use, cached;
  };
  Usage usage();
  void reset_peak();

 private:
  struct Block;
  /// The blocks of one size.
  struct Bin {
    std::vector<Block*> cached;  ///< latest last; has room for all, so that a drop cannot fail
    std::size_t count = 0;       ///< those in use too
  };
  struct Block : Storage {
    Bin* bin = nullptr;
    std::uint64_t dropped_at = 0;
    const Lane* taker = nullptr;  ///< another may have overwritten it since
  };
  struct Loan : Storage {
    std::function<void()> release;
  };
  using Loans = std::list<Loan>;

  // These need the lock.
  template <class Predicate>
  Block* take_latest(std::size_t bytes, Predicate is_wanted);
  Block* take_without_stalling(std::size_t bytes, const Lane* lane);
  std::vector<Block*> take_oldest(std::size_t bytes_to_keep);
  void count_in_use(std::size_t bytes);
  std::size_t cache_bound() const;

  std::size_t limit() const;
  std::shared_ptr<Storage> from_driver(std::size_t bytes, const Lane* lane,
                                       std::unique_lock<std::mutex>& lock);
  std::shared_ptr<Storage> hand_out(Block* block, const Lane* lane);
  void take_back(Block* block) noexcept;
  void shrink_cache(std::size_t bytes_to_keep);
  [[noreturn]] void throw_out_of_memory(std::size_t bytes) const;
  void return_loans();

  Backend& backend_;
  Streams& streams_;
  const std::size_t device_bytes_;

  std::mutex mutex_;
  std::map<std::size_t, Bin> bins_;
  std::atomic<std::size_t> in_use_{0};  ///< written under the lock
  std::size_t cached_ = 0;
  std::size_t reserved_ = 0;    ///< being asked of the driver
  std::size_t peak_ = 0;        ///< since `reset_peak`
  std::size_t high_water_ = 0;  ///< since `trim`
  std::uint64_t drops_ = 0;
  /// Held around `shrink_cache` and the retry after it, so that no thread gives up too soon.
  std::mutex shrinking_;

  Loans loans_, returns_;
  std::atomic<bool> has_returns_{false};
};

}  // namespace lazuli::runtime
