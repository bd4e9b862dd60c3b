// A loop. Its body is part of the same graph, and starts from placeholders. So the plan's key takes
// in the body as it does any other work, and the body's scalars are arguments like any others.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

/// An argument of a traced body.
struct Placeholder {
  std::int64_t level;  ///< how many other bodies are round it

  static constexpr Traits traits{"placeholder", Fusion::decomposed, Reuse::never};
  static std::string name() { return ""; }
  static bool has_values() { return false; }
  /// Only one that has escaped from its body gets this far, so it throws.
  static TermId route(Router& router);
};

/// `Values[0]` is the number of turns, which is at least 1. With one state, its value is that
/// state's; with several, it is a block of results (see result.hpp).
///
/// As written, its inputs are the first states, their placeholders, the turn's placeholder, the
/// next states and, if it may stop, where it goes on. `outline_loops` then moves the body out, and
/// leaves the first states and what the body captures.
struct Loop {
  std::int64_t states;
  /// It gives the first `stacked` states after each turn, along a new first axis of `height`.
  std::int64_t stacked, height;
  bool is_reversed;  ///< that axis is filled from its end
  /// Once no element goes on, further turns change nothing, and may be skipped.
  bool may_stop;

  static constexpr Traits traits{"loop", Fusion::library, Reuse::kept};
  static std::string name() { return "loop"; }
  static bool has_values() { return true; }
  static LibraryCall call(Operands& operands);
  static TermId route(Router& router) { return keep(router); }
  std::optional<Array> piece(const Cut& cut) const;
};

/// Throws the `ArgumentError` for reading a value that depends on a placeholder.
[[noreturn]] void refuse_traced_value();

}  // namespace lazuli::graph::kind
