// The reductions that leave NaN out. Each puts a harmless number in its place.
#include <cmath>

#include "graph/ops/checks.hpp"
#include "graph/ops/reduction.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {

using namespace graph;

namespace {

Array nan_as(const Array& x, double value) {
  return is_inexact(type_of(x)) ? where(isnan(x), value, x) : x;
}

Array plain_reduction(std::string_view operation, Combiner op, double identity, const Array& x,
                      const Axes& axes, const ReduceOptions& options) {
  const Reduction reduction(operation, x, axes, options.keepdims);
  const bool is_extreme = op == Combiner::min || op == Combiner::max;
  if (info(op).takes_position) {
    const Array position = reduction(op, accumulable(nan_as(x, identity), type_of(x)));
    return reduction.finish(position, reduction.chosen_position_type(options.dtype));
  }
  const DType dtype =
      reduction.chosen_type(options.dtype, is_extreme ? type_of(x) : sum_type(type_of(x)));
  const Array result = reduction(op, accumulable(nan_as(x, identity), dtype));
  if (!is_extreme || !is_inexact(type_of(x))) return reduction.finish(result, dtype);
  return reduction.finish(where(reduction(Combiner::min, isnan(x)), NAN, result), dtype);
}

/// The elements that are not NaN, in a floating type.
struct Sample {
  Sample(std::string_view operation, const Array& x, const Axes& axes, bool keepdims,
         std::optional<DType> choice)
      : reduction(operation, x, axes, keepdims),
        dtype(reduction.chosen_type(choice, promote_weak(type_of(x), float64))) {
    if (!is_inexact(dtype)) refuse(operation, "dtype must be a floating type, not ", dtype);
    if (is_complex(type_of(x))) dtype = complex_type(dtype);
  }

  /// The sum of `terms` where `x` is a number, over the count of those less `ddof`.
  Array average(const Array& terms, const Array& x, int ddof = 0) const {
    const Array count = reduction(Combiner::sum, cast(!isnan(x), int64)) - ddof;
    const Array total =
        reduction(Combiner::sum, where(isnan(x), 0, cast(terms, widened(type_of(terms)))));
    return where(count > 0, total / cast(count, real_type(type_of(total))), NAN);
  }

  Array variance(const Array& x, int ddof) const {
    const Array values = cast(x, widened(dtype));
    return average(abs2(values - average(values, x)), x, ddof);
  }

  Reduction reduction;
  DType dtype;
};

}  // namespace

Array nansum(const Array& x, const Axes& axes, ReduceOptions options) {
  return plain_reduction("nansum", Combiner::sum, 0, x, axes, options);
}

Array nanprod(const Array& x, const Axes& axes, ReduceOptions options) {
  return plain_reduction("nanprod", Combiner::prod, 1, x, axes, options);
}

Array nanmin(const Array& x, const Axes& axes, ReduceOptions options) {
  return plain_reduction("nanmin", Combiner::min, HUGE_VAL, x, axes, options);
}

Array nanmax(const Array& x, const Axes& axes, ReduceOptions options) {
  return plain_reduction("nanmax", Combiner::max, -HUGE_VAL, x, axes, options);
}

Array nanargmin(const Array& x, const Axes& axes, ReduceOptions options) {
  return plain_reduction("nanargmin", Combiner::argmin, HUGE_VAL, x, axes, options);
}

Array nanargmax(const Array& x, const Axes& axes, ReduceOptions options) {
  return plain_reduction("nanargmax", Combiner::argmax, -HUGE_VAL, x, axes, options);
}

Array nanmean(const Array& x, const Axes& axes, ReduceOptions options) {
  const Sample sample("nanmean", x, axes, options.keepdims, options.dtype);
  return sample.reduction.finish(sample.average(cast(x, sample.dtype), x), sample.dtype);
}

Array nanvar(const Array& x, const Axes& axes, MomentOptions options) {
  const Sample sample("nanvar", x, axes, options.keepdims, options.dtype);
  return sample.reduction.finish(sample.variance(x, options.ddof), real_type(sample.dtype));
}

Array nanstd(const Array& x, const Axes& axes, MomentOptions options) {
  const Sample sample("nanstd", x, axes, options.keepdims, options.dtype);
  return sample.reduction.finish(sqrt(sample.variance(x, options.ddof)), real_type(sample.dtype));
}

}  // namespace lazuli
