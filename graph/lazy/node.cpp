#include "graph/lazy/node.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/lazy/policy.hpp"
#include "graph/lazy/watch_list.hpp"

namespace lazuli::graph {
namespace {

constinit std::atomic<std::uint64_t> fill_clock = 0;
constinit thread_local std::uint64_t latest_made = 0, evaluated_count = 0;

struct Estimate {
  std::int32_t depth = 0;
  std::size_t pinned_bytes = 0;
  std::uint64_t newest_leaf = 0;
  const Node* node = nullptr;
};

Estimate estimate_of(const Node& node) {
  if (!node.is_evaluated()) return {node.depth, node.pinned_bytes, node.newest_leaf, &node};
  return {0, node.memory ? node.memory->bytes : 0, node.filled_at, &node};
}

// Adding up the inputs would count shared memory once for each path to it, and the paths of a
// stencil multiply. So an input adds its bytes only if it surely holds memory that the deepest
// input lacks: memory that was filled later than all of the deepest's.
[[gnu::always_inline]] inline void set_estimates(Node& node) {
  const std::span<Node*> inputs = node.inputs;
  Estimate total = inputs.empty() ? Estimate{} : estimate_of(*inputs[0]);
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    Estimate branch = estimate_of(*inputs[i]);
    if (branch.depth > total.depth) std::swap(branch, total);
    if (branch.newest_leaf > total.newest_leaf) {
      total.pinned_bytes = std::min(total.pinned_bytes + branch.pinned_bytes, SIZE_MAX / 4);
      total.newest_leaf = branch.newest_leaf;
    } else {
      total.pinned_bytes = std::max(total.pinned_bytes, branch.pinned_bytes);
    }
  }
  node.set_depth(total.depth + 1, evaluated_count);
  node.pinned_bytes = total.pinned_bytes;
  node.newest_leaf = total.newest_leaf;

  // The start of a chain may be a loop's set-up, which never comes again. It also spares short
  // expressions the work.
  node.lowest_rank = UINT64_MAX;
  if (total.depth < tuning::least_loop_depth) return;
  const Node& deepest = *total.node;
  node.rank = deepest.rank.next(node.operation, deepest.is_loop_carried());
  node.set_depth(total.depth + 1, deepest.measured_at);
  if (total.depth >= tuning::least_ranked_depth)
    node.lowest_rank = std::min(deepest.lowest_rank, deepest.rank.value(deepest.is_loop_carried()));
}

/// Whether that was the last reference. Nobody but the watch list can add to a last one, so it
/// needs no atomic update.
bool drop(Node* node) {
  if (node->watch.ticket == 0 && node->references.load(std::memory_order_acquire) == 1) return true;
  return node->references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

}  // namespace

void release(Node* node) noexcept {
  if (!drop(node)) return;
  for (Node* doomed = node; doomed != nullptr;) {
    Node* current = std::exchange(doomed, doomed->next_doomed);
    for (Node* input : current->inputs) {
      if (drop(input)) input->next_doomed = std::exchange(doomed, input);
    }
    if (current->watch.ticket != 0) unwatch(*current);
    delete current;
  }
}

void estimate_growth(Node& node) { set_estimates(node); }

Array finish(Node* node, std::uint8_t flags) {
  node->operation.flags = flags;
  node->reads_file = node->operation.is<kind::File>();
  std::uint64_t latest = latest_made;
  for (const Node* input : node->inputs) {
    latest = std::max(latest, input->made_at);
    node->open_level = std::min(node->open_level, input->open_level);
    node->is_near_large |= input->is_near_large && !input->is_evaluated();
    node->reads_file |= input->reads_file && !input->is_evaluated();
  }
  node->made_at = latest_made = latest + 1;
  if (!node->inputs.empty()) node->is_near_large |= is_large(*node);
  set_estimates(*node);
  return detail::Access::adopt(node);
}

std::uint64_t evaluated_by_thread() { return evaluated_count; }

void fill(Node& node, std::shared_ptr<Memory> memory) {
  if (!node.inputs.empty()) ++evaluated_count;
  node.memory = std::move(memory);
  node.filled_at = fill_clock.fetch_add(1, std::memory_order_relaxed) + 1;
  node.evaluated.store(true, std::memory_order_release);
  node.inputs = {};
}

Node* empty_node(Device device) {
  static constinit std::array<std::atomic<Node*>, 256> nodes{};
  std::atomic<Node*>& slot = nodes.at(static_cast<std::size_t>(detail::Access::id(device)));
  Node* node = slot.load(std::memory_order_acquire);
  if (node != nullptr) return node;
  auto fresh = std::make_unique<Node>(kind::Buffer{}, float32, Shape{0}, device);
  fill(*fresh, nullptr);
  return slot.compare_exchange_strong(node, fresh.get()) ? fresh.release() : node;
}

}  // namespace lazuli::graph
