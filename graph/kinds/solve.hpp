// `solve`, `solve_triangular`, `inv`, `cholesky` and the pivots for `det`. Small matrices are
// eliminated inside a kernel, and the rest go to the library.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph {

/// `triangular` is `solve` for matrices that are 0 below the diagonal. No elimination has it.
/// `pivots` gives a column whose product is the determinant, even of a singular matrix.
enum class SolveOp : std::uint8_t { solve, inv, cholesky, triangular, pivots };
inline std::string_view name_of(SolveOp op) {
  return std::array{"solve", "inv", "cholesky", "solve_triangular", "det"}.at(code(op));
}

namespace kind {

/// Its inputs are the square matrices and, for `solve` and `triangular`, the right-hand sides, both
/// of its own dtype. Their batches broadcast. A matrix that is not finite, or has no factors, gives
/// NaN.
struct Solve {
  SolveOp op;

  static constexpr Traits traits{"solve", Fusion::decomposed, Reuse::kept};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return false; }
  TermId route(Router& router) const;
  void pull_back(const Pullback& at) const;
  static std::optional<Array> piece(const Cut& cut);
};

/// The same as a phase. Its inputs have its own batch, and each matrix is flattened into a row.
struct Eliminate {
  SolveOp op;
  std::int64_t order;  ///< the rows of a matrix
  int axis;            ///< the last

  static constexpr Traits traits{"eliminate", Fusion::phase, Reuse::kept};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return false; }
  Cost cost() const {
    return {tuning::transform_cost, order <= tuning::most_light_order
                                        ? tuning::transform_weight
                                        : tuning::heavy_elimination_weight};
  }
  Phase phase() const { return {Phase::Row::whole, axis_bit(axis)}; }
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace kind
}  // namespace lazuli::graph
