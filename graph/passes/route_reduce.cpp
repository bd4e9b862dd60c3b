// Reductions that could not share their neighbours' kernel as they stand. One across the rows of a
// transform or a scan becomes two: one that can, and a small one after it. A sum over the
// coordinates of all pairs of points becomes plain additions.
#include <algorithm>
#include <bit>
#include <vector>

#include "graph/base/dtypes.hpp"
#include "graph/passes/rewriter.hpp"
#include "graph/plan/estimates.hpp"

namespace lazuli::graph {
namespace {

/// Below this, the partial sums would save too little memory.
constexpr std::int64_t fewest_folded_rows = 16;

/// Groups long enough to shrink the output well, and many enough to fill the device.
std::int64_t rows_in_group(std::int64_t kept, std::int64_t rows, std::int64_t length,
                           const Target& target) {
  constexpr std::int64_t group_elements = 32768;
  constexpr std::int64_t most_groups = 4096;  // what the second kernel sums without a third
  const std::int64_t for_parallelism = kept * rows / (std::int64_t{8} * target.processors);
  const std::int64_t wanted = std::max(
      {std::min(for_parallelism, group_elements / length), fewest_folded_rows, rows / most_groups});
  return std::min((wanted + 15) / 16 * 16, rows);
}

TermId fold(Rewriter& rewriter, Term sum, int row_axis) {
  const Operation written = sum.operation;
  const Shape input = rewriter.out.shape(sum.inputs[0]);
  std::vector<int> order;
  for (const bool reduced : {false, true}) {
    for (int axis = 0; axis < written.rank(); ++axis) {
      if (axis != row_axis && has_axis(written.axes, axis) == reduced) order.push_back(axis);
    }
  }
  order.push_back(row_axis);

  const std::int64_t length = input[row_axis];
  const std::int64_t rows = extent_of(input, written.axes);
  const std::int64_t kept = sum.size() / length;
  const std::int64_t group = rows_in_group(kept, rows, length, rewriter.target);
  const TermId partial = rewriter.add({.kind = Kind::fold,
                                       .dtype = written.dtype,
                                       .shape = {kept, (rows + group - 1) / group, length},
                                       .steps = {group, rows}},
                                      {rewriter.permute(sum.inputs[0], order)});
  rewriter.out.store(partial, Reason::outside_row);

  sum.inputs[0] = partial;
  sum.operation.axes = axis_bit(1);
  sum.operation.shape = {kept, 1, length};
  const TermId total = rewriter.out.shape(partial)[1] == 1 ? partial : rewriter.add(sum);
  Shape permuted;
  for (const int axis : order) permuted.push_back(written.shape[axis]);
  return rewriter.unpermute(rewriter.reshape(total, permuted), order);
}

TermId reduce_rows_first(Rewriter& rewriter, Term reduce, int row_axis) {
  Term rows = reduce;
  rows.operation.axes = axis_bit(row_axis);
  rows.operation.shape = rewriter.out.shape(reduce.inputs[0]);
  rows.operation.shape.set(row_axis, 1);
  reduce.inputs[0] = rewriter.add(rows);
  reduce.operation.axes ^= rows.operation.axes;
  return rewriter.add(reduce);
}

/// Whether a term is a little elementwise work on arrays that are all much smaller than it.
bool is_made_by_broadcasting(const Program& program, TermId id) {
  constexpr int most_steps = 32;
  std::vector<TermId> pending{id};
  for (int steps = 0; !pending.empty(); ++steps) {
    const Term& term = program[pending.back()];
    pending.pop_back();
    if (term.size() * 4 <= program[id].size()) continue;
    if (steps >= most_steps || term.is_stored() || term.operation.kind != Kind::map) return false;
    pending.insert(pending.end(), term.inputs.begin(), term.inputs.begin() + term.operation.arity);
  }
  return program[id].arithmetic <= memory_cost / 2;
}

/// As a phase, a short sum would take the kernel's rows for itself. A reduction of its results
/// would then need all of them in memory.
bool is_better_written_out(const Rewriter& rewriter, TermId id, const Term& term) {
  constexpr std::int64_t most_parts = 4;
  const Operation& operation = term.operation;
  return operation.has(may_fuse) && operation.as<Combiner>() == Combiner::sum &&
         !is_half(operation.dtype) && std::has_single_bit(operation.axes) &&
         extent_of(rewriter.out.shape(term.inputs[0]), operation.axes) <= most_parts &&
         !rewriter.is_result(id) && is_made_by_broadcasting(rewriter.out, term.inputs[0]);
}

TermId written_out(Rewriter& rewriter, const Term& sum) {
  const Operation& operation = sum.operation;
  const int axis = std::countr_zero(operation.axes);
  Operation slice{.kind = Kind::view,
                  .op = code(ViewOp::strided),
                  .dtype = operation.dtype,
                  .axes = operation.axes,
                  .shape = operation.shape};
  for (int kept = 0; kept < slice.rank(); ++kept) {
    slice.source[kept] = kept == axis ? no_axis : static_cast<std::int8_t>(kept);
    slice.steps[kept] = kept == axis ? 0 : 1;
  }
  // A sum starts from +0, and so is never -0.
  TermId total = rewriter.add({.kind = Kind::scalar, .dtype = operation.dtype}, {});
  for (Values start{}; start[axis] < rewriter.out.shape(sum.inputs[0])[axis]; ++start[axis]) {
    total = rewriter.map(Op::add, operation.dtype, operation.shape,
                         {total, rewriter.add(slice, {sum.inputs[0]}, start)});
  }
  return total;
}

}  // namespace

TermId route_reduce(Rewriter& rewriter, TermId id, Term term) {
  if (is_better_written_out(rewriter, id, term)) return written_out(rewriter, term);
  const Operation& operation = term.operation;
  const Term input = rewriter.out[term.inputs[0]];
  const Lead& lead = input.lead;
  if (input.is_stored() || !operation.has(may_fuse) || lead.axis == none ||
      operation.axes == axis_bit(lead.axis)) {
    return rewriter.add(term);
  }
  const Shape& shape = input.operation.shape;
  const std::int64_t length = shape[lead.axis];
  if (length == 1 || length * lead.rows != input.size()) return rewriter.add(term);

  const auto op = operation.as<Combiner>();
  if (has_axis(operation.axes, lead.axis)) {
    if (op != Combiner::argmin && op != Combiner::argmax)
      return reduce_rows_first(rewriter, term, lead.axis);
  } else if (op == Combiner::sum && rewriter.target.gpu && lead.is_contiguous &&
             extent_of(shape, operation.axes) >= fewest_folded_rows &&
             length <= longest_resident_row(rewriter.target, operation.dtype, true) / 2) {
    return fold(rewriter, term, lead.axis);
  }
  // Something must be stored, and what the reduction reads is seldom larger than the phase's
  // output.
  if (input.operation.kind == Kind::map) rewriter.out.store(term.inputs[0], Reason::outside_row);
  return rewriter.add(term);
}

}  // namespace lazuli::graph
