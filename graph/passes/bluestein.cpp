#include "graph/passes/bluestein.hpp"

#include <optional>

#include "graph/ops/promotion.hpp"
#include "graph/ops/roots.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "graph/passes/four_step.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::graph {
namespace {

/// The first `count` values of the circular convolution of `x`, padded to the row, with `kernel`.
Array convolved(Rewriter& rewriter, const Array& x, const Array& kernel, const FftRow& row,
                std::int64_t count) {
  constexpr FftRole role = FftRole::bluestein;
  std::optional<FourStep> split;
  if (!fits_block(row, rewriter.target)) split.emplace(rewriter, row, x.ndim(), false, role);
  const auto transform = [&](const Array& y, bool forward) {
    if (split) return forward ? split->forward(y) : split->inverse(y);
    FftRow own = row;
    own.dtype = complex_type(y.dtype());
    return add_phase(rewriter, y, own, forward, role);
  };
  const Array signal = resized(x, row.axis, row.length);
  const Array gain =
      cast(scaled(transform(kernel, true), 1 / static_cast<double>(row.length)), row.dtype);
  const Array shared = kernel.size() < signal.size() ? rewriter.stored(gain) : gain;
  return sliced(transform(transform(signal, true) * shared, false), row.axis, 0, count);
}

/// 0 to `count - 1` along the row, with as many axes as `x`.
Array counting(const Array& x, const FftRow& row, std::int64_t count) {
  const Array along = with_unit_axes(iota(count, x.device()), 1, x.ndim() - row.axis - 1);
  return with_unit_axes(along, 0, row.axis);
}

/// `exp(sign * i pi k^2 / n)`, for `k` within the row.
Array chirp(const Array& k, const FftRow& row, int sign) {
  return roots_of_unity(k * k, row.length * row.length, 2 * row.length, sign, row.dtype);
}

/// The first `count` bins of the forward transform of `x`, padded to the row.
Array chirp_z(Rewriter& rewriter, const Array& x, const FftRow& row, std::int64_t count) {
  const FftRow padded = bluestein_row(row);
  const std::int64_t given = x.shape(row.axis);
  // Lags run from `1 - given` to `count - 1`, with the negative ones at the end.
  const Array place = counting(x, row, padded.length);
  const Array back = padded.length - place;
  const Array lags = where(place < count, place, minimum(back, given));
  FftRow precise = row;
  if (padded.length <= tuning::longest_precise_chirp) precise.dtype = complex128;
  const Array kernel = where((place < count) | (back < given), chirp(lags, precise, 1), 0);
  const Array turned = x * chirp(counting(x, row, given), row, -1);
  return convolved(rewriter, turned, kernel, padded, count) *
         chirp(counting(x, row, count), row, -1);
}

}  // namespace

// An inverse is the conjugate of the forward transform of the conjugate, so both have one kernel.
Array bluestein(Rewriter& rewriter, const Array& x, const FftRow& row, bool forward) {
  const std::int64_t n = row.length;
  if (!row.is_real)
    return forward ? chirp_z(rewriter, x, row, n) : conj(chirp_z(rewriter, conj(x), row, n));
  const Array bins = counting(x, row, n / 2 + 1);
  if (forward) return with_real_ends(chirp_z(rewriter, x, row, n / 2 + 1), bins, n);
  // Each bin but the ends stands for its mirror image too.
  const Array is_end = (bins == 0) | (2 * bins == n);
  const Array weighted = where(is_end, x.astype(real_type(row.dtype)), conj(x + x));
  return real(chirp_z(rewriter, weighted, row, n));
}

Array filtered_by_convolution(Rewriter& rewriter, const Array& x, const Array& gain,
                              const FftRow& row) {
  const std::int64_t n = row.length;
  FftRow padded = row;
  padded.length = padded_length(2 * n - 1);
  const Array response = rewriter.stored(bluestein(rewriter, gain, row, false));
  PerAxis start{}, steps{};
  steps.fill(1);
  start[row.axis] = padded.length - (n - 1);
  const Array periodic = update(resized(response, row.axis, padded.length),
                                sliced(response, row.axis, 1, n - 1), start, steps);
  return convolved(rewriter, x, periodic, padded, n);
}

}  // namespace lazuli::graph
