// 0, 1, 2, ... as int64.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

struct Iota {
  static constexpr Traits traits{"iota", Fusion::source, Reuse::cheap};
  static std::string name() { return "arange"; }
  static bool has_values() { return false; }
  static Cost cost() { return {0, 1}; }
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace lazuli::graph::kind
