// Sorting, selection, and searches in sorted arrays. Sorts are stable, and NaN is the greatest
// value.
#pragma once

#include <cstdint>

#include "lazuli/array.hpp"
#include "lazuli/reduce.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

struct SortOptions {
  Named _{};
  int axis = -1;
  bool descending = false;
};
Array sort(const Array& x, SortOptions options = {});
/// The int64 positions that would sort `x`.
Array argsort(const Array& x, SortOptions options = {});

struct TopKOptions {
  Named _{};
  int axis = -1;
  bool largest = true;
};
/// In order; of equal values, the first.
struct TopK {
  Array values, indices;
};
TopK top_k(const Array& x, std::int64_t k, TopKOptions options = {});

Array median(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
/// By linear interpolation. The axes of an array `q` come first in the result.
Array quantile(const Array& x, const Operand& q, const Axes& axes = {}, ReduceOptions options = {});
// The same, of the elements that are not NaN.
Array nanmedian(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array nanquantile(const Array& x, const Operand& q, const Axes& axes = {},
                  ReduceOptions options = {});

enum class Side { left, right };
/// Where each value would go in an ascending vector, as int64.
Array searchsorted(const Array& sorted, const Operand& values, Side side = Side::left);
/// The line through the points `(xp, fp)` at `x`, level beyond the ends. `xp` must ascend.
Array interp(const Array& x, const Array& xp, const Array& fp);
/// The distinct elements, ascending. Waits, since its size depends on the data.
Array unique(const Array& x);

}  // namespace lazuli
#pragma GCC visibility pop
