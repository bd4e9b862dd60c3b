// Stable sorts along one axis, of integers, float32 or float64. NaN is the greatest value, and the
// two zeros are equal. A result that is shorter than its input is the start of the sorted row.
#pragma once

#include "graph/kinds/kind.hpp"
#include "lazuli/array.hpp"

namespace lazuli::graph {

enum class SortOp : std::uint8_t { values, positions };
inline std::string_view name_of(SortOp op) { return op == SortOp::values ? "sort" : "argsort"; }

/// The bytes of the keys that a sorting network compares. A key holds an element's position too, if
/// that is wanted.
inline int network_key_bytes(SortOp op, DType elements) {
  return (itemsize(elements) == 8 ? 8 : 4) * (op == SortOp::positions ? 2 : 1);
}

namespace kind {

/// After routing, it is a phase of a GPU kernel.
struct Sort {
  SortOp op;
  int axis;
  bool is_descending;

  static constexpr Traits traits{"sort", Fusion::phase, Reuse::costly};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return false; }
  static Cost cost() { return {tuning::transform_cost, tuning::transform_weight}; }
  Phase phase() const { return {Phase::Row::whole, axis_bit(axis)}; }
  TermId route(Router& router) const;

  /// The first `count` results for `x`, as routed terms. Other routes sort through this.
  Array routed(Router& router, const Array& x, std::int64_t count) const;
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
};

/// The same along the last axis of stored rows, by the kernels of codegen/sort. Only the CPU's
/// give a result that is shorter than the row, of up to `tuning::most_cpu_selected` elements.
struct RadixSort {
  SortOp op;
  bool is_descending;

  static constexpr Traits traits{"radix_sort", Fusion::hand_written, Reuse::costly};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return false; }
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace kind
}  // namespace lazuli::graph
