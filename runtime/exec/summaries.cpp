#include "runtime/exec/summaries.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "graph/base/log.hpp"
#include "graph/base/text.hpp"
#include "graph/lazy/watch_list.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/evaluate.hpp"

namespace lazuli::runtime {
namespace {

using graph::Node;

/// An evaluation must free this many times the memory that it takes.
constexpr std::size_t least_gain = 4;

// What this thread's summaries have pinned since it last looked.
constinit thread_local std::uint64_t latest_leaf = 0;
constinit thread_local std::size_t fresh_bytes = 0;

bool shrinks(const Node& node) {
  const auto inputs = std::span(node.inputs).first(node.operation.arity);
  const std::size_t bytes = byte_count(node.operation);
  return bytes <= node.pinned_bytes / least_gain &&
         std::any_of(inputs.begin(), inputs.end(), [bytes](const Node* input) {
           return bytes <= byte_count(input->operation) / least_gain;
         });
}

/// The watched nodes of a device, held for a scope.
struct Watched {
  Watched(Context& context, Device device) {
    const std::scoped_lock lock(context.evaluation);
    nodes = graph::visit_watched(device);
  }
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  ~Watched() { std::for_each(nodes.begin(), nodes.end(), graph::release); }

  std::vector<Node*> nodes;
};

void evaluate_if_worthwhile(Context& context, std::span<Node* const> group) {
  std::size_t freed = 0;
  {
    const std::scoped_lock lock(context.evaluation);
    context.tape.record(group, graph::Occasion::forced);
    freed = context.tape.orphaned_bytes();
  }
  std::size_t taken = 0;
  for (const Node* node : group) taken += byte_count(node->operation);
  if (freed <= std::max(least_gain * taken, least_pinned_limit)) return;
  if (graph::is_logging()) {
    graph::log("forced",
               graph::text("evaluating ", graph::byte_size(taken), " of results, which keep ",
                           graph::byte_size(freed), " alive"));
  }
  evaluate({.roots = group, .occasion = graph::Occasion::forced});
}

/// Summaries of the same memory go together: none of them frees it alone, and they share a pass.
void sweep(Device device) {
  Context& context = context_of(device);
  Watched watched(context, device);
  std::vector<Node*>& nodes = watched.nodes;
  const auto by_leaf = [](const Node* a, const Node* b) { return a->newest_leaf < b->newest_leaf; };
  std::stable_sort(nodes.begin(), nodes.end(), by_leaf);
  for (auto first = nodes.begin(); first != nodes.end();) {
    const auto last = std::upper_bound(first, nodes.end(), *first, by_leaf);
    evaluate_if_worthwhile(context, {&*first, static_cast<std::size_t>(last - first)});
    first = last;
  }
}

}  // namespace

void watch_summary(Node& node) {
  if (!shrinks(node)) return;
  if (node.newest_leaf > latest_leaf) {
    latest_leaf = node.newest_leaf;
    fresh_bytes += node.pinned_bytes;
  }
  if (fresh_bytes > pinned_limit()) {
    fresh_bytes = 0;
    sweep(node.device);
  }
  graph::watch(node);
}

}  // namespace lazuli::runtime
