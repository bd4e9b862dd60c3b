// Pinned host buffers of one size, through which files are read and written. Pinning one takes far
// longer than filling it, so they are kept until `clear_caches`.
#pragma once

#include <mutex>
#include <vector>

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime {

class PinnedBuffers {
 public:
  /// One is copied in about a millisecond.
  static constexpr std::int64_t bytes = 32 << 20;

  explicit PinnedBuffers(Backend& backend) : backend_(backend) {}

  /// It is free again once the caller has dropped it.
  std::shared_ptr<void> take() {
    std::unique_lock lock(mutex_);
    if (free_.empty()) {
      free_.reserve(++count_);  // so that giving one back cannot fail
      free_.push_back(backend_.allocate_pinned(bytes));
    }
    std::shared_ptr<void> own = std::move(free_.back());
    free_.pop_back();
    lock.unlock();
    return {own.get(), [this, own](void* /*memory*/) {
              const std::scoped_lock returning(mutex_);
              free_.push_back(own);
            }};
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    count_ -= free_.size();
    free_.clear();
  }

 private:
  Backend& backend_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> free_;
  std::size_t count_ = 0;
};

}  // namespace lazuli::runtime
