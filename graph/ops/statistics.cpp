// The reductions that are composed of others: moments, norms and normalised exponentials.
#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/ops/checks.hpp"
#include "graph/ops/reduction.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {

using namespace graph;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// float64 for booleans and integers.
DType mean_type(const Array& x) { return promote_weak(type_of(x), float64); }

DType floating_choice(std::string_view operation, const Reduction& reduction, const Array& x,
                      std::optional<DType> choice) {
  const DType dtype = reduction.chosen_type(choice, mean_type(x));
  if (!is_inexact(dtype)) refuse(operation, "dtype must be a floating type, not ", dtype);
  return is_complex(type_of(x)) ? complex_type(dtype) : dtype;
}

/// Divides part by part: complex division would multiply by a rounded reciprocal.
Array average(const Reduction& reduction, const Array& x) {
  const Array total = reduction(Combiner::sum, x);
  const std::int64_t count = reduction.count();
  return is_complex(type_of(x)) ? make_complex(real(total) / count, imag(total) / count)
                                : total / count;
}

enum class Spread : std::uint8_t { variance, deviation };

/// Takes two passes, since the mean of squares less the squared mean would cancel.
Array spread(std::string_view operation, Spread kind, const Array& x, const Axes& axes,
             const MomentOptions& options) {
  const Reduction reduction(operation, x, axes, options.keepdims);
  const DType dtype = floating_choice(operation, reduction, x, options.dtype);
  const Array values = cast(x, widened(dtype));
  const Array squares = reduction(Combiner::sum, abs2(values - average(reduction, values)));
  const Array variance = squares / std::max<std::int64_t>(reduction.count() - options.ddof, 0);
  return reduction.finish(kind == Spread::variance ? variance : sqrt(variance), real_type(dtype));
}

Array norm_of(const Reduction& reduction, const Array& x, double ord) {
  if (ord == 2) return sqrt(reduction(Combiner::sum, abs2(x)));
  if (ord == 0) return reduction(Combiner::sum, cast(cast(x, boolean), int64));
  const Array sizes = abs(x);
  if (ord == infinity) {
    return reduction.count() == 0 ? reduction.identity(sizes, 0) : reduction(Combiner::max, sizes);
  }
  if (ord == -infinity) return reduction(Combiner::min, sizes);
  return pow(reduction(Combiner::sum, pow(sizes, ord)), 1 / ord);
}

}  // namespace

Array mean(const Array& x, const Axes& axes, ReduceOptions options) {
  const Reduction reduction("mean", x, axes, options.keepdims);
  const DType dtype = reduction.chosen_type(options.dtype, mean_type(x));
  return reduction.finish(average(reduction, accumulable(x, dtype)), dtype);
}

Array var(const Array& x, const Axes& axes, MomentOptions options) {
  return spread("var", Spread::variance, x, axes, options);
}

Array stddev(const Array& x, const Axes& axes, MomentOptions options) {
  return spread("stddev", Spread::deviation, x, axes, options);
}

Array vector_norm(const Array& x, const Axes& axes, NormOptions options) {
  const Reduction reduction("vector_norm", x, axes, options.keepdims);
  if (std::isnan(options.ord)) refuse("vector_norm", "ord is NaN");
  const DType dtype = mean_type(x);
  return reduction.finish(norm_of(reduction, accumulable(x, dtype), options.ord), real_type(dtype));
}

Array logsumexp(const Array& x, const Axes& axes, ReduceOptions options) {
  const Reduction reduction("logsumexp", x, axes, options.keepdims);
  const DType dtype = floating_choice("logsumexp", reduction, x, options.dtype);
  const Array values = cast(x, widened(dtype));
  if (reduction.count() == 0) return reduction.finish(reduction.identity(values, -infinity), dtype);
  const Array peak = reduction(Combiner::max, real(values));
  // An infinite peak less itself would be NaN.
  const Array shift = where(isfinite(peak), peak, 0);
  return reduction.finish(log(reduction(Combiner::sum, exp(values - shift))) + shift, dtype);
}

Array softmax(const Array& x, int axis) {
  const Reduction reduction("softmax", x, axis, true);
  const DType dtype = inexact_type(type_of(x));
  if (reduction.count() == 0) return cast(x, dtype);
  const Array values = cast(x, widened(dtype));
  const Array weights = exp(values - reduction(Combiner::max, real(values)));
  return cast(weights * (1 / reduction(Combiner::sum, weights)), dtype);
}

Array mean(const Array& x, ReduceOptions options) { return mean(x, all_axes, options); }
Array logsumexp(const Array& x, ReduceOptions options) { return logsumexp(x, all_axes, options); }
Array var(const Array& x, MomentOptions options) { return var(x, all_axes, options); }
Array stddev(const Array& x, MomentOptions options) { return stddev(x, all_axes, options); }
Array vector_norm(const Array& x, NormOptions options) { return vector_norm(x, all_axes, options); }

}  // namespace lazuli
