// Tridiagonal systems. Many are swept, by a thread each. Few are solved by cyclic reduction: each
// even equation takes in its two odd neighbours, which leaves a tridiagonal system of half the
// size. Its solution then gives the odd unknowns. That is twice the work of a sequential sweep, and
// each level of it is elementwise.
#include "graph/lazy/seam.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/function.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli {
namespace {

using namespace graph;

/// `lower[0]` and `upper[-1]` are 0.
struct Tridiagonal {
  Array lower, diagonal, upper, side;
};

/// `count` elements along the last axis, from `first` on, `step` apart. Beyond an end they repeat
/// it, and are then only ever multiplied by 0.
Array spaced(const Array& x, std::int64_t first, std::int64_t count, std::int64_t step) {
  const int last = rank_of(x) - 1;
  return sliced(extended(x, last, first, (count - 1) * step + 1, Border::clamp), last, 0, count,
                step);
}

Array by_cyclic_reduction(const Tridiagonal& all) {
  const std::int64_t n = all.side.shape(-1), evens = (n + 1) / 2;
  if (n == 1) return all.side / all.diagonal;
  const auto every_other = [&](std::int64_t first) {
    return Tridiagonal{spaced(all.lower, first, evens, 2), spaced(all.diagonal, first, evens, 2),
                       spaced(all.upper, first, evens, 2), spaced(all.side, first, evens, 2)};
  };
  const Tridiagonal before = every_other(-1), own = every_other(0), after = every_other(1);
  const Array up = -own.lower / before.diagonal, down = -own.upper / after.diagonal;
  const Array even =
      by_cyclic_reduction({up * before.lower, own.diagonal + up * before.upper + down * after.lower,
                           down * after.upper, own.side + up * before.side + down * after.side});

  const Array place = iota(n, device_of(even));
  const auto at = [&](const Array& i) {
    return gather(even, with_rank(i, rank_of(even)), rank_of(even) - 1);
  };
  const Array left = at(place >> 1), right = at((place + 1) >> 1);
  return where((place & 1) == 0, left,
               (all.side - all.lower * left - all.upper * right) / all.diagonal);
}

/// The Thomas algorithm. Its arrays are turned, so that neighbouring threads read neighbouring
/// memory.
Array by_sweeps(const Tridiagonal& all) {
  const int rank = rank_of(all.side);
  const auto turned = [&](const Array& x) { return copied(moveaxis(with_rank(x, rank), -1, 0)); };
  const Array zero = filled(axes_between(shape_of(all.side), 0, rank - 1), 0, type_of(all.side),
                            device_of(all.side));
  const auto eliminate = [](const Arrays& above, const Arrays& row) {
    const Array pivot = row[1] - row[0] * above[0];
    return Arrays{row[2] / pivot, (row[3] - row[0] * above[1]) / pivot};
  };
  const auto substitute = [](const Arrays& below, const Arrays& row) {
    return Arrays{row[1] - row[0] * below[0]};
  };
  const Arrays rows =
      lazuli::scan(eliminate, {zero, zero},
                   {turned(all.lower), turned(all.diagonal), turned(all.upper), turned(all.side)});
  return moveaxis(lazuli::scan(substitute, {zero}, rows, {.reverse = true})[0], 0, -1);
}

}  // namespace

Array solve_tridiagonal(const Array& lower, const Array& diagonal, const Array& upper,
                        const Array& b) {
  constexpr std::string_view name = "solve_tridiagonal";
  Shape shape = shape_of(b);
  DType dtype = boolean;
  for (const Array* x : {&b, &lower, &diagonal, &upper}) {
    check_same_device(name, b, *x);
    check_min_rank(name, shape_of(*x), 1);
    if (x->shape(-1) != b.shape(-1))
      refuse(name, "shapes ", shape_of(*x), " and ", shape_of(b), " differ on the last axis");
    shape = broadcast_shapes(name, shape, shape_of(*x));
    dtype = promote(dtype, type_of(*x));
  }
  dtype = library_type(dtype);
  if (element_count(shape) == 0) return blank(shape, dtype, device_of(b));
  const Array place = iota(shape[-1], device_of(b));
  const bool are_many = element_count(shape) / shape[-1] >=
                        (seam::is_gpu(device_of(b)) ? tuning::fewest_swept_systems
                                                    : tuning::fewest_cpu_swept_systems);
  return (are_many ? by_sweeps : by_cyclic_reduction)(
      {where(place == 0, 0, cast(lower, dtype)), cast(diagonal, dtype),
       where(place == shape[-1] - 1, 0, cast(upper, dtype)), broadcast(cast(b, dtype), shape)});
}

}  // namespace lazuli
