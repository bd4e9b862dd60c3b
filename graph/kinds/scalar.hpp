// One number. Its bytes are in `Values`, so a new number needs no new plan or kernel.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

struct Scalar {
  static constexpr Traits traits{"scalar", Fusion::source, Reuse::cheap};
  static std::string name() { return ""; }
  static bool has_values() { return true; }
  static Cost cost() { return {0, 1}; }
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace lazuli::graph::kind
