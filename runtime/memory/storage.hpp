// A block of device memory, with the work that has touched it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/lazy/node.hpp"

namespace lazuli::runtime {

/// One piece of work: its lane, and its number there. Number 0 is no work at all.
class Point {
 public:
  static constexpr int lane_bits = 16;

  Point() = default;
  Point(std::size_t lane, std::uint64_t number) : bits_(number << lane_bits | lane) {}

  std::size_t lane() const { return bits_ & ((1U << lane_bits) - 1); }
  std::uint64_t number() const { return bits_ >> lane_bits; }

 private:
  std::uint64_t bits_ = 0;
};

/// The marks belong to `Streams`, and outlast a stay in the pool.
struct Storage : graph::Memory {
  std::atomic<Point> written{};
  /// The latest read or write on the lane of `written`.
  std::atomic<Point> used{};
  /// The latest read on each other lane since the write; guarded by the mutex of `Streams`.
  std::vector<Point> read_elsewhere;
  std::atomic<bool> is_read_elsewhere{false};
};

/// Every `graph::Memory` is a `Storage`.
inline Storage& storage_of(graph::Memory& memory) { return static_cast<Storage&>(memory); }

}  // namespace lazuli::runtime
