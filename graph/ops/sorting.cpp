// Sorts, the first few of a sort, and searches in what is sorted.
#include <algorithm>
#include <vector>

#include "graph/ops/apply.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/ordering.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/sort.hpp"

namespace lazuli {

using namespace graph;

namespace {

/// Real arrays that together order `x`, from the least significant. NumPy orders complex numbers by
/// real part, then imaginary, and after them `1 + NaN i`, `NaN + 1i` and `NaN + NaN i`.
std::vector<Array> sort_keys(const Array& x) {
  if (!is_complex(type_of(x))) return {sortable(x)};
  return {imag(x), real(x), where(isnan(real(x)), 2, cast(isnan(imag(x)), uint8))};
}

/// Each sort is stable, so it keeps the order of the keys before it among its ties.
Array first_positions(const Array& x, int axis, bool is_descending, std::int64_t count) {
  const kind::Sort how{SortOp::positions, axis, is_descending};
  const std::vector<Array> keys = sort_keys(x);
  if (keys.size() == 1 || x.size() == 0 || count == 0) return sorted(how, keys[0], count);
  Array order = sorted(how, keys[0], x.shape(axis));
  rebind(order, gather(order, sorted(how, gather(keys[1], order, axis), x.shape(axis)), axis));
  return gather(order, sorted(how, gather(keys[2], order, axis), count), axis);
}

/// Whether a sort puts `a` strictly before `b`. They have one type.
Array sorts_before(const Array& a, const Array& b) {
  const auto less = [](const Array& x, const Array& y) {
    return is_float(type_of(x)) ? !((x >= y) | isnan(x)) : x < y;
  };
  const std::vector<Array> own = sort_keys(a), other = sort_keys(b);
  Array is_before = less(own[0], other[0]);
  for (std::size_t i = 1; i < own.size(); ++i)
    rebind(is_before, less(own[i], other[i]) | (is_before & !less(other[i], own[i])));
  return is_before;
}

/// A binary search with no branch: every value takes the same steps.
Array insertion_points(const Array& ascending, const Array& values, Side side) {
  const Device device = device_of(values);
  Array position = filled(shape_of(values), 0, position_type(ascending.size()), device);
  if (ascending.size() == 0 || values.size() == 0) return position;
  const Array table = with_unit_axes(ascending, 1, std::max(rank_of(values) - 1, 0));
  for (std::int64_t left = ascending.size() + 1; left > 1; left -= left / 2) {
    const Array probe = position + (left / 2 - 1);
    const Array entry = gather(table, rank_of(values) == 0 ? reshaped(probe, {1}) : probe, 0);
    const Array is_past =
        side == Side::left ? sorts_before(entry, values) : !sorts_before(values, entry);
    rebind(position, where(reshaped(is_past, shape_of(values)), position + left / 2, position));
  }
  return position;
}

}  // namespace

Array sort(const Array& x, SortOptions options) {
  const int axis = checked_axis("sort", options.axis, shape_of(x));
  const std::int64_t length = x.shape(axis);
  if (is_complex(type_of(x)))
    return gather(x, first_positions(x, axis, options.descending, length), axis);
  return cast(sorted({SortOp::values, axis, options.descending}, sortable(x), length), type_of(x));
}

Array argsort(const Array& x, SortOptions options) {
  const int axis = checked_axis("argsort", options.axis, shape_of(x));
  return first_positions(x, axis, options.descending, x.shape(axis));
}

TopK top_k(const Array& x, std::int64_t k, TopKOptions options) {
  const int axis = checked_axis("top_k", options.axis, shape_of(x));
  if (k < 0 || k > x.shape(axis)) {
    refuse("top_k", "k = ", k, " is not from 0 to ", x.shape(axis), ", the extent of axis ", axis,
           " of shape ", shape_of(x));
  }
  const Array indices = first_positions(x, axis, options.largest, k);
  return {gather(x, indices, axis), indices};
}

Array searchsorted(const Array& sorted, const Operand& values, Side side) {
  check_vector("searchsorted", "the sorted array", shape_of(sorted));
  if (values.is_array()) check_same_device("searchsorted", sorted, values.array());
  const bool is_outside = !values.is_array() && !fits(values.scalar(), type_of(sorted));
  if (is_outside) {
    const bool is_low = values.scalar().value().real() < 0;
    return constant(is_low ? 0 : sorted.size(), int64, device_of(sorted));
  }
  // As in NumPy, a number is not rounded to the array's type: 0.1f comes after 0.1.
  const DType usual = result_type(sorted, values);
  const DType dtype = values.is_array() || !is_inexact(usual)
                          ? usual
                          : promote(promote(usual, type_of(sorted)), values.scalar().dtype());
  const Array sought = converted("searchsorted", values, dtype, device_of(sorted));
  return cast(insertion_points(cast(sorted, dtype), sought, side), int64);
}

Array interp(const Array& x, const Array& xp, const Array& fp) {
  check_same_device("interp", x, xp);
  check_same_device("interp", x, fp);
  check_vector("interp", "xp", shape_of(xp));
  if (shape_of(fp) != shape_of(xp) || xp.size() == 0) {
    refuse("interp", "xp and fp need one length of at least 1, but have shapes ", shape_of(xp),
           " and ", shape_of(fp));
  }
  const DType searched = promote(type_of(x), type_of(xp));
  check_real("interp", searched);
  if (is_complex(type_of(fp)))
    return make_complex(interp(x, xp, real(fp)), interp(x, xp, imag(fp)));

  const Array at = reshaped(x, {x.size()});
  const Array above = insertion_points(cast(xp, searched), cast(at, searched), Side::right);
  // Beyond the ends, both are the same point.
  const Array below = maximum(above - 1, 0);
  const auto point = [](const Array& all, const Array& i) {
    return cast(gather(all, i, 0), float64);
  };
  const Array x0 = point(xp, below), x1 = point(xp, above), own = cast(at, float64);
  const Array f0 = point(fp, below), f1 = point(fp, above);
  const Array slope = (f1 - f0) / (x1 - x0), rising = slope * (own - x0) + f0;
  // From an infinite point, only the way back from the other gives a number.
  const Array line = where(isnan(rising), slope * (own - x1) + f1, rising);
  const Array is_level = (x0 == x1) | (own == x0) | (f0 == f1);
  return reshaped(where(isnan(own), own, where(is_level, f0, line)), shape_of(x));
}

}  // namespace lazuli
