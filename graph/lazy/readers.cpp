#include "graph/lazy/readers.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/lazy/watch_list.hpp"

namespace lazuli::graph {
namespace {

/// What a node that is not on a tape keeps alive there.
struct Hold {
  std::int32_t first = INT32_MAX, last = -1;  ///< positions
  std::size_t largest_bytes = 0;
  std::size_t bytes = 0;  ///< at least, since parts that may overlap are not added up
  std::int32_t readers = 0;

  void include(const Hold& other) {
    const bool is_apart = other.first > last || other.last < first;
    bytes = is_apart ? bytes + other.bytes : std::max(bytes, other.bytes);
    first = std::min(first, other.first);
    last = std::max(last, other.last);
    largest_bytes = std::max(largest_bytes, other.largest_bytes);
  }
};

class HoldFinder {
 public:
  explicit HoldFinder(const Tape& tape) : tape_(tape) {}

  /// Nodes come oldest first, so this goes down only through the few that are not watched.
  void add(const Node* node, int levels = tuning::least_loop_depth) {
    if (levels == 0 || node->is_evaluated() || tape_.has(*node) || holds.contains(node)) return;
    Hold hold;
    for (const Node* input : node->inputs) {
      add(input, levels - 1);
      if (const auto found = holds.find(input); found != holds.end()) {
        ++found->second.readers;
        hold.include(found->second);
      } else if (tape_.has(*input) && !input->is_evaluated()) {
        const std::size_t bytes = byte_count(input->operation);
        hold.include({input->position, input->position, bytes, bytes});
      }
    }
    holds.emplace(node, hold);
  }

  std::unordered_map<const Node*, Hold> holds;

 private:
  const Tape& tape_;
};

}  // namespace

std::vector<Array> held_readers(const Tape& tape) {
  std::uint64_t since = UINT64_MAX;
  for (const Tape::Entry& entry : tape.entries()) {
    const Node& node = *entry.node;
    // Lazy work from before a loop, such as a view of its weights, is on the tape of every cut.
    // A loop's first turns are as shallow, but are about to be stored, so their readers count.
    const bool is_set_up =
        node.computed && node.depth < tuning::least_loop_depth && entry.marks == 0;
    if (!node.inputs.empty() && !is_set_up) since = std::min(since, node.made_at);
  }
  const std::vector<Array> watched = watched_since(tape.entries()[0].node->device, since);
  HoldFinder finder(tape);
  for (const Array& x : watched) finder.add(node_of(x));

  std::vector<Array> readers;
  for (const Array& x : watched) {
    const Node* node = node_of(x);
    if (tape.has(*node)) continue;
    const Hold& hold = finder.holds.at(node);
    const std::size_t bytes = byte_count(node->operation);
    const bool is_small = bytes * tuning::least_memory_gain <= hold.largest_bytes;
    // One reference is in `watched`.
    const bool is_held = node->references.load(std::memory_order_acquire) > hold.readers + 1;
    const auto is_larger = [bytes](const Node* input) {
      return byte_count(input->operation) > bytes;
    };
    if ((is_small && std::ranges::any_of(node->inputs, is_larger)) ||
        (is_held && (hold.first < hold.last || node->depth >= tuning::least_loop_depth) &&
         bytes <= 2 * hold.bytes))
      readers.push_back(x);
  }
  return readers;
}

}  // namespace lazuli::graph
