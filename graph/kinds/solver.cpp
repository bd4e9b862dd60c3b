#include "graph/kinds/solver.hpp"

#include <algorithm>

#include "graph/base/dtypes.hpp"
#include "graph/plan/operands.hpp"

namespace lazuli::graph::kind {

std::array<ResultType, 4> Solver::results() const {
  const auto [op, dtype, batch, rows, columns] = problem;
  const std::int64_t k = std::min(rows, columns);
  Shape second{batch, 0, 0};
  if (problem.is_svd()) second = {batch, k, k};
  if (op == SolverOp::qr) second = {batch, columns, rows};
  const bool gives_values = problem.is_svd() || problem.is_eigh() || op == SolverOp::lu;
  return {{{dtype, {batch, op == SolverOp::qr ? k : columns, rows}},
           {dtype, second},
           {op == SolverOp::lu ? int32 : real_type(dtype), {batch, gives_values ? k : 0, 1}},
           {int32, {batch, 1, 1}}}};
}

LibraryCall Solver::call(Operands& operands) const {
  operands.read_densely();
  return problem;
}

}  // namespace lazuli::graph::kind
