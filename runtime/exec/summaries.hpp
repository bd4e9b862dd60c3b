// Bounds a loop that collects small lazy results of large arrays that it then drops, such as
// `sums.push_back(sum(array(frame)))`. No chain grows there, so nothing else would evaluate them.
#pragma once

#include "graph/lazy/node.hpp"
#include "runtime/exec/growth.hpp"

namespace lazuli::runtime {

inline bool may_be_summary(const graph::Node& node) {
  return node.pinned_bytes > least_pinned_limit && node.operation.kind != graph::Kind::map;
}

/// Watches a new node if it is much smaller than its input. Now and then, evaluates earlier ones
/// that alone keep much memory alive.
void watch_summary(graph::Node& node);

}  // namespace lazuli::runtime
