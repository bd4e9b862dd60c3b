#include "graph/kinds/solver.hpp"

#include <algorithm>

#include "graph/base/dtypes.hpp"
#include "graph/gradient/pullback.hpp"
#include "graph/ops/linalg/factors.hpp"
#include "graph/plan/operands.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/linalg.hpp"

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

// The library's matrices are column-major, and so the transposes of those in the formulas.
void Solver::pull_back(const Pullback& at) const {
  const Shape& shape = shape_of(at.inputs[0]);
  const Array a = transposed(reshaped(at.inputs[0], {problem.batch, shape[-2], shape[-1]}));
  const Array of_values = transposed(at.cotangents[2].value_or(zeros_like(at.results[2])));
  const auto give = [&](const Array& part) { at.add(0, reshaped(transposed(part), shape)); };
  if (problem.op == SolverOp::singular_values) {
    const Svd factors = svd(a);
    return give(matmul(factors.u * of_values, factors.vh));
  }
  if (!problem.is_eigh()) refuse_gradient(name());
  const Array vectors = problem.op == SolverOp::eigh ? transposed(at.results[0]) : eigh(a).vectors;
  Array left = vectors * of_values;
  if (const std::optional<Array>& of_vectors = at.cotangents[0]) {
    const Array gaps = transposed(at.results[2]) - at.results[2];
    const Array turns = matmul(adjoint(vectors), transposed(*of_vectors));
    rebind(left, left + matmul(vectors, chained(turns, where(gaps == 0, 0, 1 / gaps))));
  }
  give(of_lower_triangle(matmul(left, adjoint(vectors))));
}

}  // namespace lazuli::graph::kind
