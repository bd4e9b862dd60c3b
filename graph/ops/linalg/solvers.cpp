// The public factorisations.
#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/ops/linalg/factors.hpp"
#include "graph/ops/scaling.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {
namespace {

using namespace graph;

void check_matrices(std::string_view name, const Shape& shape) {
  check_min_rank(name, shape, 2);
  if (shape[-2] * shape[-1] > INT32_MAX) {
    refuse(name, "the matrices of shape ", shape, " are too large: each may have ", INT32_MAX,
           " elements");
  }
}

void check_square(std::string_view name, const Shape& shape) {
  check_matrices(name, shape);
  if (shape[-2] != shape[-1]) refuse(name, "needs square matrices, but got shape ", shape);
}

/// In the type that a library takes.
Array for_library(const Array& x) { return cast(x, library_type(type_of(x))); }

Factors factorised(SolverOp op, const Finite& a) {
  const Array matrices = transposed(a.matrices);
  return {a, make_results(solver_for(op, a), {&matrices})};
}

/// Without elements, as `x` is: `rows` by `columns` for each of its matrices.
Array empty_result(const Array& x, DType dtype, std::int64_t rows, std::int64_t columns) {
  return buffer(nullptr, with_matrix(batch_of(shape_of(x)), rows, columns), dtype, device_of(x));
}

/// `s` is left as a row for each matrix.
Svd tall_svd(const Array& x) {
  const std::int64_t n = x.shape(-1);
  if (x.size() == 0) {
    return {x, empty_result(x, real_type(type_of(x)), 1, n), empty_result(x, type_of(x), n, n)};
  }
  const Finite a = normalised(x);
  const Factors factors = factorised(SolverOp::svd, a);
  return {factors.or_nan(factors.first()), factors.or_nan(factors.values() * a.scale),
          factors.or_nan(adjoint(factors.second()))};
}

Svd any_svd(const Array& x) {
  if (x.shape(-2) >= x.shape(-1)) return tall_svd(x);
  const Svd tall = tall_svd(transposed(x));
  return {transposed(tall.vh), tall.s, transposed(tall.u)};
}

/// `inv` or `cholesky`.
Array of_each_square(SolveOp op, const Array& x) {
  check_square(name_of(op), shape_of(x));
  const Array matrices = for_library(x);
  return make_node(kind::Solve{op}, type_of(matrices), shape_of(x), device_of(x), {&matrices});
}

}  // namespace

Svd svd(const Array& x) {
  check_matrices("svd", shape_of(x));
  const Svd result = any_svd(for_library(x));
  return {result.u, squeeze(result.s, -2), result.vh};
}

Qr qr(const Array& x) {
  check_matrices("qr", shape_of(x));
  const std::int64_t m = x.shape(-2);
  const std::int64_t n = x.shape(-1);
  const std::int64_t k = std::min(m, n);
  const DType dtype = library_type(type_of(x));
  if (x.size() == 0) return {empty_result(x, dtype, m, k), empty_result(x, dtype, k, n)};
  const Finite a = normalised(for_library(x));
  const Factors factors = factorised(SolverOp::qr, a);
  const Array r = triu(factors.second()(ellipsis, Slice{0, k}, Slice{}));
  return {factors.or_nan(factors.first()), factors.or_nan(scaled(r, a.scale))};
}

Eigh eigh(const Array& x) {
  check_square("eigh", shape_of(x));
  const Array matrices = for_library(x);
  const std::int64_t n = x.shape(-1);
  if (x.size() == 0) {
    return {squeeze(empty_result(x, real_type(type_of(matrices)), 1, n), -2), matrices};
  }
  const Finite a = normalised(hermitian_part(matrices));
  const Factors factors = factorised(SolverOp::eigh, a);
  return {squeeze(factors.or_nan(factors.values() * a.scale), -2), factors.or_nan(factors.first())};
}

Array pinv(const Array& x, std::optional<double> rtol) {
  check_matrices("pinv", shape_of(x));
  if (rtol && !(*rtol >= 0)) refuse("pinv", "rtol must be at least 0, but is ", *rtol);
  const Array matrices = for_library(x);
  if (x.size() == 0) return transposed(matrices);
  const Svd f = any_svd(matrices);
  const double epsilon = type_of(f.s) == float32 ? std::numeric_limits<float>::epsilon()
                                                 : std::numeric_limits<double>::epsilon();
  const auto longer = static_cast<double>(std::max(x.shape(-2), x.shape(-1)));
  const Array cutoff = f.s(ellipsis, Slice{0, 1}) * rtol.value_or(longer * epsilon);
  return matmul(scaled(adjoint(f.vh), where(f.s > cutoff, 1 / f.s, 0)), adjoint(f.u));
}

Array solve(const Array& a, const Array& b) {
  check_same_device("solve", a, b);
  check_square("solve", shape_of(a));
  check_min_rank("solve", shape_of(b), 1);
  const bool is_vector = rank_of(b) == 1;
  const Array sides = is_vector ? expand_dims(b, 1) : b;
  if (sides.shape(-2) != a.shape(-1)) {
    refuse("solve", "cannot solve ", shape_of(a), " for ", shape_of(b), ": the row counts ",
           a.shape(-1), " and ", sides.shape(-2), " differ");
  }
  check_matrices("solve", shape_of(sides));
  const DType dtype = promote(library_type(type_of(a)), library_type(type_of(b)));
  const Shape batch = broadcast_shapes("solve", batch_of(shape_of(a)), batch_of(shape_of(sides)));
  const Shape shape = with_matrix(batch, sides.shape(-2), sides.shape(-1));
  check_shape("solve", shape);
  if (element_count(shape) != 0) check_shape("solve", with_matrix(batch, shape[-2], shape[-2]));
  const Array left = cast(a, dtype), right = cast(sides, dtype);
  const Array x =
      make_node(kind::Solve{SolveOp::solve}, dtype, shape, device_of(a), {&left, &right});
  return is_vector ? squeeze(x, -1) : x;
}

Array inv(const Array& x) { return of_each_square(SolveOp::inv, x); }

Array cholesky(const Array& x) { return of_each_square(SolveOp::cholesky, x); }

}  // namespace lazuli
