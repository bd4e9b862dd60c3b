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

/// In the type that a library takes.
Array for_library(const Array& x) { return cast(x, library_type(type_of(x))); }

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

/// One for each column.
Array values_alone(SolverOp op, const Array& x) {
  if (x.size() == 0) return squeeze(empty_result(x, real_type(type_of(x)), 1, x.shape(-1)), -2);
  const Finite a = normalised(x);
  const Factors factors = factorised(op, a);
  return squeeze(factors.or_nan(factors.values() * a.scale), -2);
}

/// `inv` or `cholesky`.
Array of_each_square(SolveOp op, const Array& x) {
  check_square(name_of(op), shape_of(x));
  const Array matrices = for_library(x);
  return make_node(kind::Solve{op}, type_of(matrices), shape_of(x), device_of(x), {&matrices});
}

/// Checks the right-hand sides, and gives `method` both operands as matrices of one library type.
template <class Method>
Array for_sides(std::string_view name, const Array& a, const Array& b, Method method) {
  check_same_device(name, a, b);
  check_min_rank(name, shape_of(b), 1);
  const bool is_vector = rank_of(b) == 1;
  const Array sides = is_vector ? expand_dims(b, 1) : b;
  if (sides.shape(-2) != a.shape(-2)) {
    refuse(name, "cannot solve ", shape_of(a), " for ", shape_of(b), ": the row counts ",
           a.shape(-2), " and ", sides.shape(-2), " differ");
  }
  check_matrices(name, shape_of(sides));
  const Shape batch = broadcast_shapes(name, batch_of(shape_of(a)), batch_of(shape_of(sides)));
  const Shape shape = with_matrix(batch, a.shape(-1), sides.shape(-1));
  check_shape(name, shape);
  if (element_count(shape) != 0) check_shape(name, with_matrix(batch, a.shape(-2), a.shape(-1)));
  const DType dtype = promote(library_type(type_of(a)), library_type(type_of(b)));
  const Array x = method(cast(a, dtype), cast(sides, dtype));
  return is_vector ? squeeze(x, -1) : x;
}

Array solved(SolveOp op, const Array& a, const Array& b) {
  const Shape batch = broadcast_shapes("solve", batch_of(shape_of(a)), batch_of(shape_of(b)));
  return make_node(kind::Solve{op}, type_of(a), with_matrix(batch, b.shape(-2), b.shape(-1)),
                   device_of(a), {&a, &b});
}

double epsilon_of(DType dtype) {
  return real_type(dtype) == float32 ? std::numeric_limits<float>::epsilon()
                                     : std::numeric_limits<double>::epsilon();
}

/// Each column is first brought near 1 by a power of two. Otherwise a small one would be lost in
/// the rounding of a large one, and be taken for a lack of rank.
Array least_squares(const Array& a, const Array& b) {
  const auto m = static_cast<double>(a.shape(-2)), n = static_cast<double>(a.shape(-1));
  // NumPy's `max(m, n)` epsilons would be an eighth of the largest, for a million rows of float32.
  const double rtol = (std::min(m, n) + 2 * std::sqrt(std::max(m, n))) * epsilon_of(type_of(a));
  if (m < n || a.size() == 0) return matmul(pinv(a, rtol), b);

  const Array largest = max(abs(a), -2, {.keepdims = true});
  const int reach = type_of(largest) == float32 ? 126 : 1022;
  const Array units = where(largest > 0, exp2(-clip(floor(log2(largest)), -reach, reach)), 1);
  const Svd f = tall_svd(scaled(a, units));
  const Array is_lost = f.s <= f.s(ellipsis, Slice{0, 1}) * rtol, v = adjoint(f.vh);
  const Array weights = transposed(where(is_lost, 0, 1 / f.s));
  const Array x = scaled(matmul(v, scaled(matmul(adjoint(f.u), b), weights)), transposed(units));
  // Of all solutions, that one is the shortest in the scaled units. The shortest in the user's has
  // no part in the null space.
  const Array null = scaled(where(is_lost & (abs(v) > rtol), v, 0), transposed(units));
  return x - matmul(null, matmul(pinv(null), x));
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

Array svdvals(const Array& x) {
  check_matrices("svdvals", shape_of(x));
  const Array tall = x.shape(-2) >= x.shape(-1) ? x : transposed(x);
  return values_alone(SolverOp::singular_values, for_library(tall));
}

Array eigvalsh(const Array& x) {
  check_square("eigvalsh", shape_of(x));
  return values_alone(SolverOp::eigenvalues, hermitian_part(for_library(x)));
}

Array matrix_norm(const Array& x, MatrixNormOptions options) {
  check_min_rank("matrix_norm", shape_of(x), 2);
  if (options.nuclear && options.ord) refuse("matrix_norm", "the nuclear norm takes no ord");
  if (!options.nuclear && !options.ord)
    return vector_norm(x, {-2, -1}, {.keepdims = options.keepdims});
  const double ord = options.ord.value_or(2), size = std::abs(ord);
  if (size != 1 && size != 2 && !std::isinf(size))
    refuse("matrix_norm", "ord must be 1, 2 or infinity, of either sign, not ", ord);
  const Array parts = size == 2 ? svdvals(x) : vector_norm(x, size == 1 ? -2 : -1, {.ord = 1});
  if (ord < 0 && parts.shape(-1) == 0)
    refuse("matrix_norm", "ord = ", ord, " is not defined for shape ", shape_of(x));
  const Array norm = vector_norm(parts, -1, {.ord = options.nuclear ? 1 : ord * HUGE_VAL});
  return options.keepdims ? norm(ellipsis, newaxis, newaxis) : norm;
}

Array pinv(const Array& x, std::optional<double> rtol) {
  check_matrices("pinv", shape_of(x));
  if (rtol && !(*rtol >= 0)) refuse("pinv", "rtol must be at least 0, but is ", *rtol);
  const Array matrices = for_library(x);
  if (x.size() == 0) return transposed(matrices);
  const Svd f = any_svd(matrices);
  const auto longer = static_cast<double>(std::max(x.shape(-2), x.shape(-1)));
  const Array cutoff =
      f.s(ellipsis, Slice{0, 1}) * rtol.value_or(longer * epsilon_of(type_of(f.s)));
  return matmul(scaled(adjoint(f.vh), where(f.s > cutoff, 1 / f.s, 0)), adjoint(f.u));
}

Array solve(const Array& a, const Array& b) {
  check_square("solve", shape_of(a));
  return for_sides("solve", a, b, [](const Array& left, const Array& right) {
    return solved(SolveOp::solve, left, right);
  });
}

Array solve_triangular(const Array& a, const Array& b, TriangularOptions options) {
  check_square("solve_triangular", shape_of(a));
  return for_sides("solve_triangular", a, b, [&](const Array& left, const Array& right) {
    // Read backwards, a lower triangle is an upper one.
    const auto turned = [&](const Array& x, const Axes& axes) {
      return options.lower ? flip(x, axes) : x;
    };
    const Array upper = triu(turned(left, {-2, -1})), index = iota(a.shape(-1), device_of(a));
    const Array matrices =
        options.unit_diagonal ? where(expand_dims(index, 1) == index, 1, upper) : upper;
    return turned(solved(SolveOp::triangular, matrices, turned(right, -2)), -2);
  });
}

Array lstsq(const Array& a, const Array& b) {
  check_matrices("lstsq", shape_of(a));
  return for_sides("lstsq", a, b, least_squares);
}

Array inv(const Array& x) { return of_each_square(SolveOp::inv, x); }

Array cholesky(const Array& x) { return of_each_square(SolveOp::cholesky, x); }

}  // namespace lazuli
