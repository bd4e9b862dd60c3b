#include "graph/lazy/cuts.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/lazy/watch_list.hpp"

namespace lazuli::graph {
namespace {

/// What a node that is not on a tape keeps alive there.
struct Hold {
  std::int32_t first = INT32_MAX, last = -1;  ///< positions
  std::size_t largest_bytes = 0;
  std::int32_t readers = 0;

  void include(const Hold& other) {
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
        hold.include({input->position, input->position, byte_count(input->operation)});
      }
    }
    holds.emplace(node, hold);
  }

  std::unordered_map<const Node*, Hold> holds;

 private:
  const Tape& tape_;
};

/// Whether storing it would take memory that the program never needed.
bool takes_no_memory(const Node& node) { return node.inputs.empty() || node.operation.is_view(); }

}  // namespace

std::vector<Array> held_readers(const Tape& tape) {
  std::uint64_t since = UINT64_MAX;
  for (const Tape::Entry& entry : tape.entries()) {
    if (!entry.is_leaf) since = std::min(since, entry.node->first_ticket);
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
    const auto is_larger = [bytes](const Node* input) { return byte_count(input->operation) > bytes; };
    if ((is_small && std::ranges::any_of(node->inputs, is_larger)) ||
        (is_held && hold.first < hold.last && bytes <= 2 * hold.largest_bytes))
      readers.push_back(x);
  }
  return readers;
}

// A node that is not watched is taken to have been made just before its first reader.
std::vector<int> in_written_order(const Tape& tape) {
  const std::vector<Tape::Entry>& entries = tape.entries();
  std::vector<std::uint64_t> times(entries.size(), UINT64_MAX);
  std::vector<int> order;
  for (auto id = static_cast<int>(entries.size()); id-- > 0;) {
    if (entries[id].is_leaf) continue;
    const Node& node = *entries[id].node;
    if (node.watch_ticket != 0) times[id] = std::min(times[id], node.watch_ticket);
    for (const Node* input : node.inputs)
      times[input->position] = std::min(times[input->position], times[id]);
    if (!node.is_open()) order.push_back(id);
  }
  std::ranges::sort(order, {}, [&](int id) { return std::pair(times[id], id); });
  return order;
}

Halfway halfway_state(const Tape& tape) {
  const std::vector<Tape::Entry>& entries = tape.entries();
  std::vector<int> order = in_written_order(tape);
  std::erase_if(order, [&](int id) { return takes_no_memory(*entries[id].node) || (entries[id].marks & external) != 0; });
  const auto count = static_cast<int>(order.size());
  if (count < 2) return {};

  // Views and loop bodies have no turn of their own, and pass on those of their readers.
  std::vector<int> turn(entries.size(), none), last_read(entries.size(), none);
  for (int i = 0; i < count; ++i) turn[order[i]] = i;
  std::vector<std::int64_t> growth(order.size() + 1);
  for (std::size_t id = entries.size(); id-- > 0;) {
    const Node& node = *entries[id].node;
    const int own = turn[id] != none ? turn[id] : entries[id].marks != 0 ? count : last_read[id];
    for (const Node* input : node.inputs)
      last_read[input->position] = std::max(last_read[input->position], own);
    if (turn[id] == none || last_read[id] == none) continue;
    growth[turn[id]] += static_cast<std::int64_t>(byte_count(node.operation));
    growth[last_read[id]] -= static_cast<std::int64_t>(byte_count(node.operation));
  }

  // The narrowest in the middle half, and of those the nearest to the middle.
  std::tuple<std::int64_t, int, int> best{INT64_MAX, 0, 0};
  std::int64_t bytes = 0;
  for (int last = 0; last < std::min(count - 1, count - count / 4); ++last) {
    bytes += growth[last];
    if (last + 1 >= count / 4) best = std::min(best, {bytes, std::abs(2 * (last + 1) - count), last});
  }
  const int last = std::get<2>(best);
  Halfway state{{}, static_cast<std::size_t>(std::get<0>(best))};
  for (const int id : std::span(order).first(last + 1)) {
    if (last_read[id] > last || entries[id].marks != 0) state.entries.push_back(id);
  }
  return state;
}

}  // namespace lazuli::graph
