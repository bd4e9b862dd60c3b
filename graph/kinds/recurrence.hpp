// One element of the state of `y[i] = A[i] y[i - 1] + b[i]`, from zero, along one axis.
//
// The inputs all have its own type and shape: the entries of the square matrix A, row by row, and
// then those of b. Terms that differ only in `component` share one scan within a kernel.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

struct Recurrence {
  std::int64_t order;  ///< the elements of the state
  std::int64_t component;
  int axis;

  static constexpr Traits traits{"recurrence", Fusion::phase, Reuse::costly};
  static std::string name() { return "linear_recurrence"; }
  static bool has_values() { return false; }
  static Cost cost() { return {tuning::transform_cost, tuning::phase_weight}; }
  Phase phase() const { return {Phase::Row::in_order, axis_bit(axis)}; }
  static TermId route(Router& router) { return keep(router); }
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
};

}  // namespace lazuli::graph::kind
