// An inclusive running total along one axis.
#pragma once

#include "graph/ir/combiner.hpp"
#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

struct Scan {
  Combiner combiner;
  int axis;

  static constexpr Traits traits{"scan", Fusion::phase, Reuse::costly};
  std::string name() const { return "cum" + std::string(info(combiner).name); }
  static bool has_values() { return false; }
  static Cost cost() { return {tuning::transform_cost, tuning::phase_weight}; }
  Phase phase() const { return {Phase::Row::in_order, axis_bit(axis)}; }
  static TermId route(Router& router) { return keep(router); }
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
};

}  // namespace lazuli::graph::kind
