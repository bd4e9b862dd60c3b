#include "graph/lazy/watch_list.hpp"

#include <map>
#include <mutex>
#include <thread>

namespace lazuli::graph {
namespace {

struct WatchList {
  struct SmallResult {
    Node* node;
    int visits = 0;
  };
  std::mutex mutex;
  Node* latest = nullptr;                              // the others follow from its `Node::Watch`
  std::map<std::uint64_t, SmallResult> small_results;  // by ticket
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

/// A node that has left the list is its own neighbour.
void unlink(WatchList& list, Node& node) {
  Node::Watch& own = node.watch;
  if (own.later == &node) return;
  (own.later != nullptr ? own.later->watch.earlier : list.latest) = own.earlier;
  if (own.earlier != nullptr) own.earlier->watch.later = own.later;
  own.earlier = own.later = &node;
}

}  // namespace

void watch(Node& node, bool is_small_result) {
  WatchList& list = watch_list();
  const std::scoped_lock lock(list.mutex);
  const std::uint64_t ticket = ++list.tickets;
  if (is_small_result)
    list.small_results.emplace_hint(list.small_results.end(), ticket,
                                    WatchList::SmallResult{&node});
  node.watch = {ticket, list.latest, nullptr, std::this_thread::get_id()};
  if (list.latest != nullptr) list.latest->watch.later = &node;
  list.latest = &node;
}

void unwatch(Node& node) noexcept {
  WatchList& list = watch_list();
  const std::scoped_lock lock(list.mutex);
  unlink(list, node);
  if (!node.operation.is<kind::Map>()) list.small_results.erase(node.watch.ticket);
}

std::vector<Array> visit_small_results(Device device) {
  WatchList& list = watch_list();
  std::vector<Array> nodes;  // released after the lock
  const std::scoped_lock lock(list.mutex);
  auto& results = list.small_results;
  nodes.reserve(results.size());
  for (auto next = results.begin(); next != results.end();) {
    const auto current = next++;
    Node& node = *current->second.node;
    if (node.device != device) continue;
    const bool is_wanted = !node.is_evaluated() && try_retain(node);
    if (is_wanted) nodes.push_back(detail::Access::own(&node));
    if (!is_wanted || ++current->second.visits == tuning::most_watch_visits) results.erase(current);
  }
  return nodes;
}

std::vector<Array> watched_since(Device device, std::uint64_t made_at) {
  WatchList& list = watch_list();
  std::vector<Array> nodes;
  const std::scoped_lock lock(list.mutex);
  const auto is_own = [self = std::this_thread::get_id()](const Node* node) {
    return node->watch.maker == self;
  };
  // No array may be dropped under the lock, so all the room is found first.
  std::size_t count = 0;
  for (Node* next = list.latest; next != nullptr && !(is_own(next) && next->made_at < made_at);) {
    Node& node = *std::exchange(next, next->watch.earlier);
    // A long log of results would otherwise be walked again at every cut.
    if (node.is_evaluated()) {
      unlink(list, node);
    } else {
      ++count;
    }
  }
  nodes.reserve(count);
  for (Node* node = list.latest; count-- > 0; node = node->watch.earlier) {
    if (!is_own(node)) continue;
    if (node->device == device && !node->is_evaluated() && try_retain(*node))
      nodes.push_back(detail::Access::own(node));
  }
  return {std::make_move_iterator(nodes.rbegin()), std::make_move_iterator(nodes.rend())};
}

}  // namespace lazuli::graph
