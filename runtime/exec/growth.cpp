#include "runtime/exec/growth.hpp"

#include <algorithm>

#include "graph/base/log.hpp"
#include "graph/base/options.hpp"
#include "graph/base/text.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/evaluate.hpp"

namespace lazuli::runtime {
namespace {

using graph::Node;

/// A chain that no assignment has marked, as recursion makes, is cut at this multiple of the limit,
/// and one of any size at the next.
constexpr int unmarked_factor = 2;
constexpr int oversized_factor = 8;
/// It takes this many operations to tell a loop from one statement with large temporaries.
constexpr int unmarked_pinning_depth = 16;
constexpr std::size_t most_pinned_bytes = 256 << 20;

bool is_too_deep(const Node& node) {
  if (node.depth < depth_limit) return false;
  const std::size_t room =
      std::min(graph::memory_limit(), context_of(node.device).target.memory_bytes) / 8;
  if (byte_count(node.operation) > std::max(node.pinned_bytes, room))
    return node.depth >= oversized_factor * depth_limit;
  return node.carried.load(std::memory_order_relaxed) ||
         node.depth >= unmarked_factor * depth_limit;
}

/// Whether evaluating a node would free much more than it takes. The estimate counts memory that
/// the program holds anyway, so this looks.
bool pins_too_much(Node* node) {
  const std::size_t limit = std::max(pinned_limit(), 2 * byte_count(node->operation));
  if (node->pinned_bytes <= limit) return false;
  if (!node->carried.load(std::memory_order_relaxed) && node->depth < unmarked_pinning_depth)
    return false;
  Context& context = context_of(node->device);
  const std::scoped_lock lock(context.evaluation);
  context.tape.record({&node, 1}, graph::Occasion::forced);
  return context.tape.orphaned_bytes() > limit;
}

}  // namespace

std::size_t pinned_limit() {
  return std::clamp(graph::memory_limit() / 4, least_pinned_limit, most_pinned_bytes);
}

void limit_growth(Node& node) {
  if (node.depth <= depth_limit && node.pinned_bytes <= pinned_limit()) return;
  for (Node* input : std::span(node.inputs).first(node.operation.arity)) {
    if (input->is_evaluated()) continue;
    const bool is_deep = is_too_deep(*input);
    if (!is_deep && !pins_too_much(input)) continue;
    if (graph::is_logging()) {
      graph::log("forced",
                 graph::text(
                     "evaluating ", input->operation.dtype, " ", input->operation.shape, ", which ",
                     is_deep ? graph::text("ends a chain of ", input->depth, " operations")
                             : "keeps " + graph::byte_size(input->pinned_bytes) + " alive"));
    }
    evaluate({.roots = {&input, 1}, .occasion = graph::Occasion::forced});
    graph::estimate(node);
  }
}

}  // namespace lazuli::runtime
