// The reductions that take one pass.
#include "lazuli/reduce.hpp"

#include "graph/ops/checks.hpp"
#include "graph/ops/reduction.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli {

using namespace graph;

namespace {

/// A reduction of the values themselves, in the chosen type or else `usual`.
Array of_values(std::string_view operation, Combiner op, DType usual, const Array& x,
                const Axes& axes, const ReduceOptions& options) {
  const Reduction reduction(operation, x, axes, options.keepdims);
  const DType dtype = reduction.chosen_type(options.dtype, usual);
  return reduction.finish(reduction(op, accumulable(x, dtype)), dtype);
}

/// A reduction of whether each value is non-zero.
Array of_truths(std::string_view operation, Combiner op, DType usual, const Array& x,
                const Axes& axes, const ReduceOptions& options) {
  const Reduction reduction(operation, x, axes, options.keepdims);
  const DType dtype = reduction.chosen_type(options.dtype, usual);
  return reduction.finish(reduction(op, cast(cast(x, boolean), usual)), dtype);
}

Array of_positions(std::string_view operation, Combiner op, const Array& x, const Axes& axes,
                   const ReduceOptions& options) {
  const Reduction reduction(operation, x, axes, options.keepdims);
  const Array positions = reduction(op, accumulable(x, type_of(x)));
  return reduction.finish(positions, reduction.chosen_position_type(options.dtype));
}

}  // namespace

Array sum(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_values("sum", Combiner::sum, sum_type(type_of(x)), x, axes, options);
}

Array prod(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_values("prod", Combiner::prod, sum_type(type_of(x)), x, axes, options);
}

Array min(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_values("min", Combiner::min, type_of(x), x, axes, options);
}

Array max(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_values("max", Combiner::max, type_of(x), x, axes, options);
}

Array argmin(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_positions("argmin", Combiner::argmin, x, axes, options);
}

Array argmax(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_positions("argmax", Combiner::argmax, x, axes, options);
}

Array any(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_truths("any", Combiner::sum, boolean, x, axes, options);
}

Array all(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_truths("all", Combiner::prod, boolean, x, axes, options);
}

Array count_nonzero(const Array& x, const Axes& axes, ReduceOptions options) {
  return of_truths("count_nonzero", Combiner::sum, int64, x, axes, options);
}

Array sum(const Array& x, ReduceOptions options) { return sum(x, all_axes, options); }
Array prod(const Array& x, ReduceOptions options) { return prod(x, all_axes, options); }
Array min(const Array& x, ReduceOptions options) { return min(x, all_axes, options); }
Array max(const Array& x, ReduceOptions options) { return max(x, all_axes, options); }
Array argmin(const Array& x, ReduceOptions options) { return argmin(x, all_axes, options); }
Array argmax(const Array& x, ReduceOptions options) { return argmax(x, all_axes, options); }
Array any(const Array& x, ReduceOptions options) { return any(x, all_axes, options); }
Array all(const Array& x, ReduceOptions options) { return all(x, all_axes, options); }
Array count_nonzero(const Array& x, ReduceOptions options) {
  return count_nonzero(x, all_axes, options);
}

Array vecdot(const Array& a, const Array& b, int axis) {
  check_same_device("vecdot", a, b);
  const std::int64_t first = shape_of(a)[checked_axis("vecdot", axis, shape_of(a))];
  const std::int64_t second = shape_of(b)[checked_axis("vecdot", axis, shape_of(b))];
  if (first != second) {
    refuse("vecdot", "cannot multiply ", shape_of(a), " by ", shape_of(b), " along axis ", axis,
           ": the extents ", first, " and ", second, " differ");
  }
  // Counted from the front, the axis is not the one that broadcasting would pair.
  if (axis >= 0 && rank_of(a) != rank_of(b)) {
    return vecdot(moveaxis(a, axis, -1), moveaxis(b, axis, -1));
  }
  broadcast_shapes("vecdot", shape_of(a), shape_of(b));
  const DType dtype = promote(type_of(a), type_of(b));
  const Array left = cast(is_complex(type_of(a)) ? conj(a) : a, widened(dtype));
  const Array terms = left * cast(b, widened(dtype));
  const Reduction reduction("vecdot", terms, axis, false);
  return reduction.finish(reduction(Combiner::sum, terms), dtype);
}

}  // namespace lazuli
