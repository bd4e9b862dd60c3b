// Plans by their tape's key, with the least recently used dropped first. Not thread-safe.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

namespace lazuli::runtime {

struct Executable;

class PlanCache {
 public:
  using Key = std::span<const std::uint64_t>;
  /// Freeing a plan may wait for the device, so the caller does it once it holds no lock.
  using Dropped = std::vector<std::shared_ptr<Executable>>;

  static constexpr std::size_t capacity = 2048;

  /// Null on a miss.
  std::shared_ptr<Executable> find(Key key);
  /// Replaces any plan with the same key. `weight` is its share of the cache's capacity.
  [[nodiscard]] Dropped insert(Key key, std::shared_ptr<Executable> plan, std::size_t weight);
  [[nodiscard]] Dropped clear();

 private:
  struct Entry {
    std::vector<std::uint64_t> key;
    std::shared_ptr<Executable> plan;
    std::size_t weight;
  };
  struct Hash {
    std::size_t operator()(Key key) const;
  };
  struct Equal {
    bool operator()(Key a, Key b) const { return std::ranges::equal(a, b); }
  };
  void erase(std::list<Entry>::iterator entry, Dropped& dropped);

  std::list<Entry> entries_;  // latest first
  std::unordered_map<Key, std::list<Entry>::iterator, Hash, Equal> by_key_;
  std::size_t weight_ = 0;
};

}  // namespace lazuli::runtime
