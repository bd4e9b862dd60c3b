// LU factors, and the determinants that come from their pivots.
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "graph/ops/linalg/factors.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/function.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {
namespace {

using namespace graph;

/// The diagonal of U, in pieces along the last axis, and whether rows were swapped an odd number of
/// times. A matrix that is not finite has NaN there.
struct Pivots {
  std::vector<Array> pieces;
  Array is_odd;
};

/// With an array for each entry, so that a batch of tiny matrices is one elementwise kernel.
Pivots pivots_by_entry(const Array& x) {
  const std::int64_t n = x.shape(-1);
  std::vector<std::vector<Array>> a(static_cast<std::size_t>(n));
  Array is_finite = constant(1, boolean, device_of(x)), is_odd = !is_finite;
  for (std::int64_t i = 0; i < n * n; ++i) {
    a[i / n].push_back(x(ellipsis, i / n, Slice{i % n, i % n + 1}));
    rebind(is_finite, is_finite & isfinite(a[i / n].back()));
  }
  std::vector<Array> pieces;
  for (std::int64_t k = 0; k < n; ++k) {
    for (std::int64_t i = k + 1; i < n; ++i) {
      const Array swaps = abs(a[i][k]) > abs(a[k][k]);
      rebind(is_odd, is_odd ^ swaps);
      for (std::int64_t j = k; j < n; ++j) {
        const Array upper = a[k][j];
        rebind(a[k][j], where(swaps, a[i][j], upper));
        rebind(a[i][j], where(swaps, upper, a[i][j]));
      }
    }
    for (std::int64_t i = k + 1; i < n; ++i) {
      const Array factor = where(a[k][k] == 0, 0, a[i][k] / a[k][k]);
      for (std::int64_t j = k + 1; j < n; ++j) rebind(a[i][j], a[i][j] - factor * a[k][j]);
    }
    pieces.push_back(where(is_finite, a[k][k], NAN));
  }
  return {pieces, is_odd};
}

Pivots pivots_of(std::string_view name, const Array& given) {
  check_square(name, shape_of(given));
  const Array x = cast(given, library_type(type_of(given)));
  const std::int64_t n = x.shape(-1);
  if (x.size() == 0) return {{diagonals(x)}, constant(0, boolean, device_of(x))};
  if (n <= tuning::most_unrolled_determinant) return pivots_by_entry(x);
  const Array column = make_node(kind::Solve{SolveOp::pivots}, type_of(x),
                                 with_extent(x.shape(), -1, 1), device_of(x), {&x});
  return {{squeeze(column, -1)}, constant(0, boolean, device_of(x))};
}

/// The row of the input that ends in each place, from LAPACK's swaps: step `s` exchanges row `s`
/// with row `swaps[s] - 1`. Each step is written out as a permutation, and pairs are composed.
Array row_order(const Array& swaps, std::int64_t rows) {
  const std::int64_t count = swaps.shape(-1);
  const auto padded = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  const Array row = cast(iota(rows, device_of(swaps)), int32);
  const Array step = with_unit_axes(cast(iota(padded, device_of(swaps)), int32), 1);
  const Array partner = extended(swaps.reshape({-1, count, 1}), 1, 0, padded, Border::clamp) - 1;
  Array order =
      where(step >= count, row, where(row == step, partner, where(row == partner, step, row)));
  for (std::int64_t pairs = padded / 2; pairs > 0; pairs /= 2)
    rebind(order, gather(sliced(order, 1, 0, pairs, 2), sliced(order, 1, 1, pairs, 2), 2));
  return reshaped(order, with_extent(shape_of(swaps), -1, rows));
}

}  // namespace

Array det(const Array& x) {
  const Pivots pivots = pivots_of("det", x);
  // Four float32 pivots cannot leave the range of float64. Wider ones need `prod`, which keeps the
  // exponent apart.
  const DType dtype = type_of(pivots.pieces[0]);
  const Arrays factors =
      real_type(dtype) == float64 ? Arrays{concatenate(pivots.pieces, -1)} : pivots.pieces;
  const ReduceOptions wide{.keepdims = true, .dtype = promote(dtype, float64)};
  Array product = where(pivots.is_odd, -1.0, 1.0);
  for (const Array& piece : factors) rebind(product, product * prod(piece, -1, wide));
  return squeeze(cast(product + 0, dtype), -1);  // adding 0 makes -0 into 0
}

Slogdet slogdet(const Array& x) {
  const Pivots pivots = pivots_of("slogdet", x);
  Array phase = cast(where(pivots.is_odd, -1, 1), type_of(pivots.pieces[0]));
  Array size = constant(0, real_type(type_of(phase)), device_of(x));
  for (const Array& piece : pivots.pieces) {
    rebind(phase, phase * prod(sign(piece), -1, {.keepdims = true}));
    rebind(size, size + sum(log(abs(piece)), -1, {.keepdims = true}));
  }
  return {squeeze(phase + 0, -1), squeeze(size, -1)};
}

Lu lu(const Array& x) {
  check_matrices("lu", shape_of(x));
  const DType dtype = library_type(type_of(x));
  const std::int64_t m = x.shape(-2), n = x.shape(-1), k = std::min(m, n);
  const Shape batch = batch_of(shape_of(x)), square = with_matrix(batch, m, m);
  check_shape("lu", square);
  const Array row = with_unit_axes(iota(m, device_of(x)), 1);
  if (x.size() == 0) {
    return {broadcast(cast(row == transposed(row), real_type(dtype)), square),
            blank(with_matrix(batch, m, k), dtype, device_of(x)),
            blank(with_matrix(batch, k, n), dtype, device_of(x))};
  }
  const Factors factors = factorised(SolverOp::lu, finite(cast(x, dtype)));
  const Array both = factors.first(), left = both(ellipsis, Slice{0, k});
  return {factors.or_nan(cast(row == row_order(factors.values(), m), real_type(dtype))),
          factors.or_nan(where(row == iota(k, device_of(x)), 1, tril(left))),
          factors.or_nan(triu(both(ellipsis, Slice{0, k}, Slice{})))};
}

}  // namespace lazuli
