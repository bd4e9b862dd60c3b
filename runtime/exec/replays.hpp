// Graphs of the work that comes round with the very same arguments. The pool hands out the latest
// block first, so a steady loop sees only a few sets of addresses.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/exec/bindings.hpp"

namespace lazuli::runtime {

/// What it takes to put some work into a graph of launches, from least to most.
enum class Recording : std::uint8_t { of_launches, of_stream, impossible };

class Replays {
 public:
  /// Does what `enqueue` does. `key` holds all that this depends on.
  void run(Backend& backend, std::span<const std::uint64_t> key, Recording recording,
           const Queue& queue, const std::function<void(const Queue&)>& enqueue);

 private:
  struct Entry {
    std::vector<std::uint64_t> key;
    std::int64_t runs = 0;
    bool is_tried = false;
    LaunchGraph graph;
    std::unique_ptr<Counters> counts;  ///< of one replay
  };

  Entry& find(std::span<const std::uint64_t> key);

  std::vector<Entry> entries_;  // latest first
  /// The runs before a graph is made. It doubles whenever one is dropped that has not paid.
  std::int64_t patience_ = 2;
};

}  // namespace lazuli::runtime
