// Nodes that are remembered without being kept alive: one leaves the list when it is freed. A node
// knows its inputs and not its readers, so this is how the lazy policy finds what else a loop has
// made.
#pragma once

#include <vector>

#include "graph/lazy/node.hpp"

namespace lazuli::graph {

/// Adds a node that no other thread can see yet.
void watch(Node& node, bool is_small_result);
/// For `release`, before it frees a node that was watched.
void unwatch(Node& node) noexcept;

// These give unevaluated nodes of a device, oldest first. They need its evaluation lock, because an
// evaluation may overwrite the inputs of a node that it found no holder for.

/// A small result is given only a few times, so that many long-lived ones cost linear time.
std::vector<Array> visit_small_results(Device device);
/// Those that this thread has made, from a `Node::made_at` on.
std::vector<Array> watched_since(Device device, std::uint64_t made_at);

}  // namespace lazuli::graph
