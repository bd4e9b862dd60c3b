#include "graph/passes/four_step.hpp"

#include <algorithm>
#include <numeric>

#include "graph/ops/promotion.hpp"
#include "graph/ops/roots.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "graph/passes/bluestein.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/options.hpp"

namespace lazuli::graph {
namespace {

/// `x` with `count` axes from `axis` on reshaped to `extents`.
Array regrouped(const Array& x, int axis, int count, const std::vector<std::int64_t>& extents) {
  return reshaped(x, spliced(x.shape(), axis, count, Shape(extents)));
}

}  // namespace

Array add_phase(Rewriter& rewriter, const Array& x, const FftRow& row, bool forward, FftRole role) {
  if (!has_butterflies(row)) return bluestein(rewriter, x, row, forward);
  Shape shape = x.shape();
  shape.set(row.axis, row.is_real && forward ? row.length / 2 + 1 : row.length);
  const kind::Fft phase{
      fft_op(forward, row.is_real), axis_bit(row.axis), {0, Options{}.fft_scratch_bytes}, role};
  return rewriter.add(phase, row.is_real && !forward ? real_type(row.dtype) : row.dtype, shape,
                      {x});
}

FourStep::FourStep(Rewriter& rewriter, const FftRow& its_row, int its_rank, bool is_ordered,
                   FftRole role)
    : row(its_row),
      rank(its_rank),
      rewriter_(rewriter),
      role_(role),
      factors_(four_step_factors(row, is_ordered, rewriter.target)) {
  LAZULI_CHECK(levels() > 1, "a row of ", row.length, " cannot be split");
}

FftRow FourStep::row_at(int level) const {
  std::int64_t stride = row.stride;
  for (int later = level + 1; later < levels(); ++later) stride *= factors_[later];
  return {row.axis + level, factors_[level], row.is_real && level == 0, row.dtype, stride};
}

/// `x` has the bins of one level along that level's axis, and all later levels along the next.
Array FourStep::twiddled(const Array& x, int level, int sign) const {
  const int axis = row.axis + level;
  const std::int64_t length = factors_[level] * x.shape(axis + 1);
  const DType type = length <= INT32_MAX ? uint32 : uint64;
  const Array powers = cast(positions(x, axis), type) * cast(positions(x, axis + 1), type);
  // Computing each where it is used is quicker than a table, even one in cache.
  return x * roots_of_unity(broadcast(powers, x.shape()), length, length, sign, row.dtype);
}

/// The bin that belongs at each place of a transposed spectrum, if that were not halved.
Array FourStep::bins() const {
  const DType type = row.length <= INT32_MAX / 2 ? int32 : int64;
  Array total = constant(0, type, default_device());
  for (int level = levels() - 1; level >= 0; --level) {
    const std::int64_t count = row_at(level).is_real ? factors_[0] / 2 + 1 : factors_[level];
    const int later_axes = rank + levels() - 2 - row.axis - level;
    const Array digit = with_unit_axes(iota(count, default_device()), 1, later_axes);
    total = total * factors_[level] + cast(digit, type);
  }
  return total;
}

Array FourStep::mirrored(const Array& spectrum) const {
  if (!row.is_real) return spectrum;
  const Array bin = bins();
  return where(bin > row.length / 2, conj(spectrum), with_real_ends(spectrum, bin, row.length));
}

/// The first level for real values. Only half of it is stored, since the rest mirrors that.
Array FourStep::whole_columns(const Array& x) const {
  FftRow column = row_at(0);
  column.is_real = true;
  const Array half = rewriter_.stored(add_phase(rewriter_, x, column, true, role_));
  const Array bins = mirrored_to(half, row.axis, column.length);
  return where(2 * positions(bins, row.axis) <= column.length, bins, conj(bins));
}

Array FourStep::forward(const Array& signal) const {
  Array x = signal;
  for (int level = 0; level + 1 < levels(); ++level) {
    const int axis = row.axis + level;
    x = regrouped(x, axis, 1, {factors_[level], x.shape(axis) / factors_[level]});
    if (!row.is_real && !is_complex(x.dtype())) {
      x = twiddled(whole_columns(x), level, -1);
      continue;
    }
    // The columns' kernel waits on memory, and so has the time for the twiddles.
    x = rewriter_.stored(twiddled(add_phase(rewriter_, x, row_at(level), true, role_), level, -1));
  }
  return mirrored(add_phase(rewriter_, x, row_at(levels() - 1), true, role_));
}

Array FourStep::inverse(const Array& spectrum) const {
  Array x = mirrored(spectrum);
  for (int level = levels() - 1; level >= 0; --level) {
    const int axis = row.axis + level;
    const bool is_last = level == levels() - 1;
    x = add_phase(rewriter_, is_last ? x : twiddled(x, level, 1), row_at(level), false, role_);
    if (!is_last) x = regrouped(x, axis, 2, {x.shape(axis) * x.shape(axis + 1)});
  }
  return x;
}

/// With the axes of the levels in the opposite order.
Array FourStep::reversed(const Array& x) const {
  std::vector<int> order(static_cast<std::size_t>(x.ndim()));
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.begin() + row.axis, order.begin() + row.axis + levels());
  return permuted(x, order);
}

Array FourStep::transposed(const Array& x) const {
  const Array aligned = with_unit_axes(x, 0, rank - x.ndim());
  if (aligned.shape(row.axis) == 1) return with_unit_axes(aligned, row.axis, levels() - 1);
  const Array whole = row.is_real ? mirrored_to(aligned, row.axis, row.length) : aligned;
  const Array all = reversed(regrouped(whole, row.axis, 1, {factors_.rbegin(), factors_.rend()}));
  return row.is_real ? sliced(all, row.axis, 0, factors_[0] / 2 + 1) : all;
}

Array FourStep::ordered(const Array& spectrum) const {
  const Array digits = reversed(spectrum);
  const std::int64_t rest = row.length / factors_[0], kept = spectrum.shape(row.axis);
  Array flat = regrouped(digits, row.axis, levels(), {rest * kept});
  if (!row.is_real) return flat;
  const Array bin = iota(row.length / 2 + 1, spectrum.device());
  const Array held = where(bin % factors_[0] < kept, bin, row.length - bin);
  const Array place = floor_divide(held, factors_[0]) * kept + held % factors_[0];
  const Array along = with_unit_axes(place, 1, rank - row.axis - 1);
  return gather(flat, with_unit_axes(along, 0, row.axis), row.axis);
}

Shape FourStep::transposed_shape(const Shape& shape) const {
  std::vector<std::int64_t> extents = factors_;
  if (row.is_real) extents[0] = extents[0] / 2 + 1;
  return spliced(shape, row.axis, 1, Shape(extents));
}

AxisMask FourStep::transposed_axes(AxisMask axes) const {
  const unsigned earlier = axis_bit(row.axis) - 1U;
  return static_cast<AxisMask>((axes & earlier) | (axes & ~earlier) << (levels() - 1));
}

}  // namespace lazuli::graph
