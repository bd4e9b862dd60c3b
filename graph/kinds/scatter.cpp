// A GPU's threads reach an element in any order. So each scatter is built from stores for which the
// order makes no difference: sums and extremes of integers, and writes of equal values.
#include "graph/kinds/scatter.hpp"

#include <cmath>
#include <limits>

#include "graph/gradient/pullback.hpp"
#include "graph/ops/apply.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/ordering.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/partition/cut.hpp"
#include "graph/passes/route.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::graph::kind {
namespace {

// A value's level is its exponent, or one of these.
constexpr int untouched_level = -2000, infinite_level = 2000, nan_level = 2001;

Array times_power_of_two(const Array& x, const Array& exponent) {
  return map(Op::ldexp, x.dtype(), broadcast_shapes("scatter", x.shape(), exponent.shape()),
             {&x, &exponent});
}

/// Scatters to one set of places.
class Scatterer {
 public:
  Scatterer(Router& router, int axis, const Array& indices, const Array& takes_part)
      : router_(router),
        axis_(axis),
        indices_(
            broadcast(indices, broadcast_shapes("scatter", indices.shape(), takes_part.shape()))),
        takes_part_(takes_part) {}

  Array run(ScatterOp op, const Array& base, const Array& values) {
    if (is_one_store(op, base, values)) return store(op, base, values);
    if (base.size() >= tuning::least_sparse_scatter &&
        base.shape(axis_) / tuning::sparse_scatter_ratio >= count())
      return in_compact_table(op, base, values);

    const DType type = base.dtype();
    const auto in_type = [&](DType wide) {
      return cast(run(op, cast(base, wide), cast(values, wide)), type);
    };
    if (op == ScatterOp::replace) return last_wins(base, values);
    if (is_half(type)) return in_type(float32);
    if (!router_.target.gpu) return in_type(is_complex(type) ? complex128 : float64);
    if (op == ScatterOp::multiply || (is_complex(type) && op != ScatterOp::add))
      return in_sorted_order(op, base, values);
    if (!is_inexact(type)) return in_type(int32);
    if (is_complex(type))
      return make_complex(run(op, real(base), real(values)), run(op, imag(base), imag(values)));
    if (op == ScatterOp::add)
      return values.size() == 1 ? by_counting(base, values) : in_fixed_point(base, values);
    // NaN has the greatest key, and must win a minimum too.
    return op == ScatterOp::max ? greatest(base, values) : -greatest(-base, -values);
  }

 private:
  /// The most values that can meet in one element.
  std::int64_t count() const { return indices_.shape(axis_); }

  bool is_one_store(ScatterOp op, const Array& base, const Array& values) const {
    const DType type = base.dtype();
    if (op == ScatterOp::replace) return !router_.target.gpu || values.shape(axis_) == 1;
    // A long sum of float32 would lose digits.
    if (!router_.target.gpu)
      return !is_half(type) && (op != ScatterOp::add || real_type(type) != float32);
    return op != ScatterOp::multiply && is_integer(type) && itemsize(type) >= 4;
  }

  Array store(ScatterOp op, const Array& base, const Array& values) {
    const Shape shape = with_extent(base.shape(), axis_, count());
    return router_.add(ScatterStore{op, axis_}, base.dtype(), base.shape(),
                       {base, broadcast(indices_, shape), broadcast(takes_part_, shape),
                        broadcast(values, shape)});
  }

  /// Puts values that were computed from the base back into it, and not into a copy.
  Array store_back(const Array& base, const Array& values) {
    const Array stored = copied(values);
    router_.store(router_.term_of(stored), Reason::patched);
    return store(ScatterOp::replace, base, stored);
  }

  /// 0, 1, 2 and so on along the axis.
  Array positions() const {
    const Shape shape = along_axis(indices_.ndim(), axis_, count());
    return reshaped(cast(iota(count(), indices_.device()), position_type(count())), shape);
  }

  /// That of a table with an entry for each place that the indices can tell apart.
  Shape table_shape(const Array& base) const {
    return with_extent(indices_.shape(), axis_, base.shape(axis_));
  }

  Array last_wins(const Array& base, const Array& values) {
    const Array own = positions();
    const Array none_yet = filled(table_shape(base), -1, own.dtype(), base.device());
    const Array last = store(ScatterOp::max, none_yet, own);
    return where(last >= 0, gather(values, last, axis_), base);
  }

  /// For a few values in a large base, which should not be passed over. Those with one index agree
  /// on the position of any one of them, and meet there, in a table as short as they are.
  Array in_compact_table(ScatterOp op, const Array& base, const Array& values) {
    const Array own = positions();
    const Array unset = blank(table_shape(base), own.dtype(), base.device());
    const Array meeting = gather(store(ScatterOp::replace, unset, own), indices_, axis_);
    const Array table = Scatterer(router_, axis_, meeting, takes_part_)
                            .run(op, gather(base, indices_, axis_), values);
    return store_back(base, gather(table, meeting, axis_));
  }

  Array greatest(const Array& base, const Array& values) {
    const Array own = order_key(base);
    const Array best = store(ScatterOp::max, own, order_key(values));
    return where(best == own, base, from_order_key(best));
  }

  /// Adds one value, as often as its index occurs.
  Array by_counting(const Array& base, const Array& value) {
    const DType type = position_type(count());
    const Array times = store(ScatterOp::add, filled(table_shape(base), 0, type, base.device()),
                              constant(1, type, base.device()));
    const Array total = cast(base, float64) + cast(times, float64) * cast(value, float64);
    return where(times > 0, cast(total, base.dtype()), base);
  }

  /// Sums of integers need no order. A first pass finds the greatest exponent that each element
  /// receives. The values are then rounded to multiples of a far smaller power of two, and added as
  /// int64: in several limbs, where one has too few bits left beside the room for carries.
  Array in_fixed_point(const Array& base, const Array& values) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const auto table = [&](int value, DType type) {
      return filled(base.shape(), value, type, base.device());
    };
    const Array exponent = map(Op::exponent, int32, values.shape(), {&values});
    const Array level =
        where(isnan(values), nan_level, where(isinf(values), infinite_level, exponent));
    const Array top = store(ScatterOp::max, table(untouched_level, int32), level);
    const int reach = base.dtype() == float32 ? 126 : 1022;
    const Array own_top = gather(top, indices_, axis_);

    // Scaled, a value is less than 4.
    const int bits = 61 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count() - 1)));
    const int wanted = (base.dtype() == float32 ? 24 : 53) + tuning::fixed_point_guard_bits;
    Array rest = times_power_of_two(values, -clip(own_top, -reach, reach));
    std::vector<Array> limbs;
    for (int done = 0; done < wanted; done += bits) {
      const Array scaled = rest * std::ldexp(1.0, bits), whole = round(scaled);
      rebind(rest, scaled - whole);
      // Where infinities meet, the two halves of a limb count those of each sign.
      const Array signs =
          cast(values == infinity, int64) + (cast(values == -infinity, int64) << 32);
      limbs.push_back(store(ScatterOp::add, table(0, int64),
                            where(own_top >= infinite_level, signs, cast(whole, int64))));
    }

    Array sum = constant(0, float64, base.device());
    for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb)
      rebind(sum, (sum + cast(*limb, float64)) * std::ldexp(1.0, -bits));
    const Array infinities = where((limbs[0] & 0xffffffff) != 0, infinity, 0.0) +
                             where((limbs[0] >> 32) != 0, -infinity, 0.0);
    const Array finite = times_power_of_two(sum, clip(top, -reach, reach));
    const Array total = where(top == nan_level, std::numeric_limits<double>::quiet_NaN(),
                              where(top == infinite_level, infinities, finite));
    return where(top == untouched_level, base, cast(cast(base, float64) + total, base.dtype()));
  }

  /// For what no atomic instruction does. A sort brings equal indices together, each value takes in
  /// the 1, 2, 4 and so on before it that share its index, and the last of each run is stored.
  Array in_sorted_order(ScatterOp op, const Array& base, const Array& values) {
    const std::int64_t extent = base.shape(axis_);
    const Array signed_indices = cast(indices_, int64);
    const Array wrapped = where(signed_indices < 0, signed_indices + extent, signed_indices);
    const Array places = cast(where(takes_part_, wrapped, extent), position_type(extent));
    const Array order =
        count() == 1 ? positions()
                     : Sort{SortOp::positions, axis_, false}.routed(router_, places, count());
    const Array sorted = gather(places, order, axis_), own = positions();
    const auto shifted = [this](const Array& x, std::int64_t by) {
      return extended(x, axis_, by, count(), Border::clamp);
    };
    Array runs = gather(values, order, axis_);
    for (std::int64_t step = 1; step < count(); step *= 2) {
      const Array shares_index = (own >= step) & (shifted(sorted, -step) == sorted);
      rebind(runs, where(shares_index, apply(op_of(op), shifted(runs, -step), runs), runs));
    }
    const Array is_last = (own == count() - 1) | (shifted(sorted, 1) != sorted);
    return Scatterer(router_, axis_, sorted, is_last & (sorted < extent))
        .store_back(base, apply(op_of(op), gather(base, sorted, axis_), runs));
  }

  Router& router_;
  int axis_;
  Array indices_, takes_part_;
};

}  // namespace

TermId Scatter::route(Router& router) const {
  Scatterer scatterer(router, axis, router.operand(1), router.operand(2));
  return router.term_of(scatterer.run(op, router.operand(0), router.operand(3)));
}

void Scatter::pull_back(const Pullback& at) const {
  const Array &base = at.inputs[0], &indices = at.inputs[1], &takes_part = at.inputs[2];
  const Array &g = at.cotangent(), &y = at.result();
  const Shape shape = with_extent(base.shape(), axis, indices.shape(axis));
  const Array values = broadcast(at.inputs[3], shape);
  const auto read = [&](const Array& x) { return gather(x, indices, axis); };
  const auto combined = [&](ScatterOp how, const Array& first, const Array& others) {
    return scattered(how, first, indices, takes_part, others, axis);
  };
  // The share of the cotangent that the base and each value get.
  const auto share = [&](const Array& of_base, const Array& of_values) {
    at.give(0, [&] { return chained(g, conj(of_base)); });
    at.give(3, [&] { return chained(where(takes_part, read(g), 0), conj(of_values)); });
  };
  const DType real = real_type(type_of(g));
  if (op == ScatterOp::add) {
    at.give(0, [&] { return g; });
    at.give(3, [&] { return where(takes_part, read(g), 0); });
  } else if (op == ScatterOp::replace) {
    const Array own = positions(values, axis);
    const Array last = combined(ScatterOp::max, filled(base.shape(), -1, int64, device_of(g)),
                                with_rank(own, g.ndim()));
    share(cast(last < 0, real), cast(read(last) == own, real));
  } else if (op == ScatterOp::multiply) {
    const Array zeros = combined(ScatterOp::add, cast(base == 0, int32), cast(values == 0, int32));
    const Array rest = combined(op, where(base == 0, 1, base), where(values == 0, 1, values));
    const auto others = [](const Array& x, const Array& product, const Array& zero_count) {
      return where(zero_count == 0, product / x, where((zero_count == 1) & (x == 0), product, 0));
    };
    share(others(base, rest, zeros), others(values, read(rest), read(zeros)));
  } else {
    const Array base_wins = cast(base == y, int32), wins = cast(values == read(y), int32);
    const Array ties = maximum(combined(ScatterOp::add, base_wins, wins), 1);
    share(cast(base_wins, real) / cast(ties, real), cast(wins, real) / cast(read(ties), real));
  }
}

std::optional<Array> Scatter::piece(const Cut& cut) const { return cut.beside(axis_bit(axis)); }

}  // namespace lazuli::graph::kind
