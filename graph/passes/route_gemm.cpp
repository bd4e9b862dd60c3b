// A product is a library call, unless writing it out would cost more than computing it.
#include <algorithm>
#include <array>
#include <bit>

#include "graph/base/dtypes.hpp"
#include "graph/passes/rewriter.hpp"

namespace lazuli::graph {
namespace {

/// Whether all that reads a term is a short run of elementwise work, reduced along the last axis.
bool is_only_reduced(const Rewriter& rewriter, TermId id) {
  constexpr int most_steps = 32;
  const std::int64_t size = rewriter.written[id].size();
  std::vector<TermId> pending{id};
  for (int steps = 0; !pending.empty(); ++steps) {
    const TermId current = pending.back();
    pending.pop_back();
    if (steps == most_steps || rewriter.is_result(current)) return false;
    const int last = rewriter.written[current].operation.rank() - 1;
    for (const TermId reader : rewriter.readers(current)) {
      const Operation& operation = rewriter.written[reader].operation;
      if (operation.kind == Kind::reduce && operation.axes == axis_bit(last)) continue;
      const bool is_elementwise = operation.kind == Kind::map || operation.is(ViewOp::reshape);
      if (!is_elementwise || rewriter.written[reader].size() != size ||
          operation.shape[-1] != rewriter.written.shape(id)[-1])
        return false;
      pending.push_back(reader);
    }
  }
  return true;
}

/// A thread can hold rows of the left operand, the right one fits shared memory, and there are rows
/// enough to fill the device: the distances from many points to a few centres.
bool is_narrow(const Rewriter& rewriter, const Term& term) {
  constexpr std::size_t most_row_bytes = 128;
  constexpr std::size_t most_right_bytes = 48 << 10;
  const Operation& operation = term.operation;
  if (!rewriter.target.gpu || !operation.has(may_fuse) || operation.has(may_use_tf32) ||
      operation.rank() != 2)
    return false;
  if (operation.dtype != float32 && operation.dtype != float64) return false;
  const std::int64_t inner = rewriter.out.shape(term.inputs[0])[1];
  return static_cast<std::size_t>(inner) * itemsize(operation.dtype) <= most_row_bytes &&
         byte_count(rewriter.out[term.inputs[1]].operation) <= most_right_bytes &&
         operation.shape[1] >= std::max<std::int64_t>(inner, 2) &&
         operation.shape[0] >= std::int64_t{1024} * rewriter.target.processors;
}

/// The parts into which to cut the inner extent of a large matrix times a few columns. Whole, its
/// tiles of 128 rows would leave processors idle.
std::int64_t inner_parts(const Rewriter& rewriter, const Term& term) {
  constexpr std::int64_t tile_rows = 128, most_columns = 32, shortest_part = 512;
  const Operation& operation = term.operation;
  const std::int64_t processors = rewriter.target.processors;
  if (!rewriter.target.gpu || !operation.has(may_fuse) || operation.has(may_use_tf32) ||
      operation.dtype != float32 || operation.rank() != 2)
    return 1;
  const std::int64_t rows = operation.shape[0];
  const std::int64_t inner = rewriter.out.shape(term.inputs[0])[1];
  if (operation.shape[1] < 4 || operation.shape[1] > most_columns || rows < 16 * processors ||
      rows * inner < processors << 17)
    return 1;
  const auto parts = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(2 * processors * tile_rows / rows)));
  return parts > 1 && inner % parts == 0 && inner / parts >= shortest_part ? parts : 1;
}

/// One batched call for the parts, and their sum.
TermId in_parts(Rewriter& rewriter, Term term, std::int64_t parts) {
  const Shape shape = term.operation.shape;
  const std::int64_t part = rewriter.out.shape(term.inputs[0])[1] / parts;
  term.inputs[0] = rewriter.permute(rewriter.reshape(term.inputs[0], {shape[0], parts, part}),
                                    std::array{1, 0, 2});
  term.inputs[1] = rewriter.reshape(term.inputs[1], {parts, part, shape[1]});
  term.operation.shape = {parts, shape[0], shape[1]};
  term.route = "the inner extent is cut into parts to fill the device";
  const Operation sum{.kind = Kind::reduce,
                      .op = code(Combiner::sum),
                      .dtype = float32,
                      .axes = axis_bit(0),
                      .shape = {1, shape[0], shape[1]}};
  return rewriter.reshape(rewriter.add(sum, {rewriter.call_library(term)}), shape);
}

TermId transposed(Rewriter& rewriter, TermId matrix) {
  const Term& term = rewriter.out[matrix];
  const Operation& view = term.operation;
  const bool is_transpose =
      view.is(ViewOp::strided) && view.source[0] == 1 && view.source[1] == 0 &&
      view.steps[0] == 1 && view.steps[1] == 1 &&
      rewriter.out.shape(term.inputs[0]) == Shape{view.shape[1], view.shape[0]};
  return is_transpose ? term.inputs[0] : rewriter.permute(matrix, std::array{1, 0});
}

}  // namespace

TermId route_gemm(Rewriter& rewriter, TermId id, Term term) {
  const DType dtype = term.operation.dtype;
  if (is_narrow(rewriter, term) && is_only_reduced(rewriter, id)) {
    term.operation.kind = Kind::dot;
    term.inputs[1] = transposed(rewriter, term.inputs[1]);
    term.route = "a narrow product is computed where it is reduced";
    for (int i = 0; i < 2; ++i) rewriter.out.store(term.inputs[i], Reason::product_input);
    return rewriter.add(term);
  }
  if (const std::int64_t parts = inner_parts(rewriter, term); parts > 1)
    return in_parts(rewriter, term, parts);
  if (!is_half(dtype) || rewriter.target.half_gemm) return rewriter.call_library(term);
  for (int i = 0; i < 2; ++i) term.inputs[i] = rewriter.cast(term.inputs[i], float32);
  term.operation.dtype = float32;
  return rewriter.cast(rewriter.call_library(term), dtype);
}

}  // namespace lazuli::graph
