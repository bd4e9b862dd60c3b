#include "graph/lazy/watch_list.hpp"

#include <map>
#include <mutex>
#include <thread>

namespace lazuli::graph {
namespace {

struct WatchList {
  struct Entry {
    Node* node;
    std::thread::id maker;
  };

  std::mutex mutex;
  // By ticket.
  std::map<std::uint64_t, Entry> entries;
  std::map<std::uint64_t, int> visits_to_small_results;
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

void watch(Node& node, bool is_small_result) {
  WatchList& list = watch_list();
  const std::scoped_lock lock(list.mutex);
  node.watch_ticket = ++list.tickets;
  list.entries.emplace_hint(list.entries.end(), node.watch_ticket,
                            WatchList::Entry{&node, std::this_thread::get_id()});
  if (is_small_result) list.visits_to_small_results.emplace(node.watch_ticket, 0);
}

void unwatch(Node& node) noexcept {
  WatchList& list = watch_list();
  const std::scoped_lock lock(list.mutex);
  list.entries.erase(node.watch_ticket);
  list.visits_to_small_results.erase(node.watch_ticket);
}

std::vector<Array> visit_small_results(Device device) {
  WatchList& list = watch_list();
  std::vector<Array> nodes;  // released after the lock
  const std::scoped_lock lock(list.mutex);
  std::map<std::uint64_t, int>& results = list.visits_to_small_results;
  nodes.reserve(results.size());
  for (auto next = results.begin(); next != results.end();) {
    const auto current = next++;
    Node& node = *list.entries.at(current->first).node;
    if (node.device != device) continue;
    const bool is_wanted = !node.is_evaluated() && try_retain(node);
    if (is_wanted) nodes.push_back(detail::Access::own(&node));
    if (!is_wanted || ++current->second == tuning::most_watch_visits) results.erase(current);
  }
  return nodes;
}

std::vector<Array> watched_since(Device device, std::uint64_t made_at) {
  WatchList& list = watch_list();
  std::vector<Array> nodes;
  const std::scoped_lock lock(list.mutex);
  nodes.reserve(list.entries.size());
  for (auto entry = list.entries.rbegin(); entry != list.entries.rend(); ++entry) {
    const auto [node, maker] = entry->second;
    if (maker != std::this_thread::get_id()) continue;
    if (node->made_at < made_at) break;
    if (node->device == device && !node->is_evaluated() && try_retain(*node))
      nodes.push_back(detail::Access::own(node));
  }
  return {std::make_move_iterator(nodes.rbegin()), std::make_move_iterator(nodes.rend())};
}

}  // namespace lazuli::graph
