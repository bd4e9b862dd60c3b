// The limits on growth: a loop with no `eval` stays bounded in memory and in compilations.
//
// The graph is cut at values that a loop carries from one turn to the next, so that each cut falls
// at the same place in the loop's body, and the pieces between cuts share one plan.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/lazy/node.hpp"

namespace lazuli::runtime {

/// Chains are cut at about this depth.
inline constexpr std::int32_t depth_limit = 256;
/// No less memory than this is worth a cut.
inline constexpr std::size_t least_pinned_limit = 64 << 10;

/// How much memory lazy work may keep alive before some of it is evaluated.
std::size_t pinned_limit();

inline bool may_be_overgrown(const graph::Node& node) {
  return node.depth > depth_limit || (node.depth > 1 && node.pinned_bytes > least_pinned_limit);
}

/// Evaluates inputs of a node that no other thread can see yet, if they have grown too far.
void limit_growth(graph::Node& node);

}  // namespace lazuli::runtime
