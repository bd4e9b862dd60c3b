// An elementwise op of graph/ir/op_table.hpp, on inputs that broadcast.
#pragma once

#include "graph/ir/op_table.hpp"
#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

struct Map {
  Op op;

  static constexpr Traits traits{"map", Fusion::pointwise, Reuse::cheap};
  std::string name() const { return std::string(info(op).name); }
  static bool has_values() { return false; }
  Cost cost() const { return {info(op).cost, 1}; }
  static std::vector<Position> reads(const ReadSite& site) { return broadcast_reads(site); }
  static constexpr auto follow_axis = broadcast_axis;
  static TermId route(Router& router);
  void pull_back(const Pullback& at) const;
  static constexpr auto piece = aligned_piece;
};

}  // namespace lazuli::graph::kind
