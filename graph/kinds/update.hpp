// `base` with part of it replaced by `value`: `x.at(...) = y`, and the pieces of `concatenate`.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

/// Element `i` of the value lies at `start + step * i` in the base.
struct Region {
  PerAxis steps;
  /// The axes with a start in `Values`. The value covers the others.
  AxisMask started;

  /// Where element `site.at` of the value lies in the base.
  Position position_in_base(const ReadSite& site) const;
};

/// Computed where it is read, as a choice between the value and the base.
struct Update {
  Region region;

  static constexpr Traits traits{"update", Fusion::pointwise, Reuse::cheap};
  static std::string name() { return "update"; }
  static bool has_values() { return true; }
  static Cost cost() { return {0, tuning::index_weight}; }
  /// Outside the region it reads the nearest element of the value, and discards it.
  std::vector<Position> reads(const ReadSite& site) const;
  static constexpr auto follow_axis = broadcast_axis;
  TermId route(Router& router) const;
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
};

/// An update that writes the value into its base's memory, and touches nothing else.
struct Patch {
  Region region;

  static constexpr Traits traits{"patch", Fusion::combining_store, Reuse::cheap};
  static constexpr bool updates_base = true;
  static std::string name() { return "update"; }
  static bool has_values() { return true; }
  static TermId route(Router& router) { return keep(router); }
};

/// Unset elements, as the base of updates that will replace them all.
struct Blank {
  static constexpr Traits traits{"blank", Fusion::memory, Reuse::never};
  static std::string name() { return ""; }
  static bool has_values() { return false; }
  static Cost cost() { return {0, 1}; }
  static TermId route(Router& router) { return keep(router); }
  static std::optional<Array> piece(const Cut& cut);
};

}  // namespace lazuli::graph::kind
