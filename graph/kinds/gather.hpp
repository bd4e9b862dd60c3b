// `take_along_axis`: the first input, read along `axis` at the indices in the second.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

struct Gather {
  int axis;

  static constexpr Traits traits{"gather", Fusion::pointwise, Reuse::cheap};
  static std::string name() { return "take"; }
  static bool has_values() { return false; }
  static Cost cost() { return {0, 1}; }
  std::vector<Position> reads(const ReadSite& site) const;
  static int follow_axis(const Shape&, const Shape&, int) { return none; }
  static TermId route(Router& router) { return keep(router); }
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
};

}  // namespace lazuli::graph::kind
