// Factorisations. A library sees only finite column-major matrices, which the kernel before it
// makes; the kernels after it put NaN in place of the results of any matrix that failed.
#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/ops/linalg/matrices.hpp"
#include "graph/ops/scaling.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {
namespace {

using namespace graph;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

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

/// What LAPACK reads of a Hermitian matrix: the lower triangle, with a real diagonal.
Array hermitian_part(const Array& x) {
  if (!is_complex(type_of(x))) return tril(x);
  const Array index = graph::iota(shape_of(x)[-1], device_of(x));
  return where(expand_dims(index, 1) == index, real(x), tril(x));
}

/// Matrices that are safe to give to a library. The other arrays are shaped `(..., 1, 1)`.
struct Finite {
  Array matrices;  ///< with zeros in place of NaN and infinities
  Array is_bad;    ///< where there were any
  Array scale{};   ///< from `normalised`: what the matrices were divided by
};

Finite finite(const Array& x) {
  const Array is_good = isfinite(x);
  return {where(is_good, x, 0), any(!is_good, {-2, -1}, {.keepdims = true})};
}

/// Brings each matrix's largest element near 1 by a power of two, which rounds nothing. Otherwise
/// the squares in a norm could overflow or vanish.
Finite normalised(const Array& x) {
  const Array size = is_complex(type_of(x)) ? maximum(abs(real(x)), abs(imag(x))) : abs(x);
  const Array largest = max(size, {-2, -1}, {.keepdims = true});
  const int reach = type_of(size) == float32 ? 126 : 1022;
  const Array exponent = clip(floor(log2(largest)), -reach, reach);
  const Array is_good = isfinite(largest);
  return {where(is_good, scaled(x, exp2(-exponent)), 0), !is_good, exp2(exponent)};
}

/// The results of a solver node, as row-major matrices with the batch axes of its input.
class Factors {
 public:
  /// The results have the shape of `b` where there is one, and the batch of `a`.
  Factors(SolverOp op, const Finite& a, const Array* b = nullptr)
      : batch_(batch_of(shape_of(a.matrices))) {
    const kind::Solver solver{{op, type_of(a.matrices), element_count(batch_), a.matrices.shape(-2),
                               (b != nullptr ? *b : a.matrices).shape(-1)}};
    const Array matrices = transposed(a.matrices);
    const Array sides = b != nullptr ? transposed(*b) : Array();
    results_ = b != nullptr ? make_results(solver, {&matrices, &sides})
                            : make_results(solver, {&matrices});
    failed_ = a.is_bad | (result(3) != 0);
  }

  Array first() const { return result(0); }
  Array second() const { return result(1); }
  /// As a row for each matrix.
  Array values() const { return result(2); }
  Array or_nan(const Array& x) const {
    if (!is_complex(type_of(x))) return where(failed_, not_a_number, x);
    return where(failed_, std::complex<double>(not_a_number, not_a_number), x);
  }

 private:
  Array result(int index) const {
    const Array& columns = results_[index];
    return transposed(reshaped(columns, with_matrix(batch_, columns.shape(1), columns.shape(2))));
  }

  Shape batch_;
  std::vector<Array> results_;
  Array failed_;
};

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
  const Factors factors(SolverOp::svd, a);
  return {factors.or_nan(factors.first()), factors.or_nan(factors.values() * a.scale),
          factors.or_nan(adjoint(factors.second()))};
}

Svd any_svd(const Array& x) {
  if (x.shape(-2) >= x.shape(-1)) return tall_svd(x);
  const Svd tall = tall_svd(transposed(x));
  return {transposed(tall.vh), tall.s, transposed(tall.u)};
}

/// Both have the same dtype and at least two axes.
Array solve_matrices(std::string_view name, const Array& a, const Array& b) {
  const Shape batch = broadcast_shapes(name, batch_of(shape_of(a)), batch_of(shape_of(b)));
  const std::int64_t n = b.shape(-2);
  const std::int64_t columns = b.shape(-1);
  Array sides = broadcast_batch(name, b, batch);
  if (sides.size() == 0) return sides;

  const bool is_shared = a.size() == n * n && element_count(batch) > 1 && sides.size() <= INT32_MAX;
  if (is_shared) {
    // One factorisation serves the whole batch, with its right-hand sides next to each other.
    const Array all =
        solve_matrices(name, reshaped(a, {n, n}), transposed(transposed(sides).reshape({-1, n})));
    return transposed(reshaped(transposed(all), with_matrix(batch, columns, n)));
  }
  const Factors factors(SolverOp::solve, finite(broadcast_batch(name, a, batch)), &sides);
  return factors.or_nan(factors.first());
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
  const Factors factors(SolverOp::qr, a);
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
  const Factors factors(SolverOp::eigh, a);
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
  const Array x = solve_matrices("solve", cast(a, dtype), cast(sides, dtype));
  return is_vector ? squeeze(x, -1) : x;
}

Array inv(const Array& x) {
  check_square("inv", shape_of(x));
  const Array matrices = for_library(x);
  const Array index = graph::iota(x.shape(-1), device_of(x));
  return solve_matrices("inv", matrices, cast(expand_dims(index, 1) == index, type_of(matrices)));
}

Array cholesky(const Array& x) {
  check_square("cholesky", shape_of(x));
  if (x.size() == 0) return for_library(x);
  const Factors factors(SolverOp::cholesky, finite(hermitian_part(for_library(x))));
  return factors.or_nan(tril(factors.first()));
}

}  // namespace lazuli
