// Nodes that are remembered without being kept alive: one leaves the list when it is freed.
#pragma once

#include <vector>

#include "graph/lazy/node.hpp"

namespace lazuli::graph {

/// Adds a node that no other thread can see yet.
void watch(Node& node);
/// For `release`, before it frees a node that was watched.
void unwatch(Node& node) noexcept;

/// A new reference to each unevaluated node of a device, oldest first. A node leaves the list after
/// a few visits, so that many long-lived ones cost linear time. Needs the device's evaluation lock,
/// because an evaluation may overwrite the inputs of a node that it found no holder for.
std::vector<Node*> visit_watched(Device device);

}  // namespace lazuli::graph
