// A product is a library call, unless writing it out would cost more than computing it.
#include <algorithm>
#include <array>

#include "graph/dtypes.hpp"
#include "graph/plan/rewriter.hpp"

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
  if (!rewriter.limits.gpu || !operation.has(may_fuse) || operation.has(may_use_tf32) ||
      operation.rank() != 2)
    return false;
  if (operation.dtype != float32 && operation.dtype != float64) return false;
  const std::int64_t inner = rewriter.out.shape(term.inputs[0])[1];
  return static_cast<std::size_t>(inner) * itemsize(operation.dtype) <= most_row_bytes &&
         byte_count(rewriter.out[term.inputs[1]].operation) <= most_right_bytes &&
         operation.shape[1] >= std::max<std::int64_t>(inner, 2) &&
         operation.shape[0] >= std::int64_t{1024} * rewriter.limits.processors;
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
  if (!is_half(dtype) || rewriter.limits.half_gemm) return rewriter.call_library(term);
  for (int i = 0; i < 2; ++i) term.inputs[i] = rewriter.cast(term.inputs[i], float32);
  term.operation.dtype = float32;
  return rewriter.cast(rewriter.call_library(term), dtype);
}

}  // namespace lazuli::graph
