// `base`, with values combined into it along one axis, at the indices that an array gives.
//
// The inputs are the base, the indices, a boolean that says which values take part, and the values.
// All have one rank. The last three broadcast against each other, and against the base's other
// axes. Indices are read as by `Gather`, so none can reach outside the base.
#pragma once

#include "graph/ir/op_table.hpp"
#include "graph/kinds/kind.hpp"

namespace lazuli::graph {

enum class ScatterOp : std::uint8_t { replace, add, multiply, min, max };
inline std::string_view name_of(ScatterOp op) {
  return std::array{"replace", "add", "multiply", "min", "max"}.at(code(op));
}

/// The op that combines two values, for all but `replace`.
inline Op op_of(ScatterOp op) {
  return std::array{Op::copy, Op::add, Op::multiply, Op::minimum, Op::maximum}.at(code(op));
}

namespace kind {

/// Of any type. Its result does not depend on the order in which threads run.
struct Scatter {
  ScatterOp op;
  int axis;

  static constexpr Traits traits{"scatter", Fusion::decomposed, Reuse::kept};
  static std::string name() { return "scatter"; }
  static bool has_values() { return false; }
  TermId route(Router& router) const;
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
};

/// One kernel that writes into the base's memory. Its last three inputs have one shape. The CPU
/// takes the values in order. A GPU takes them in any order, and can only replace, or take the sum,
/// least or greatest of integers of 32 or 64 bits.
struct ScatterStore {
  ScatterOp op;
  int axis;

  static constexpr Traits traits{"scatter_store", Fusion::combining_store, Reuse::costly};
  static constexpr bool updates_base = true;
  static std::string name() { return "scatter"; }
  static bool has_values() { return false; }
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace kind
}  // namespace lazuli::graph
