#include "runtime/memory/memory_pool.hpp"

#include <algorithm>
#include <utility>

#include "graph/base/options.hpp"
#include "graph/base/text.hpp"
#include "graph/lazy/body.hpp"

namespace lazuli::runtime {
namespace {

constexpr std::size_t granule = 256;
constexpr std::size_t least_cache_bound = std::size_t{64} << 20;
/// How many of a stream's blocks others may still be reading before it queues behind one.
constexpr int blocks_in_flight = 3;

std::size_t rounded(std::size_t bytes) {
  return (std::clamp<std::size_t>(bytes, 1, SIZE_MAX / 4) + granule - 1) / granule * granule;
}

/// Blocks are made to measure, and serve again for anything that wastes little of them.
std::size_t largest_fit(std::size_t bytes) { return bytes + bytes / 8; }

}  // namespace

MemoryPool::MemoryPool(Backend& backend, Streams& streams)
    : backend_(backend), streams_(streams), device_bytes_(backend.target().memory_bytes) {}

std::size_t MemoryPool::limit() const { return std::min(graph::memory_limit(), device_bytes_); }

/// Room for a loop whose stages each fill the peak with blocks of their own sizes.
std::size_t MemoryPool::cache_bound() const {
  return std::min(std::max(4 * high_water_, least_cache_bound), device_bytes_ / 2);
}

void MemoryPool::count_in_use(std::size_t bytes) {
  const std::size_t total = bytes_in_use() + bytes;
  in_use_.store(total, std::memory_order_relaxed);
  peak_ = std::max(peak_, total);
  high_water_ = std::max(high_water_, total);
}

template <class Predicate>
MemoryPool::Block* MemoryPool::take_latest(std::size_t bytes, Predicate is_wanted) {
  for (auto bin = bins_.lower_bound(bytes); bin != bins_.end(); ++bin) {
    if (bin->first > largest_fit(bytes)) break;
    std::vector<Block*>& cached = bin->second.cached;
    for (std::size_t i = cached.size(); i-- > 0;) {
      Block* block = cached[i];
      if (!is_wanted(*block)) continue;
      cached.erase(cached.begin() + static_cast<std::ptrdiff_t>(i));
      cached_ -= block->bytes;
      count_in_use(block->bytes);
      return block;
    }
  }
  return nullptr;
}

/// A block that another stream is still using would make this one wait for it.
MemoryPool::Block* MemoryPool::take_without_stalling(std::size_t bytes, const Lane* lane) {
  const auto is_ready = [&](const Block& block) { return streams_.is_idle(block, lane); };
  if (Block* block = take_latest(bytes, is_ready)) return block;

  bool any_busy = false;
  take_latest(bytes, [&](const Block& block) {
    streams_.watch(block);
    any_busy = true;
    return false;
  });
  if (!any_busy) return nullptr;
  streams_.poll();
  if (Block* block = take_latest(bytes, is_ready)) return block;

  // A producer that runs ahead of its consumer must not take new memory for ever.
  int own = 0;
  return take_latest(
      bytes, [&](const Block& block) { return block.taker == lane && ++own == blocks_in_flight; });
}

std::shared_ptr<Storage> MemoryPool::try_allocate(std::size_t bytes) {
  bytes = rounded(bytes);
  const Lane* lane = streams_.current_lane();
  std::unique_lock lock(mutex_);
  const std::size_t held = bytes_in_use() + reserved_ + cached_;
  if (held > limit()) return nullptr;
  Block* block = take_without_stalling(bytes, lane);
  if (block == nullptr && held + bytes <= limit() && cached_ <= cache_bound()) {
    if (auto fresh = from_driver(bytes, lane, lock)) return fresh;
  }
  if (block == nullptr) block = take_latest(bytes, [](const Block&) { return true; });
  lock.unlock();
  return block != nullptr ? hand_out(block, lane) : nullptr;
}

/// Returns with the lock held only on failure.
std::shared_ptr<Storage> MemoryPool::from_driver(std::size_t bytes, const Lane* lane,
                                                 std::unique_lock<std::mutex>& lock) {
  const auto give_back = [this](void* data) { backend_.deallocate(data); };
  std::unique_ptr<void, decltype(give_back)> data(nullptr, give_back);
  reserved_ += bytes;
  lock.unlock();
  try {
    data.reset(backend_.allocate(bytes));
  } catch (...) {
    lock.lock();
    reserved_ -= bytes;
    throw;
  }
  lock.lock();
  reserved_ -= bytes;
  if (data == nullptr) return nullptr;

  auto block = std::make_unique<Block>();
  Bin& bin = bins_[bytes];
  if (bin.cached.capacity() == bin.count) bin.cached.reserve(2 * bin.count + 1);
  ++bin.count;
  block->bin = &bin;
  block->bytes = bytes;
  block->data = data.release();
  count_in_use(bytes);
  lock.unlock();
  return hand_out(block.release(), lane);
}

std::shared_ptr<Storage> MemoryPool::hand_out(Block* block, const Lane* lane) {
  block->taker = lane;
  return {block, [this](Block* dropped) { take_back(dropped); }};
}

void MemoryPool::take_back(Block* block) noexcept {
  const std::scoped_lock lock(mutex_);
  block->dropped_at = ++drops_;
  block->bin->cached.push_back(block);
  cached_ += block->bytes;
  in_use_.store(bytes_in_use() - block->bytes, std::memory_order_relaxed);
}

std::shared_ptr<Storage> MemoryPool::allocate(std::size_t bytes) {
  if (auto storage = try_allocate(bytes)) return storage;
  const std::scoped_lock shrinking(shrinking_);
  std::unique_lock lock(mutex_);
  const std::size_t needed = bytes_in_use() + rounded(bytes);
  const std::size_t room = limit() - std::min(limit(), needed);
  // Freeing may wait for the device, so free enough that it stays rare.
  const std::size_t bytes_to_keep = std::min(room, cache_bound() / 2);
  lock.unlock();
  shrink_cache(bytes_to_keep);
  if (auto storage = try_allocate(bytes)) return storage;
  // Other threads may fill the cache again as fast as it is emptied.
  do {
    shrink_cache(0);
    if (auto storage = try_allocate(bytes)) return storage;
  } while (usage().cached > 0);
  throw_out_of_memory(bytes);
}

void MemoryPool::throw_out_of_memory(std::size_t bytes) const {
  const auto shown = [](std::size_t size) {
    return size < 1024 ? graph::byte_size(size)
                       : graph::text(graph::byte_size(size), " (", size, " bytes)");
  };
  const bool is_limited = bytes_in_use() + rounded(bytes) > graph::memory_limit();
  throw OutOfMemory(graph::text("out of memory on ", backend_.name(), ": asked for ", shown(bytes),
                                " with ", shown(bytes_in_use()), " in use; ",
                                is_limited ? "memory_limit is " : "the device has ",
                                shown(is_limited ? graph::memory_limit() : device_bytes_)));
}

std::vector<MemoryPool::Block*> MemoryPool::take_oldest(std::size_t bytes_to_keep) {
  std::vector<Block*> blocks;
  for (const auto& [size, bin] : bins_) {
    blocks.insert(blocks.end(), bin.cached.begin(), bin.cached.end());
  }
  std::sort(blocks.begin(), blocks.end(),
            [](const Block* a, const Block* b) { return a->dropped_at < b->dropped_at; });
  std::size_t taken = 0;
  for (; cached_ > bytes_to_keep; ++taken) {
    cached_ -= blocks[taken]->bytes;
    --blocks[taken]->bin->count;
    blocks[taken]->bin = nullptr;
  }
  blocks.resize(taken);
  for (auto& [size, bin] : bins_) {
    std::erase_if(bin.cached, [](const Block* block) { return block->bin == nullptr; });
  }
  std::erase_if(bins_, [](const auto& entry) { return entry.second.count == 0; });
  return blocks;
}

void MemoryPool::shrink_cache(std::size_t bytes_to_keep) {
  std::unique_lock lock(mutex_);
  const std::vector<Block*> blocks = take_oldest(bytes_to_keep);
  lock.unlock();
  for (Block* taken : blocks) {
    const std::unique_ptr<Block> block(taken);
    try {
      streams_.wait_until_idle(*block);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // A failed device runs nothing more, and the user's next wait reports it. If the wait was
      // refused because the device's own stream is being captured, the driver waits as it frees.
    }
    backend_.deallocate(block->data);
  }
}

void MemoryPool::trim() {
  const std::scoped_lock shrinking(shrinking_);
  shrink_cache(0);
  const std::scoped_lock lock(mutex_);
  high_water_ = bytes_in_use();
}

MemoryPool::Usage MemoryPool::usage() {
  const std::scoped_lock lock(mutex_);
  return {bytes_in_use(), peak_, cached_};
}

void MemoryPool::reset_peak() {
  const std::scoped_lock lock(mutex_);
  peak_ = bytes_in_use();
}

std::shared_ptr<Storage> MemoryPool::borrow(const void* data, std::size_t bytes,
                                            std::function<void()> release) {
  std::unique_lock lock(mutex_);
  const auto loan = loans_.emplace(loans_.end());
  lock.unlock();
  loan->data = const_cast<void*>(data);
  loan->bytes = bytes;
  loan->borrowed = true;
  loan->release = std::move(release);
  return {&*loan, [this, loan](Loan*) {
            const std::scoped_lock dropping(mutex_);
            if (!loan->release) {
              loans_.erase(loan);
              return;
            }
            returns_.splice(returns_.end(), loans_, loan);
            has_returns_.store(true, std::memory_order_relaxed);
          }};
}

void MemoryPool::return_loans() {
  // What a `release` did with Lazuli would be traced as part of the body.
  if (graph::is_in_body()) return;
  std::unique_lock lock(mutex_);
  for (const Loan& loan : returns_) streams_.watch(loan);
  streams_.poll();
  // One at a time, because a `release` may throw, or use the library.
  while (true) {
    const auto idle = std::find_if(returns_.begin(), returns_.end(),
                                   [this](const Loan& loan) { return streams_.is_idle(loan); });
    if (idle == returns_.end()) return;
    std::function<void()> release = std::move(idle->release);
    returns_.erase(idle);
    has_returns_.store(!returns_.empty(), std::memory_order_relaxed);
    lock.unlock();
    release();
    release = nullptr;
    lock.lock();
  }
}

}  // namespace lazuli::runtime
