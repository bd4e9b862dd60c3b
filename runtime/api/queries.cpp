// The array functions that have to wait for a value: their answer, or its shape, depends on data.
#include "graph/lazy/primitives.hpp"
#include "graph/lazy/seam.hpp"
#include "graph/ops/apply.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/searching.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/eval.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"
#include "lazuli/sort.hpp"
#include "runtime/pieces/pieces.hpp"

namespace lazuli {
namespace {

Array flatnonzero_by_pieces(const Array& x) {
  std::vector<Array> found;
  // The mask is as wide as its running count, so that a piece leaves room for that.
  const Array mask = flatten(x).astype(boolean).astype(int32);
  runtime::for_each_piece(mask, [&](const graph::Part& part, const Array& piece) {
    eval(found.emplace_back(flatnonzero(piece) + part.begin));
  });
  return concatenate(found);
}

}  // namespace

bool allclose(const Operand& a, const Operand& b, Tolerance tolerance) {
  graph::frame_of("allclose", a, b);
  return all(isclose(a, b, tolerance)).item<bool>();
}

bool array_equal(const Array& a, const Array& b) {
  graph::check_same_device("array_equal", a, b);
  return a.shape() == b.shape() && all(a == b).item<bool>();
}

Array flatnonzero(const Array& x) {
  if (x.size() == 0) return graph::blank({0}, int64, x.device());
  if (graph::node_of(x)->reads_file && !x.is_evaluated()) return flatnonzero_by_pieces(x);
  const Array counts = graph::nonzero_so_far(x);
  eval(counts);
  return graph::positions_passing(counts, counts(-1).item<std::int64_t>());
}

std::vector<Array> nonzero(const Array& x) {
  graph::check_min_rank("nonzero", x.shape(), 1);
  return unravel_index(flatnonzero(x), x.shape());
}

Array graph::seam::flatnonzero(const Array& mask) { return lazuli::flatnonzero(mask); }

Array unique(const Array& x) {
  Array all = sort(flatten(x));
  if (all.size() <= 1) return all;
  eval(all);
  const Array before = roll(all, 1, 0);
  const Array is_repeat = (all == before) | (isnan(all) & isnan(before));
  return take(all, flatnonzero((graph::iota(all.size(), all.device()) == 0) | !is_repeat));
}

}  // namespace lazuli
