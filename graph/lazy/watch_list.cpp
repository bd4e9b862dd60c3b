#include "graph/lazy/watch_list.hpp"

#include <map>
#include <mutex>

namespace lazuli::graph {
namespace {

struct WatchList {
  struct Entry {
    Node* node;
    int visits = 0;
  };

  std::mutex mutex;
  std::map<std::uint64_t, Entry> entries;  // by ticket
  std::uint64_t tickets = 0;
};

WatchList& watch_list() {
  static auto* const list = new WatchList;
  return *list;
}

/// Fails for a node that another thread has begun to free.
bool try_retain(Node& node) {
  std::int32_t count = node.references.load(std::memory_order_relaxed);
  while (count > 0 && !node.references.compare_exchange_weak(count, count + 1)) {
  }
  return count > 0;
}

}  // namespace

void watch(Node& node) {
  WatchList& list = watch_list();
  const std::scoped_lock lock(list.mutex);
  node.watch_ticket = ++list.tickets;
  list.entries.emplace_hint(list.entries.end(), node.watch_ticket, WatchList::Entry{&node});
}

void unwatch(Node& node) noexcept {
  WatchList& list = watch_list();
  const std::scoped_lock lock(list.mutex);
  list.entries.erase(node.watch_ticket);
}

std::vector<Node*> visit_watched(Device device) {
  WatchList& list = watch_list();
  const std::scoped_lock lock(list.mutex);
  std::vector<Node*> nodes;
  nodes.reserve(list.entries.size());
  for (auto next = list.entries.begin(); next != list.entries.end();) {
    const auto current = next++;
    auto& [node, visits] = current->second;
    if (node->device != device) continue;
    const bool is_wanted = !node->is_evaluated() && try_retain(*node);
    if (is_wanted) nodes.push_back(node);
    if (!is_wanted || ++visits == tuning::most_watch_visits) list.entries.erase(current);
  }
  return nodes;
}

}  // namespace lazuli::graph
