// The simplest kinds from which expressions start.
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

/// An array that stays in a file, or in the host's memory, and is read a piece at a time: see
/// runtime/pieces. Its input is a byte whose `Memory` is the source, and `Values` has its corner
/// there.
struct File {
  static constexpr Traits traits{"file", Fusion::decomposed, Reuse::never};
  static std::string name() { return "file"; }
  static bool has_values() { return true; }
  static TermId route(Router& router);
  static std::optional<Array> piece(const Cut& cut);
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
  static std::optional<Array> piece(const Cut& cut);
};

}  // namespace lazuli::graph::kind
