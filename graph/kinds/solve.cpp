#include "graph/kinds/solve.hpp"

#include "graph/gradient/pullback.hpp"
#include "graph/ops/linalg/factors.hpp"
#include "graph/partition/cut.hpp"
#include "graph/passes/route.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::graph::kind {
namespace {

/// Whether one matrix serves a whole batch of right-hand sides.
bool shares_one_matrix(const Shape& matrices, const Shape& sides) {
  return element_count(batch_of(matrices)) == 1 && element_count(batch_of(sides)) > 1 &&
         element_count(sides) <= INT32_MAX;
}

/// Why it must be a library call; empty where a kernel can do it.
std::string_view obstacle_to_elimination(const Router& router) {
  const Shape& shape = router.shape();
  if (!router.target.gpu) return "the CPU leaves factorisations to the library";
  if (!router.has(may_fuse)) return "fusion is off";
  if (shape[-2] == 1) return "a matrix has one element";
  if (shape[-2] > gpu::warp) return "a matrix has more than 32 rows";
  if (shape[-2] * shape[-1] > tuning::most_eliminated_elements)
    return "the right-hand sides do not fit in registers";
  const bool is_shared = shares_one_matrix(router.routed().shape(router.input(0)), shape);
  return is_shared && shape[-2] > tuning::most_refactorised_order
             ? "one factorisation serves the whole batch"
             : "";
}

Array as_elimination(Router& router, SolveOp op) {
  constexpr std::string_view why = "eliminated in registers";
  const Shape batch = batch_of(router.shape());
  const auto as_rows = [&batch](const Shape& matrices) {
    Shape rows = batch;
    rows.push_back(matrices[-2] * matrices[-1]);
    return rows;
  };
  const auto operand = [&](int i) {
    const Array x = router.operand(i);
    return reshaped(broadcast(x, with_matrix(batch, x.shape(-2), x.shape(-1))), as_rows(x.shape()));
  };
  const Eliminate phase{op, router.shape()[-2], static_cast<int>(batch.size())};
  const Shape shape = as_rows(router.shape());
  const Array a = operand(0);
  const Array rows = op == SolveOp::solve
                         ? router.add(phase, router.dtype(), shape, {a, operand(1)}, why)
                         : router.add(phase, router.dtype(), shape, {a}, why);
  return reshaped(rows, router.shape());
}

/// Calls the library on `a`, and on `b` if there is one, which has the batch of `a`.
Factors routed_factors(Router& router, SolverOp op, const Finite& a, const Array* b,
                       std::string_view why) {
  // Added before the call, the test for NaN can join the kernel that prepares the matrices.
  router.term_of(a.is_bad);
  const Solver solver = solver_for(op, a, b);
  const auto types = solver.results();
  const std::vector<std::size_t> offsets = packed_offsets(types);
  const Array matrices = transposed(a.matrices);
  const Shape bytes{offsets.back()};
  const Array block = b != nullptr
                          ? router.add(solver, uint8, bytes, {matrices, transposed(*b)}, why)
                          : router.add(solver, uint8, bytes, {matrices}, why);
  std::vector<Array> results;
  for (std::size_t i = 0; i < types.size(); ++i)
    results.push_back(unpacked(block, offsets[i], types[i]));
  return {a, std::move(results)};
}

/// `b` has the batch of the result.
Array solved_by_library(Router& router, SolverOp op, const Array& a, const Array& b,
                        std::string_view why) {
  const Shape batch = batch_of(b.shape());
  const std::int64_t n = b.shape(-2);
  if (shares_one_matrix(a.shape(), b.shape())) {
    // All the right-hand sides go next to each other, as the columns of one system.
    const Array columns = transposed(reshaped(transposed(b), {b.size() / n, n}));
    const Array all = solved_by_library(router, op, reshaped(a, {n, n}), columns, why);
    return transposed(reshaped(transposed(all), with_matrix(batch, b.shape(-1), n)));
  }
  Finite matrices = finite(broadcast(a, with_matrix(batch, n, n)));
  if (op == SolverOp::triangular) {  // cuBLAS does not look for a zero pivot
    const Array is_singular = any(diagonals(a) == 0, -1, {.keepdims = true});
    rebind(matrices.is_bad, matrices.is_bad | expand_dims(is_singular, -1));
  }
  const Factors factors = routed_factors(router, op, matrices, &b, why);
  return factors.or_nan(factors.first());
}

Array as_solver_call(Router& router, SolveOp op, std::string_view why) {
  const Array a = router.operand(0);
  if (op == SolveOp::cholesky) {
    const Factors factors =
        routed_factors(router, SolverOp::cholesky, finite(hermitian_part(a)), nullptr, why);
    return factors.or_nan(tril(factors.first()));
  }
  const Array index = iota(a.shape(-1), a.device());
  if (op == SolveOp::pivots) {
    const Factors factors = routed_factors(router, SolverOp::lu, finite(a), nullptr, why);
    const Array pivots = expand_dims(diagonals(factors.or_nan(factors.first())), -1);
    return where(transposed(factors.values() != index + 1), -pivots, pivots);
  }
  const Array sides =
      op == SolveOp::inv ? cast(expand_dims(index, 1) == index, a.dtype()) : router.operand(1);
  const SolverOp call = op == SolveOp::triangular ? SolverOp::triangular : SolverOp::solve;
  return solved_by_library(router, call, a, broadcast(sides, router.shape()), why);
}

}  // namespace

TermId Solve::route(Router& router) const {
  const std::string_view why = obstacle_to_elimination(router);
  if (!why.empty()) return router.term_of(as_solver_call(router, op, why));
  // Pivoting leaves an upper triangle as it is, so `solve` only substitutes.
  return router.term_of(as_elimination(router, op == SolveOp::triangular ? SolveOp::solve : op));
}

void Solve::pull_back(const Pullback& at) const {
  const Array &a = at.inputs[0], &y = at.result(), &g = at.cotangent();
  if (op == SolveOp::inv) return at.add(0, -matmul(adjoint(y), matmul(g, adjoint(y))));
  // Only the pivots' product means anything, so the first may take all of its change.
  if (op == SolveOp::pivots)
    return at.add(0, chained(sliced(g * conj(y), g.ndim() - 2, 0, 1), adjoint(inv(a))));
  if (op == SolveOp::cholesky) {
    const Array upper = adjoint(y), inner = matmul(upper, g);
    const Array halved = (tril(inner) + tril(inner, -1)) / 2;
    const Array both = solve_triangular(upper, adjoint(solve_triangular(upper, adjoint(halved))));
    return at.add(0, of_lower_triangle(both));
  }
  Array of_sides = op == SolveOp::solve ? solve(adjoint(a), g)
                                        : solve_triangular(adjoint(a), g, {.lower = true});
  at.give(0, [&] { return -matmul(of_sides, adjoint(y)); });
  at.give(1, [&] { return of_sides; });
}

std::optional<Array> Solve::piece(const Cut& cut) {
  const int rank = cut.term.operation.rank();
  return cut.beside(axis_bit(rank - 1) | axis_bit(rank - 2));
}

}  // namespace lazuli::graph::kind
