// Medians and quantiles. A short row is sorted on chip. In a long one, histograms of the keys'
// digits close in on the wanted element, and nothing is moved.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "graph/gradient/pullback.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/ordering.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/sort.hpp"

namespace lazuli {

using namespace graph;

namespace {

constexpr double no_quantile = std::numeric_limits<double>::quiet_NaN();

/// The elements that a sort would put at some rank, at the next, and last.
struct Ranked {
  Array lower, upper, last;
};

/// The key at `rank`. Each round counts the next digit of the keys that match those found so far.
Array key_at_rank(const Array& keys, int axis, Array rank) {
  const DType counter = type_of(rank);
  const Device device = device_of(keys);
  const auto uniform = [&](int value, DType type) {
    return with_unit_axes(constant(value, type, device), 0, rank_of(keys));
  };
  Array found = uniform(0, type_of(keys));
  const int width = 8 * static_cast<int>(itemsize(type_of(keys)));
  for (int known = width; known > 0; known -= tuning::selection_digit_bits) {
    const int shift = std::max(known - tuning::selection_digit_bits, 0);
    const int digits = 1 << (known - shift);
    const Array matches = known == width ? uniform(1, boolean) : ((keys ^ found) >> known) == 0;
    const Array none_yet = filled(with_extent(shape_of(keys), axis, digits), 0, counter, device);
    const Array counts = scattered(ScatterOp::add, none_yet, (keys >> shift) & (digits - 1),
                                   matches, uniform(1, counter), axis);
    const Array is_passed = scan(Combiner::sum, counts, axis) <= rank;
    const Array digit = reduce(Combiner::sum, cast(is_passed, type_of(keys)), axis_bit(axis));
    rebind(found, found | (digit << shift));
    rebind(rank, rank - reduce(Combiner::sum, where(is_passed, counts, 0), axis_bit(axis)));
  }
  return found;
}

Ranked selected_rank(const Array& rows, int axis, const Array& rank) {
  const Array keys = order_key(rows), key = key_at_rank(keys, axis, rank);
  const Array highest = ~constant(0, type_of(keys), device_of(keys));
  const Array up_to = reduce(Combiner::sum, cast(keys <= key, type_of(rank)), axis_bit(axis));
  const Array next = reduce(Combiner::min, where(keys > key, keys, highest), axis_bit(axis));
  return {from_order_key(key), from_order_key(where(up_to > rank + 1, key, next)),
          from_order_key(reduce(Combiner::max, keys, axis_bit(axis)))};
}

class Quantiles {
 public:
  Quantiles(std::string_view operation, const Array& x, const Axes& axes,
            const ReduceOptions& options, const Operand& q)
      : q_(q) {
    const Reduction reduction(operation, x, axes, options.keepdims);
    check_real(operation, type_of(x));
    dtype_ = reduction.chosen_type(options.dtype, promote_weak(result_type(x, q), float64));
    if (!q.is_array()) check_number(operation);
    if (q.is_array()) check_array(operation, x);
    if (!options.dtype && !is_float(type_of(x))) dtype_ = float64;
    if (!is_float(dtype_)) refuse(operation, "dtype must be a real floating type, not ", dtype_);

    if (q.is_array()) shape_ = shape_of(q.array());
    const Shape each = shape_of(reduction.finish(reduction.identity(x, 0), type_of(x)));
    if (shape_.size() + each.size() > max_rank)
      refuse(operation, "q of shape ", shape_, " would give more than ", max_rank, " axes");
    for (const std::int64_t extent : each) shape_.push_back(extent);
    check_shape(operation, shape_);
    length_ = reduction.count();
    lay_out(cast(x, inexact_type(widened(type_of(x)))), checked_axes(operation, axes, x.shape()));
  }

  /// `blend(lower, upper, fraction)` gives a value between two neighbours.
  template <class Blend>
  Array compute(bool skips_nan, Blend blend) const {
    if (length_ == 0 || element_count(shape_) == 0)
      return filled(shape_, no_quantile, dtype_, device_of(rows_));
    const DType working = promote(type_of(rows_), widened(dtype_));
    const auto between = [&](const Ranked& at, const Array& fraction) {
      const Array lower = cast(at.lower, working), upper = cast(at.upper, working);
      const Array value = where((fraction == 0) | (lower == upper), lower,
                                blend(lower, upper, cast(fraction, working)));
      return skips_nan ? value : where(isnan(at.last), no_quantile, value);
    };
    if (!skips_nan && !q_.is_array()) {
      const double place = q_.scalar().value().real() * static_cast<double>(length_ - 1);
      const Array fraction = constant(place - std::floor(place), working, device_of(rows_));
      return reshaped(cast(between(at_rank(static_cast<std::int64_t>(place)), fraction), dtype_),
                      shape_);
    }

    const Array q = fractions();
    const Array place = q * (skips_nan ? sum(!isnan(rows_), axis_, {.keepdims = true}) - 1
                                       : constant(length_ - 1, int64, device_of(q)));
    const Array rank = cast(clip(floor(place), 0, length_ - 1), position_type(length_));
    const Array values =
        where((q >= 0) & (q <= 1), between(at_ranks(rank), place - floor(place)), no_quantile);
    return reshaped(moveaxis(cast(values, dtype_), axis_, 0), shape_);
  }

 private:
  void check_number(std::string_view operation) const {
    check_real(operation, q_.scalar().dtype());
    const double q = q_.scalar().value().real();
    if (!(q >= 0 && q <= 1)) refuse(operation, "q = ", q, " is not from 0 to 1");
  }

  void check_array(std::string_view operation, const Array& x) const {
    check_real(operation, type_of(q_.array()));
    check_same_device(operation, x, q_.array());
  }

  /// One axis stays where it is, so that the work around it can fuse. Several become the last.
  void lay_out(const Array& x, const AxisList& axes) {
    if (axes.count == 1) {
      rebind(rows_, x);
      axis_ = axes[0];
      return;
    }
    std::vector<int> order;
    Shape shape;
    for (int axis = 0; axis < rank_of(x); ++axis) {
      if (has_axis(axes.mask, axis)) continue;
      order.push_back(axis);
      shape.push_back(x.shape(axis));
    }
    for (int axis = 0; axis < rank_of(x); ++axis) {
      if (has_axis(axes.mask, axis)) order.push_back(axis);
    }
    if (axes.count == 0) shape = {x.size()};
    axis_ = static_cast<int>(shape.size());
    shape.push_back(length_);
    rebind(rows_, reshaped(permuted(x, order), shape));
  }

  /// `q` as float64, along the axis of the rows.
  Array fractions() const {
    const Array q = converted("quantile", q_, float64, device_of(rows_));
    return reshaped(q, along_axis(rank_of(rows_), axis_, q.size()));
  }

  /// Selection goes through integer keys, which no derivative can follow.
  bool is_long() const {
    return length_ >= tuning::shortest_radix_selection && !is_differentiating();
  }
  Array in_order() const { return sorted({SortOp::values, axis_, false}, rows_, length_); }

  Ranked at_rank(std::int64_t rank) const {
    if (is_long())
      return selected_rank(rows_, axis_, constant(rank, position_type(length_), device_of(rows_)));
    const Array all = in_order();
    return {sliced(all, axis_, rank, 1), sliced(all, axis_, std::min(rank + 1, length_ - 1), 1),
            sliced(all, axis_, length_ - 1, 1)};
  }

  Ranked at_ranks(const Array& ranks) const {
    if (!is_long() || ranks.shape(axis_) > tuning::most_selected_quantiles) {
      const Array all = in_order();
      return {gather(all, ranks, axis_), gather(all, ranks + 1, axis_),
              sliced(all, axis_, length_ - 1, 1)};
    }
    std::vector<Array> lower, upper, last;
    for (std::int64_t i = 0; i < ranks.shape(axis_); ++i) {
      const Ranked one = selected_rank(rows_, axis_, sliced(ranks, axis_, i, 1));
      lower.push_back(one.lower);
      upper.push_back(one.upper);
      last.push_back(one.last);
    }
    return {concatenate(lower, axis_), concatenate(upper, axis_), last[0]};
  }

  const Operand& q_;
  DType dtype_ = float64;
  Shape shape_;  // of the result
  Array rows_;   // float32 or float64
  int axis_ = 0;
  std::int64_t length_ = 0;
};

Array midpoint_of(const Array& lower, const Array& upper, const Array& /*fraction*/) {
  return (lower + upper) / 2;
}

/// From the nearer end, so that the result is exact at both.
Array point_between(const Array& lower, const Array& upper, const Array& fraction) {
  const Array gap = upper - lower;
  return where(fraction < 0.5, lower + gap * fraction, upper - gap * (1 - fraction));
}

}  // namespace

Array median(const Array& x, const Axes& axes, ReduceOptions options) {
  return Quantiles("median", x, axes, options, 0.5).compute(false, midpoint_of);
}

Array nanmedian(const Array& x, const Axes& axes, ReduceOptions options) {
  return Quantiles("nanmedian", x, axes, options, 0.5).compute(true, midpoint_of);
}

Array quantile(const Array& x, const Operand& q, const Axes& axes, ReduceOptions options) {
  return Quantiles("quantile", x, axes, options, q).compute(false, point_between);
}

Array nanquantile(const Array& x, const Operand& q, const Axes& axes, ReduceOptions options) {
  return Quantiles("nanquantile", x, axes, options, q).compute(true, point_between);
}

}  // namespace lazuli
