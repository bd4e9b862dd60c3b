// A kernel has one set of rows. These routes rewrite a reduction whose rows are not those of the
// work around it, so that the large array between them need not be stored. Sums of products may go
// to the library, or be cut into parts.
#include "graph/kinds/reduce.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "graph/gradient/pullback.hpp"
#include "graph/kinds/contraction.hpp"
#include "graph/kinds/long_sums.hpp"
#include "graph/kinds/windowed.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/partition/cut.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/estimates.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::graph::kind {
namespace {

/// Groups long enough to shrink the output well, and many enough to fill the device.
std::int64_t rows_in_group(std::int64_t kept, std::int64_t rows, std::int64_t length,
                           const Target& target) {
  constexpr std::int64_t fewest = tuning::fewest_folded_rows;
  const std::int64_t filling =
      kept * rows / (tuning::fold_groups_per_processor * target.processors);
  const std::int64_t wanted = std::max({std::min(filling, tuning::fold_group_elements / length),
                                        fewest, rows / tuning::most_fold_groups});
  return std::min((wanted + fewest - 1) / fewest * fewest, rows);
}

/// In a combining store and in the library, a mean is a plain sum over the count, as NumPy's is.
bool adds(Combiner combiner) { return combiner == Combiner::sum || combiner == Combiner::mean; }

/// The result of a reduction that `adds`, from the sum of its elements.
Array from_sum(const Router& router, const Reduce& whole, const Array& total) {
  if (whole.combiner != Combiner::mean) return total;
  return divided(total, extent_of(router.routed()[router.input(0)].operation.shape, whole.axes));
}

/// A combining store keeps one value for each element, so the state must be just that.
bool can_fold(Combiner combiner) {
  return adds(combiner) || combiner == Combiner::min || combiner == Combiner::max;
}

/// A reduction across rows, such as Welch's `sum(abs2(fft(frames)), 0)`. The kernel that makes the
/// rows folds them in groups, and a small one reduces the groups.
Array folded(Router& router, const Reduce& whole, int row_axis) {
  const Array x = router.operand(0);
  std::vector<int> order;  // the kept axes, the reduced ones, the row
  for (const bool reduced : {false, true}) {
    for (int axis = 0; axis < x.ndim(); ++axis) {
      if (axis != row_axis && has_axis(whole.axes, axis) == reduced) order.push_back(axis);
    }
  }
  order.push_back(row_axis);

  const std::int64_t length = x.shape(row_axis);
  const std::int64_t rows = extent_of(x.shape(), whole.axes);
  const std::int64_t kept = x.size() / rows / length;
  const std::int64_t group = rows_in_group(kept, rows, length, router.target);
  const Combiner combiner = adds(whole.combiner) ? Combiner::sum : whole.combiner;
  const Array partial =
      router.add(Fold{combiner, rows, group}, x.dtype(), {kept, (rows + group - 1) / group, length},
                 {reordered(x, order)});
  const Array total = from_sum(router, whole, reduce(combiner, partial, axis_bit(1)));
  return restored(reshaped(total, reordered(router.shape(), order)), order);
}

/// Whether each row can be reduced first, and then the results.
bool can_go_by_rows(Combiner combiner, DType dtype) {
  // The product of one row may overflow or vanish although that of them all fits.
  const bool loses_range = combiner == Combiner::prod && is_inexact(dtype);
  return !info(combiner).takes_position && !loses_range;
}

/// For the output of a long transform, whose last pass has rows that a reshape has since merged.
TermId after_merged_rows(Router& router, const Reduce& whole, const std::vector<MergedAxis>& all) {
  const MergedAxis& merged = all[0];
  const Array x = router.operand(0);
  if (all.size() > 1 || !has_axis(whole.axes, merged.axis) || merged.is_sliced(x.shape()) ||
      !can_go_by_rows(whole.combiner, router.dtype()) || x.ndim() + 2 > max_rank) {
    if (router.routed()[router.input(0)].operation.is<Map>())
      router.store(router.input(0), Reason::transform_step);
    return keep(router);
  }
  const std::int64_t length = merged.factors[merged.row];
  const std::int64_t stride = dense_strides(merged.factors)[merged.row];
  Shape split = with_unit_axes(x, merged.axis, 2).shape(), rest = x.shape();
  split.set(merged.axis, x.shape(merged.axis) / length / stride);
  split.set(merged.axis + 1, length);
  split.set(merged.axis + 2, stride);
  rest.set(merged.axis, x.shape(merged.axis) / length);
  const Array each_row = reduce(whole.combiner, reshaped(x, split), axis_bit(merged.axis + 1));
  router.store(router.term_of(each_row), Reason::transform_step);
  return router.term_of(reduce(whole.combiner, reshaped(each_row, rest), whole.axes));
}

/// Whether a term is a little elementwise work on arrays that are all much smaller than it.
bool is_cheap_broadcast(const RoutedProgram& program, TermId id) {
  std::vector<TermId> pending{id};
  for (int steps = 0; !pending.empty(); ++steps) {
    const RoutedTerm& term = program[pending.back()];
    pending.pop_back();
    if (term.size() * tuning::broadcast_ratio <= program[id].size()) continue;
    if (steps >= tuning::route_search_steps || term.is_stored() || !term.operation.is<Map>())
      return false;
    pending.insert(pending.end(), term.inputs.begin(), term.inputs.end());
  }
  return program[id].arithmetic <= tuning::memory_cost / 2;
}

/// The sum over x, y and z in the distances between all pairs of points would, as a phase, make the
/// kernel's rows 3 long, and a later sum over the points could not join it. Nor could the
/// second pass of a separable filter join the first, but it can do additions as it fills its tile.
bool is_better_unrolled(const Router& router, const Reduce& sum) {
  if (!router.has(may_fuse) || !adds(sum.combiner) || is_half(router.dtype()) ||
      !std::has_single_bit(sum.axes) || router.is_output())
    return false;
  const std::int64_t count = extent_of(router.routed().shape(router.input(0)), sum.axes);
  if (router.target.gpu && sum.combiner == Combiner::sum && count <= tuning::most_unrolled_taps &&
      is_first_of_two_filters(router))
    return true;
  return count <= tuning::most_unrolled_terms &&
         is_cheap_broadcast(router.routed(), router.input(0));
}

Array unrolled_sum(const Array& x, int axis) {
  Array total = constant(0, x.dtype(), x.device());  // a sum starts from +0, and so is never -0
  for (std::int64_t i = 0; i < x.shape(axis); ++i) total = total + sliced(x, axis, i, 1);
  return total;
}

/// Where the sum overflows, that of the elements scaled down serves.
Array unrolled_mean(const Array& x, int axis) {
  const std::int64_t count = x.shape(axis);
  const auto scale = static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  const auto of_part = [&](const Array& part) {
    const Array total = unrolled_sum(part, axis);
    const Array fits = isfinite(total);
    return where(fits, total, unrolled_sum(part * (1 / scale), axis)) /
           where(fits, constant(count, part.dtype(), x.device()), count / scale);
  };
  return is_complex(x.dtype()) ? make_complex(of_part(real(x)), of_part(imag(x))) : of_part(x);
}

/// `sum(a[:, :, None] * b, 1)` as the matrix product that it is, if the library would be quicker.
std::optional<Array> as_library_product(Router& router, const Reduce& sum) {
  const RoutedTerm product = router.routed()[router.input(0)];
  const Operation& operation = product.operation;
  if (!adds(sum.combiner) || !router.has(may_fuse) || product.is_stored() ||
      !is_inexact(operation.dtype) || !operation.is<Map>() ||
      operation.as<Map>().op != Op::multiply ||
      repeats_elements(router.routed(), product.inputs[0]) ||
      repeats_elements(router.routed(), product.inputs[1]))
    return {};
  const auto operand = [&](int i) {
    const Array x = router.array_of(product.inputs[i]);
    return with_unit_axes(x, 0, operation.rank() - x.ndim());
  };
  const Array a = operand(0), b = operand(1);
  enum Role : std::uint8_t { batch, row, inner, column };
  std::array<std::vector<int>, 4> axes;
  std::array<std::int64_t, 4> extents{1, 1, 1, 1};
  for (int axis = 0; axis < operation.rank(); ++axis) {
    const bool is_shared = a.shape(axis) == b.shape(axis);
    if (has_axis(sum.axes, axis) && !is_shared) return {};
    const Role role = has_axis(sum.axes, axis) ? inner
                      : is_shared              ? batch
                      : b.shape(axis) == 1     ? row
                                               : column;
    axes[role].push_back(axis);
    extents[role] *= operation.shape[axis];
  }
  if (!Contraction{extents[batch], extents[row], extents[column], extents[inner]}.suits_library(
          router))
    return {};
  std::vector<int> order;
  for (const std::vector<int>& group : axes) order.insert(order.end(), group.begin(), group.end());
  const Array result =
      gemm(reshaped(reordered(a, order), {extents[batch], extents[row], extents[inner]}),
           reshaped(reordered(b, order), {extents[batch], extents[inner], extents[column]}));
  return restored(reshaped(result, reordered(router.shape(), order)), order);
}

std::optional<Array> as_long_sums(Router& router, const Reduce& sum) {
  const RoutedTerm product = router.routed()[router.input(0)];
  const auto* map = std::get_if<Map>(&product.operation.kind);
  if (!adds(sum.combiner) || !router.has(may_fuse) || product.is_stored() || map == nullptr ||
      (map->op != Op::multiply && map->op != Op::chain) || !is_inexact(router.dtype()) ||
      is_half(router.dtype()))
    return {};
  const auto operand = [&](int i) {
    return with_rank(router.array_of(product.inputs[i]), product.operation.rank());
  };
  return sum_in_parts(router, map->op, operand(0), operand(1), sum.axes);
}

}  // namespace

TermId Reduce::route(Router& router) const {
  if (is_better_unrolled(router, *this)) {
    const auto unrolled = combiner == Combiner::mean ? unrolled_mean : unrolled_sum;
    return router.term_of(unrolled(router.operand(0), std::countr_zero(axes)));
  }
  if (const std::optional<Array> product = as_library_product(router, *this))
    return router.term_of(from_sum(router, *this, *product));
  if (const std::optional<Array> total = as_long_sums(router, *this))
    return router.term_of(from_sum(router, *this, *total));

  // The rest is for the output of a scan or a transform that is reduced along other axes.
  const RoutedTerm input = router.routed()[router.input(0)];
  const RowHint& rows = input.row_hint;
  if (!input.is_stored() && router.has(may_fuse) && !rows.merged.empty())
    return after_merged_rows(router, *this, rows.merged);
  if (input.is_stored() || !router.has(may_fuse) || rows.axis == none ||
      axes == axis_bit(rows.axis))
    return keep(router);
  const Shape& shape = input.operation.shape;
  const std::int64_t length = shape[rows.axis];
  if (length == 1 || length * rows.count != input.size()) return keep(router);

  if (has_axis(axes, rows.axis)) {
    if (can_go_by_rows(combiner, router.dtype())) {
      const Array each_row = reduce(combiner, router.operand(0), axis_bit(rows.axis));
      return router.term_of(reduce(combiner, each_row, axes ^ axis_bit(rows.axis)));
    }
  } else if (can_fold(combiner) && router.target.gpu && rows.is_contiguous &&
             extent_of(shape, axes) >= tuning::fewest_folded_rows &&
             length / 2 <= longest_resident_row(router.target, router.dtype(), true) / 4) {
    // It holds a row and its total. Half a spectrum may have one bin more.
    return router.term_of(folded(router, *this, rows.axis));
  }
  // Something must be stored. `abs2(fft(x))` is half the size of `fft(x)`, and is typical.
  if (input.operation.is<Map>())
    router.store(router.input(0), rows.spread != 0 ? Reason::transform_step : Reason::outside_row);
  return keep(router);
}

namespace {

/// With no division, since an element may be 0.
Array product_of_others(Array x, AxisMask axes) {
  Array others = constant(1, type_of(x), device_of(x));
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (!has_axis(axes, axis)) continue;
    const auto before = [axis](const Array& row) {
      return shifted(scan(Combiner::prod, row, axis), axis, 1, 1);
    };
    rebind(others, others * before(x) * flip(before(flip(x, axis)), axis));
    rebind(x, reduce(Combiner::prod, x, axis_bit(axis)));
  }
  return others;
}

}  // namespace

void Reduce::pull_back(const Pullback& at) const {
  const Array &x = at.inputs[0], &y = at.result(), &g = at.cotangent();
  if (combiner == Combiner::sum) return at.add(0, broadcast(g, x.shape()));
  if (combiner == Combiner::mean)
    return at.add(0, broadcast(g / extent_of(x.shape(), axes), x.shape()));
  if (combiner == Combiner::norm) return at.add(0, chained(g, where(y == 0, 0, x / y)));
  if (combiner == Combiner::prod) return at.add(0, chained(g, conj(product_of_others(x, axes))));
  if (combiner != Combiner::min && combiner != Combiner::max) refuse_gradient(name());
  const Array wins = (x == y) | isnan(x);
  const Array ties = reduce(Combiner::sum, cast(wins, real_type(type_of(g))), axes);
  at.add(0, where(wins, g / ties, 0));
}

std::optional<Array> Reduce::piece(const Cut& cut) const { return cut.beside(axes); }

}  // namespace lazuli::graph::kind
