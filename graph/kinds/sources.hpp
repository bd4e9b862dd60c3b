// The simplest kinds with no inputs, from which expressions start.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

/// An array that has been evaluated already: row-major memory, and an input of the plan.
struct Buffer {
  static constexpr Traits traits{"buffer", Fusion::memory, Reuse::never};
  static std::string name() { return "array"; }
  static bool has_values() { return false; }
  static Cost cost() { return {0, tuning::access_weight}; }
  static TermId route(Router& router);
};

/// One number. Its bytes are in `Values`, so a new number needs no new plan or kernel.
struct Scalar {
  static constexpr Traits traits{"scalar", Fusion::source, Reuse::cheap};
  static std::string name() { return ""; }
  static bool has_values() { return true; }
  static Cost cost() { return {0, 1}; }
  static TermId route(Router& router) { return keep(router); }
};

/// 0, 1, 2, ... as int64.
struct Iota {
  static constexpr Traits traits{"iota", Fusion::source, Reuse::cheap};
  static std::string name() { return "arange"; }
  static bool has_values() { return false; }
  static Cost cost() { return {0, 1}; }
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace lazuli::graph::kind
