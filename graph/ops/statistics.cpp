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

/// Whether sums of values or squares could leave the range of `computed`, for elements of `given`.
bool may_leave_range(DType given, DType computed) {
  if (given == float16 || !is_inexact(computed)) return false;
  return real_type(computed) == float32 || real_type(given) == float64;
}

/// `values` are elements of the type `given`, converted.
Array average(const Reduction& reduction, const Array& values, DType given) {
  if (reduction.count() > 1 && is_inexact(given) && may_leave_range(given, type_of(values)))
    return reduction(Combiner::mean, values);
  return divided(reduction(Combiner::sum, values), reduction.count());
}

Array times_power_of_two(const Array& x, const Array& exponent) {
  return map(Op::ldexp, type_of(x), shape_of(x), {&x, &exponent});
}

/// The exponent of the largest part of any element.
Array top_exponent(const Reduction& reduction, const Array& x) {
  const Array peak = reduction(
      Combiner::max, is_complex(type_of(x)) ? maximum(abs(real(x)), abs(imag(x))) : abs(x));
  return map(Op::exponent, int32, shape_of(peak), {&peak});
}

/// The mean of the deviations is what rounding took from the mean, and its share is taken out.
Array variance_of(const Reduction& reduction, const Array& deviations, int ddof) {
  const std::int64_t count = reduction.count();
  const Array drift = divided(reduction(Combiner::sum, deviations), count);
  const Array squares = reduction(Combiner::sum, abs2(deviations)) - abs2(drift) * count;
  return maximum(squares, 0) / std::max<std::int64_t>(count - ddof, 0);
}

enum class Spread : std::uint8_t { variance, deviation };

/// Takes two passes, since the mean of squares less the squared mean would cancel. The first also
/// finds a power of two that keeps the squares in range, and rounds nothing.
Array spread(std::string_view operation, Spread kind, const Array& x, const Axes& axes,
             const MomentOptions& options) {
  const Reduction reduction(operation, x, axes, options.keepdims);
  const DType dtype = floating_choice(operation, reduction, x, options.dtype);
  const Array values = cast(x, widened(dtype));
  const Array centre = average(reduction, values, type_of(x));
  if (reduction.count() == 0 || !may_leave_range(type_of(x), type_of(values))) {
    const Array variance = variance_of(reduction, values - centre, options.ddof);
    return reduction.finish(kind == Spread::variance ? variance : sqrt(variance), real_type(dtype));
  }
  const Array up = top_exponent(reduction, values), down = 0 - up;
  const Array variance = variance_of(
      reduction, times_power_of_two(values, down) - times_power_of_two(centre, down), options.ddof);
  const Array half_way =
      kind == Spread::variance ? times_power_of_two(variance, up) : sqrt(variance);
  return reduction.finish(times_power_of_two(half_way, up), real_type(dtype));
}

Array norm_of(const Reduction& reduction, const Array& x, double ord, DType given) {
  if (ord == 0) return reduction(Combiner::sum, cast(cast(x, boolean), int64));
  if (ord == 2 && !may_leave_range(given, type_of(x)))
    return sqrt(reduction(Combiner::sum, abs2(x)));
  if (ord == 2 && reduction.count() > 1) return reduction(Combiner::norm, x);
  const Array sizes = abs(x);
  if (ord == infinity) {
    return reduction.count() == 0 ? reduction.identity(sizes, 0) : reduction(Combiner::max, sizes);
  }
  if (ord == -infinity) return reduction(Combiner::min, sizes);
  const auto plain_norm = [&](const Array& y) {
    return pow(reduction(Combiner::sum, pow(y, ord)), 1 / ord);
  };
  // These powers lie between the sizes and 1, or their reciprocals and 1.
  if (reduction.count() == 0 || (ord > -1 && ord <= 1)) return plain_norm(sizes);
  // The largest power is then exactly 1, whatever the order.
  const Array leader = reduction(ord > 0 ? Combiner::max : Combiner::min, sizes);
  const Array unit = where(isfinite(leader) & (leader > 0), leader, 1);
  return plain_norm(sizes / unit) * unit;
}

}  // namespace

Array mean(const Array& x, const Axes& axes, ReduceOptions options) {
  const Reduction reduction("mean", x, axes, options.keepdims);
  const DType dtype = reduction.chosen_type(options.dtype, mean_type(x));
  return reduction.finish(average(reduction, accumulable(x, dtype), type_of(x)), dtype);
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
  return reduction.finish(norm_of(reduction, accumulable(x, dtype), options.ord, type_of(x)),
                          real_type(dtype));
}

Array logsumexp(const Array& x, const Axes& axes, ReduceOptions options) {
  const Reduction reduction("logsumexp", x, axes, options.keepdims);
  const DType dtype = floating_choice("logsumexp", reduction, x, options.dtype);
  const Array values = cast(x, widened(dtype));
  if (reduction.count() == 0) return reduction.finish(reduction.identity(values, -infinity), dtype);
  const Array peak = reduction(Combiner::max, real(values));
  // An infinite peak less itself would be NaN.
  const Array shift = where(isfinite(peak), peak, 0);
  // The peak's own term is 1, beside which small terms would be lost, so it is counted apart.
  const Array is_peak = values == shift;
  const Array ones = reduction(Combiner::sum, cast(is_peak, type_of(peak)));
  const Array rest = reduction(Combiner::sum, where(is_peak, 0, exp(values - shift)));
  const Array near_one = log1p(rest + (ones - 1));
  // Where the peak has an imaginary part, no term is 1.
  return reduction.finish(
      (is_complex(dtype) ? where(ones == 0, log(rest), near_one) : near_one) + shift, dtype);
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
