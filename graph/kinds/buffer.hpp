// An array that has been evaluated already: row-major memory, and an input of the plan.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

struct Buffer {
  static constexpr Traits traits{"buffer", Fusion::memory, Reuse::never};
  static std::string name() { return "array"; }
  static bool has_values() { return false; }
  static Cost cost() { return {0, tuning::access_weight}; }
  static TermId route(Router& router);
};

}  // namespace lazuli::graph::kind
