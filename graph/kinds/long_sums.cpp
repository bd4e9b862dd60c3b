#include "graph/kinds/long_sums.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "graph/base/dtypes.hpp"
#include "graph/ops/apply.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/estimates.hpp"

namespace lazuli::graph {
namespace {

/// The elements of an operand, where those that a view repeats count once.
std::int64_t distinct_elements(const RoutedProgram& program, TermId id) {
  std::int64_t count = program[id].size();
  while (!program[id].is_stored() && program[id].operation.is_view()) {
    id = program[id].inputs[0];
    count = std::min(count, program[id].size());
  }
  return count;
}

/// Cuts the last of `axes` into parts of `span`, and drops what is left over. The new axis and the
/// others of `axes` come first, since a tile spans the last axes, and those are what share loads.
Array stacked_parts(const Array& x, AxisMask axes, std::int64_t span) {
  const int last = std::bit_width(axes) - 1;
  const std::int64_t parts = x.shape(last) / span;
  const Shape split = spliced(x.shape(), last, 1, {parts, span});
  std::vector<int> order;
  for (const bool is_summed : {true, false}) {
    for (int axis = 0; axis <= x.ndim(); ++axis) {
      if (has_axis(axes, axis) == is_summed) order.push_back(axis);
    }
  }
  return reordered(reshaped(sliced(x, last, 0, parts * span), split), order);
}

}  // namespace

bool suits_parts(const Target& target, std::int64_t results, std::int64_t length) {
  return target.gpu && length >= tuning::shortest_parted_sum &&
         results <= tuning::parted_results_per_processor * target.processors &&
         results <= tuning::parted_results_per_term * length &&
         results * length >= tuning::tiled_terms_per_processor * target.processors;
}

std::optional<Array> sum_in_parts(Router& router, Op product, const Array& a, const Array& b,
                                  AxisMask axes) {
  if (a.ndim() == max_rank) return {};
  Shape shape = a.shape();
  for (int axis = 0; axis < a.ndim(); ++axis) {
    if (has_axis(axes, axis) && a.shape(axis) != b.shape(axis)) return {};
    shape.set(axis, has_axis(axes, axis) ? 1 : std::max(a.shape(axis), b.shape(axis)));
  }
  const int last = std::bit_width(axes) - 1;
  const std::int64_t results = element_count(shape), length = extent_of(a.shape(), axes);
  // Each line along the last summed axis is at least one part.
  const std::int64_t line = a.shape(last), lines = results * (length / line);
  if (!suits_parts(router.target, results, length) || line < tuning::shortest_part) return {};
  std::int64_t wanted = tuning::partial_sums_per_processor * router.target.processors;
  for (const Array* x : {&a, &b}) {
    const TermId id = router.term_of(*x);
    const std::int64_t elements = distinct_elements(router.routed(), id);
    if (elements * tuning::least_reuse > results * length) return {};
    if (real_type(x->dtype()) == float32)
      wanted = std::max(wanted, elements / tuning::partial_sums_share);
  }
  if (lines > 2 * wanted) return {};

  constexpr std::int64_t unit = tuning::tiled_plain_terms;
  // What is left over of each line adds up, so lines are cut only if they are far too few.
  const std::int64_t most_parts = wanted / lines < tuning::fewest_parts ? 1 : wanted / lines;
  const std::int64_t span = std::min(((line - 1) / (most_parts * unit) + 1) * unit, line);
  const Array products = apply(product, stacked_parts(a, axes, span), stacked_parts(b, axes, span));
  const Array partial = router.add(kind::Reduce{Combiner::sum, axis_bit(last + 1)},
                                   products.dtype(), with_extent(products.shape(), last + 1, 1),
                                   {products}, "a few long sums are cut into parts");
  router.store(router.term_of(partial), Reason::outside_row);
  const Array total =
      reshaped(reduce(Combiner::sum, partial.reshape({-1, results}), axis_bit(0)), shape);

  const std::int64_t left = line % span;
  if (left == 0) return {total};
  const auto left_over = [&](const Array& x) { return sliced(x, last, line - left, left); };
  const Array rest = reduce(Combiner::sum, apply(product, left_over(a), left_over(b)), axes);
  // It gets tiles only in a kernel of its own.
  if (const TermId id = router.term_of(rest); runs_in_tiles(router.routed(), id, router.target))
    router.store(id, Reason::outside_row);
  return apply(Op::add, total, rest);
}

}  // namespace lazuli::graph
