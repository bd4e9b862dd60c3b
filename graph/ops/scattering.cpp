// Writing at indices that an array gives, and counting them.
#include "graph/ops/scattering.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops/checks.hpp"
#include "graph/ops/ordering.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"
#include "lazuli/scatter.hpp"

namespace lazuli {

using namespace graph;

void graph::check_indices(std::string_view operation, const Array& x, const Array& indices) {
  if (!is_integer(type_of(indices)))
    refuse(operation, "the indices must be integers, not ", type_of(indices));
  check_same_device(operation, x, indices);
}

Array graph::is_in_range(const Array& indices, std::int64_t extent) {
  return is_unsigned(type_of(indices)) ? indices < extent
                                       : (indices >= -extent) & (indices < extent);
}

Array graph::clamped_indices(const Array& indices, std::int64_t extent) {
  const std::int64_t last = std::max<std::int64_t>(extent - 1, 0);
  if (is_unsigned(type_of(indices))) return cast(minimum(cast(indices, uint64), last), int64);
  const Array wide = cast(indices, int64);
  return clip(where(wide < 0, wide + extent, wide), 0, last);
}

Array graph::fitted(std::string_view operation, const Operand& value, const Array& target,
                    const Shape& shape) {
  if (value.is_array()) check_same_device(operation, target, value.array());
  const Array x = converted(operation, value, type_of(target), device_of(target));
  AxisMask extra = 0;
  for (int axis = 0; axis < rank_of(x) - std::ssize(shape); ++axis) {
    if (shape_of(x)[axis] != 1) check_broadcasts_to(operation, shape_of(x), shape);
    extra |= axis_bit(axis);
  }
  Array trimmed = without_axes(x, extra);
  check_broadcasts_to(operation, shape_of(trimmed), shape);
  return trimmed;
}

Array graph::scattered_slices(ScatterOp op, const Array& base, const Array& indices,
                              const Array& takes_part, const Array& fitting, int axis) {
  const Array values = with_rank(fitting, rank_of(base) - 1 + rank_of(indices));
  // The axes of the indices become one. Values that are the same all along it stay unrepeated.
  const int count = rank_of(indices);
  const Shape own = axes_between(shape_of(values), axis, axis + count);
  const Shape wanted = element_count(own) == 1 ? own : shape_of(indices);
  const Array spread = broadcast(values, spliced(shape_of(values), axis, count, wanted));
  const Shape line = along_axis(rank_of(base), axis, indices.size());
  return scattered(op, base, reshaped(indices, line), reshaped(takes_part, line),
                   reshaped(spread, spliced(shape_of(values), axis, count, element_count(wanted))),
                   axis);
}

namespace {

ScatterOp checked_op(std::string_view operation, Combine combine) {
  static_assert(code(Combine::max) == code(ScatterOp::max));
  if (combine < Combine::replace || combine > Combine::max)
    refuse(operation, static_cast<int>(combine), " is not a way to combine");
  return static_cast<ScatterOp>(combine);
}

void check_weights(std::string_view operation, const Array& x,
                   const std::optional<Array>& weights) {
  if (!weights) return;
  check_same_device(operation, x, *weights);
  if (shape_of(*weights) != shape_of(x)) {
    refuse(operation, "the weights have shape ", shape_of(*weights), ", but the values ",
           shape_of(x));
  }
}

/// The int64 count of each bin, or the sum of its weights.
Array binned(const Array& bins, const Array& takes_part, std::int64_t length,
             const std::optional<Array>& weights) {
  const Device device = device_of(bins);
  const Array each =
      weights ? flatten(*weights) : filled({1}, 1, position_type(bins.size()), device);
  const Array sums = scattered(ScatterOp::add, filled({length}, 0, type_of(each), device), bins,
                               takes_part, each, 0);
  return weights ? sums : cast(sums, int64);
}

/// The first and last edge, as arrays of shape `{}`.
std::pair<Array, Array> outer_edges(const Array& x, const HistogramOptions& options) {
  const Device device = device_of(x);
  if (!options.range && x.size() > 0) {
    const Array low = min(x), high = max(x), margin = cast(low == high, type_of(x)) / 2;
    return {low - margin, high + margin};
  }
  const auto [low, high] = options.range.value_or(std::pair{0.0, 1.0});
  if (!std::isfinite(high - low) || low > high)
    refuse("histogram", "the range from ", low, " to ", high, " must be finite and ascend");
  const double margin = low == high ? 0.5 : 0;
  return {constant(low - margin, float64, device), constant(high + margin, float64, device)};
}

}  // namespace

Array scatter(const Array& base, const Array& indices, const Operand& values,
              ScatterOptions options) {
  const int axis = checked_axis("scatter", options.axis, shape_of(base));
  check_indices("scatter", base, indices);
  if (rank_of(base) - 1 + rank_of(indices) > max_rank) {
    refuse("scatter", "indices of shape ", shape_of(indices), " into shape ", shape_of(base),
           " would need values of more than ", max_rank, " axes");
  }
  const Shape shape = spliced(shape_of(base), axis, 1, shape_of(indices));
  check_shape("scatter", shape);
  return scattered_slices(checked_op("scatter", options.combine), base, indices,
                          is_in_range(indices, base.shape(axis)),
                          fitted("scatter", values, base, shape), axis);
}

Array put_along_axis(const Array& base, const Array& indices, const Operand& values, int axis,
                     Combine combine) {
  constexpr std::string_view name = "put_along_axis";
  const int along = checked_axis(name, axis, shape_of(base));
  check_indices(name, base, indices);
  bool agree = rank_of(indices) == rank_of(base);
  for (int other = 0; agree && other < rank_of(base); ++other)
    agree =
        other == along || indices.shape(other) == base.shape(other) || indices.shape(other) == 1;
  if (!agree) {
    refuse(name, "indices of shape ", shape_of(indices), " do not match shape ", shape_of(base),
           " on the axes other than ", along);
  }
  const Shape shape = with_extent(shape_of(base), along, indices.shape(along));
  check_shape(name, shape);
  return scattered(checked_op(name, combine), base, indices,
                   is_in_range(indices, base.shape(along)),
                   with_rank(fitted(name, values, base, shape), rank_of(base)), along);
}

Array bincount(const Array& x, std::int64_t length, const std::optional<Array>& weights) {
  if (length < 0) refuse("bincount", "the length ", length, " is negative");
  check_shape("bincount", {length});
  if (is_inexact(type_of(x))) refuse("bincount", "the values must be integers, not ", type_of(x));
  check_weights("bincount", x, weights);
  const Array bins = flatten(sortable(x));
  const Array is_counted = (bins >= 0) & (bins < length);
  if (!weights) return binned(bins, is_counted, length, {});
  return binned(bins, is_counted, length, cast(*weights, promote(type_of(*weights), float64)));
}

Histogram histogram(const Array& x, std::int64_t bins, HistogramOptions options) {
  if (bins < 1) refuse("histogram", "needs at least 1 bin, but got ", bins);
  check_shape("histogram", {bins});
  check_real("histogram", type_of(x));
  check_weights("histogram", x, options.weights);
  const DType dtype = is_float(type_of(x)) ? widened(type_of(x)) : float64;
  const Array values = cast(flatten(x), dtype);
  const auto [low, high] = outer_edges(values, options);
  const Array number = iota(bins + 1, device_of(x));
  const Array even = cast(number, type_of(low)) * ((high - low) / bins) + low;
  const Array edges = cast(where(number == bins, high, even), dtype);

  // Arithmetic finds the nearest edge, and that edge itself decides the bin, so that rounding never
  // puts a value on its wrong side. float32 cannot tell more than a million edges apart.
  const DType working = bins <= 1 << 20 ? dtype : float64;
  const Array first = cast(low, dtype);
  // Data that are not finite have no range, and then nothing is counted.
  const Array last = cast(where(isfinite(high - low), high, NAN), dtype);
  // A power of two keeps both the distances and the reciprocal of the width in range.
  const Array unit = cast(where(high - low < 1, 0x1p60, 0.25), working);
  const Array place =
      (cast(values, working) * unit - first * unit) * cast(bins / ((high - low) * unit), working);
  const Array nearest = minimum(cast(place + 0.5, bins <= INT32_MAX ? uint32 : uint64), bins - 1);
  const Array bin = nearest - (values < gather(edges, nearest, 0));
  const Array is_counted = (values >= first) & (values <= last);
  const Array counts = binned(bin, is_counted, bins, options.weights);
  if (!options.density) return {counts, edges};
  return {counts / cast(diff(edges), float64) / sum(counts), edges};
}

}  // namespace lazuli
