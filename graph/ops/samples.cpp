// Work on samples of a function or of several variables: slopes, areas, phases and covariances.
#include <algorithm>
#include <cmath>

#include "graph/ops/checks.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {

using namespace graph;

namespace {

Array as_floating(const Array& x) { return cast(x, promote_weak(type_of(x), float64)); }

/// The points at which `y` was sampled, with its rank.
Array sample_points(std::string_view operation, const Array& y, const Array& x, int axis) {
  check_same_device(operation, y, x);
  const Array points = rank_of(x) == 1 ? reshaped(x, along_axis(rank_of(y), axis, x.size())) : x;
  if (rank_of(points) != rank_of(y) || points.shape(axis) != y.shape(axis)) {
    refuse(operation, "x of shape ", shape_of(x), " does not match axis ", axis, " of shape ",
           shape_of(y));
  }
  check_broadcasts_to(operation, shape_of(points), shape_of(y));
  return as_floating(points);
}

/// Each element's neighbour along `axis`. One at an end is its own.
Array neighbours(const Array& x, int axis, int shift) {
  return extended(x, axis, shift, x.shape(axis), Border::clamp);
}

/// A row for each variable.
Array variables_of(std::string_view operation, const Array& x, bool rowvar) {
  if (rank_of(x) > 2) refuse(operation, "needs at most 2 axes, but got shape ", shape_of(x));
  return cast(rank_of(x) == 2 && !rowvar ? x.T() : with_rank(x, 2), promote(type_of(x), float64));
}

Array covariances(std::string_view operation, const Array& x, const CovarianceOptions& options) {
  Array rows = variables_of(operation, x, options.rowvar);
  if (options.y) {
    check_same_device(operation, x, *options.y);
    const Array more = variables_of(operation, *options.y, options.rowvar);
    if (more.shape(1) != rows.shape(1))
      refuse(operation, "x has ", rows.shape(1), " observations, but y has ", more.shape(1));
    rebind(rows, concatenate({rows, more}));
  }
  const Array centred = rows - mean(rows, 1, {.keepdims = true});
  return divided(matmul(centred, adjoint(centred)),
                 std::max<std::int64_t>(rows.shape(1) - options.ddof, 0));
}

}  // namespace

Array gradient(const Array& y, SpacingOptions options) {
  const int axis = checked_axis("gradient", options.axis, shape_of(y));
  const std::int64_t n = y.shape(axis);
  if (n < 2)
    refuse("gradient", "needs at least 2 samples along axis ", axis, " of shape ", shape_of(y));
  const Array f = as_floating(y), before = neighbours(f, axis, -1), after = neighbours(f, axis, 1);
  const Array place = reshaped(iota(n, device_of(y)), along_axis(rank_of(y), axis, n));
  const Array is_end = (place == 0) | (place == n - 1);
  if (!options.x) {
    const Array step = constant(options.dx, real_type(type_of(f)), device_of(y));
    return (after - before) / where(is_end, step, 2 * step);
  }
  // The slope of the parabola through three points: each side's, weighted by the other's width.
  const Array x = sample_points("gradient", y, *options.x, axis);
  const Array left = x - neighbours(x, axis, -1), right = neighbours(x, axis, 1) - x;
  const Array rise =
      where(is_end, after - before, (f - before) * (right / left) + (after - f) * (left / right));
  return cast(rise / (left + right), type_of(f));
}

Array trapezoid(const Array& y, SpacingOptions options) {
  const int axis = checked_axis("trapezoid", options.axis, shape_of(y));
  const std::int64_t strips = std::max<std::int64_t>(y.shape(axis) - 1, 0);
  const Array f = as_floating(y);
  const Array heights =
      sliced(f, axis, 0, strips) + sliced(f, axis, y.shape(axis) - strips, strips);
  if (!options.x) return sum(heights * (options.dx / 2), axis);
  return sum(heights * diff(sample_points("trapezoid", y, *options.x, axis), {.axis = axis}) / 2,
             axis);
}

Array unwrap(const Array& phases, UnwrapOptions options) {
  const int axis = checked_axis("unwrap", options.axis, shape_of(phases));
  check_real("unwrap", type_of(phases));
  const double period = options.period;
  if (!(period > 0) || std::isinf(period))
    refuse("unwrap", "the period must be positive and finite, but is ", period);
  const DType dtype = promote_weak(type_of(phases), float64);
  const Array p = cast(phases, widened(dtype)), jump = p - neighbours(p, axis, -1);
  // Whole turns are counted, so that the corrections' rounding does not add up along the row.
  const Array turns = copysign(ceil(abs(jump) / period - 0.5), jump);
  const Array is_small = abs(jump) < options.discont.value_or(period / 2);
  return cast(p - cumsum(where(is_small, 0, turns), axis) * period, dtype);
}

Array cov(const Array& x, CovarianceOptions options) {
  return squeeze(covariances("cov", x, options));
}

Array corrcoef(const Array& x, CovarianceOptions options) {
  const Array c = covariances("corrcoef", x, options), spread = sqrt(real(diag(c)));
  const auto normalised = [&](const Array& part) {
    return squeeze(clip(part / expand_dims(spread, 1) / spread, -1, 1));
  };
  return is_complex(type_of(c)) ? make_complex(normalised(real(c)), normalised(imag(c)))
                                : normalised(c);
}

}  // namespace lazuli
