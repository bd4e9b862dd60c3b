// Factorisations by cuSOLVER or LAPACK. graph/ir/solver_layout.hpp says what each reads and gives.
#pragma once

#include "graph/kinds/result.hpp"

namespace lazuli::graph::kind {

struct Solver {
  SolverCall problem;

  static constexpr Traits traits{"solver", Fusion::library, Reuse::kept};
  std::string name() const { return std::string(name_of(problem.op)); }
  static bool has_values() { return false; }
  /// The first and second matrices, the values and the statuses. Those that it lacks are empty.
  std::array<ResultType, 4> results() const;
  LibraryCall call(Operands& operands) const;
  static TermId route(Router& router) { return keep(router); }
  void pull_back(const Pullback& at) const;
};

}  // namespace lazuli::graph::kind
