// The starts of slices, rolls and updates are arguments of a plan, so that a loop over them needs
// only one. But a stencil's kernel shares loads between neighbours, and must know who they are. So
// the starts that are small go into the plan's key, where a program has several.
#pragma once

#include <cstdint>

#include "graph/lazy/node.hpp"

namespace lazuli::graph {

enum class Shift : std::uint8_t {
  other,
  small,  ///< moves a large array by a few elements, as `roll(u, 1, 0)` or `u(Slice{2, {}})` does
  edge,   ///< reads or replaces a few rows at one end, as `u.at(0) = u(1)` does
  /// Slices lazy work along an axis that holds components, as `(s + k)(all, 2)` does. See
  /// graph/passes/components.hpp.
  component,
};

inline bool has_starts(const Operation& operation) {
  return operation.is<kind::Strided>() || operation.is<kind::Extend>() ||
         operation.is<kind::Update>();
}

/// For a node that `has_starts`.
Shift shift_of(const Node& node);

}  // namespace lazuli::graph
