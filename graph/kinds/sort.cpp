#include "graph/kinds/sort.hpp"

#include <limits>
#include <numeric>

#include "graph/gradient/pullback.hpp"
#include "graph/partition/cut.hpp"
#include "graph/passes/route.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph::kind {
namespace {

DType sorted_type(const Sort& how, const Array& x) {
  return how.op == SortOp::values ? x.dtype() : int64;
}

bool fits_network(const Sort& how, const Array& x, const Target& target) {
  const std::size_t bytes = std::bit_ceil(static_cast<std::size_t>(x.shape(how.axis))) *
                            static_cast<std::size_t>(network_key_bytes(how.op, x.dtype()));
  // Padding against bank conflicts adds less than a quarter.
  return bytes <= std::min(tuning::most_network_bytes, target.shared_bytes * 4 / 5);
}

/// `x` as a matrix whose rows lie along `axis`; `sort_rows` gives a matrix, which is turned back.
template <class SortRows>
Array as_rows(const Array& x, int axis, SortRows sort_rows) {
  std::vector<int> order(static_cast<std::size_t>(x.ndim()));
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  const Array turned = reordered(x, order);
  const Array rows = sort_rows(reshaped(turned, {x.size() / x.shape(axis), x.shape(axis)}));
  return restored(reshaped(rows, with_extent(turned.shape(), -1, rows.shape(1))), order);
}

/// The positions of the first `count` of each long row. They are among the first `count` of its
/// chunks, so a sort of those candidates finds them.
Array select_by_chunks(Router& router, bool is_descending, const Array& rows, std::int64_t count) {
  constexpr std::int64_t chunk = tuning::longest_tournament;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::int64_t height = rows.shape(0), chunks = (rows.shape(1) + chunk - 1) / chunk;
  // The padding sorts last. Infinity saturates in an integer type.
  const double highest =
      is_float(rows.dtype()) ? std::numeric_limits<double>::quiet_NaN() : infinity;
  const Array padding = filled({height, chunks * chunk}, is_descending ? -infinity : highest,
                               rows.dtype(), rows.device());
  const Array padded = update(padding, rows, {}, {1, 1});

  const Array pieces = reshaped(padded, {height, chunks, chunk});
  const Array within = Sort{SortOp::positions, 2, is_descending}.routed(router, pieces, count);
  const Array starts = with_unit_axes(iota(chunks, rows.device()) * chunk, 1);
  const Shape flat{height, chunks * count};
  const Array candidates = reshaped(gather(pieces, within, 2), flat);
  const Array best = Sort{SortOp::positions, 1, is_descending}.routed(router, candidates, count);
  return gather(reshaped(within + starts, flat), best, 1);
}

}  // namespace

Array Sort::routed(Router& router, const Array& x, std::int64_t count) const {
  const std::int64_t length = x.shape(axis);
  const bool is_gpu = router.target.gpu;
  if (is_gpu && op == SortOp::positions && length > tuning::longest_tournament &&
      count <= tuning::most_selected_from_chunk) {
    return as_rows(x, axis, [&](const Array& rows) {
      return select_by_chunks(router, is_descending, rows, count);
    });
  }
  if (is_gpu && fits_network(*this, x, router.target)) {
    return router.add(*this, sorted_type(*this, x), with_extent(x.shape(), axis, count), {x},
                      "sorted on chip");
  }
  return as_rows(x, axis, [&](const Array& rows) {
    const std::int64_t kept = !is_gpu && count <= tuning::most_cpu_selected ? count : length;
    const Array sorted =
        router.add(RadixSort{op, is_descending}, sorted_type(*this, x), {rows.shape(0), kept},
                   {rows}, is_gpu ? "a row does not fit on chip" : "the CPU sorts stored rows");
    return sliced(sorted, 1, 0, count);
  });
}

TermId Sort::route(Router& router) const {
  return router.term_of(routed(router, router.operand(0), router.shape()[axis]));
}

void Sort::pull_back(const Pullback& at) const {
  const Array &x = at.inputs[0], &g = at.cotangent();
  const Array order = sorted({SortOp::positions, axis, is_descending}, x, g.shape(axis));
  const Array all = with_rank(constant(true, boolean, device_of(x)), x.ndim());
  at.add(0, scattered(ScatterOp::replace, zeros_like(x), order, all, g, axis));
}

std::optional<Array> Sort::piece(const Cut& cut) const { return cut.beside(axis_bit(axis)); }

}  // namespace lazuli::graph::kind
