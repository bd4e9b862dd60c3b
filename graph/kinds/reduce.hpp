// Reductions.
#pragma once

#include "graph/ir/combiner.hpp"
#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

/// Combines the elements along `axes`, which stay in the result with extent 1.
struct Reduce {
  Combiner combiner;
  AxisMask axes;

  static constexpr Traits traits{"reduce", Fusion::phase, Reuse::kept};
  std::string name() const { return std::string(info(combiner).name); }
  static bool has_values() { return false; }
  static Cost cost() { return {0, tuning::phase_weight}; }
  Phase phase() const { return {Phase::Row::reduced, axes}; }
  TermId route(Router& router) const;
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
};

/// The first half of a reduction across rows. It combines each `group` rows while they are still in
/// registers: `(kept, rows, length)` gives `(kept, ceil(rows / group), length)`. The input may
/// spell `kept` and `rows` with several axes each.
struct Fold {
  Combiner combiner;
  std::int64_t rows, group;

  static constexpr Traits traits{"fold", Fusion::combining_store, Reuse::costly};
  static constexpr bool updates_base = false;
  std::string name() const { return "partial " + std::string(info(combiner).name); }
  static bool has_values() { return false; }
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace lazuli::graph::kind
