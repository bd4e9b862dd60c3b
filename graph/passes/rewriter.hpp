// The first pass: gives each term a route, and spells that route out in simpler terms, so that the
// later passes need know nothing of transposed transforms, Hermitian input or partial sums.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "graph/ir/program.hpp"
#include "graph/target.hpp"

namespace lazuli::graph {

Program rewrite(const Program& written, const Target& target);

/// What the rules for each kind of term share.
class Rewriter {
 public:
  Rewriter(const Program& written_program, const Target& device_target);

  const Program& written;
  const Target& target;
  Program out;

  /// The terms of `written` that read one of its terms.
  const std::vector<TermId>& readers(TermId id) const { return readers_[id]; }
  /// Whether a term of `written` outlives the plan.
  bool is_result(TermId id) const;

  // These add to `out`.
  TermId add(Term term);
  TermId add(Operation operation, std::initializer_list<TermId> inputs, const Values& values = {});
  TermId call_library(Term term);
  TermId map(Op op, DType dtype, const Shape& shape, std::initializer_list<TermId> inputs);
  TermId cast(TermId x, DType dtype) { return map(Op::cast, dtype, out.shape(x), {x}); }
  TermId reshape(TermId x, const Shape& shape);
  /// Axis `i` of the result is axis `order[i]` of `x`.
  TermId permute(TermId x, std::span<const int> order);
  TermId unpermute(TermId x, std::span<const int> order);

 private:
  std::vector<std::vector<TermId>> readers_;
};

// One rule for each kind. `term` is term `id` of `written`, with inputs that are already in `out`.
TermId route_fft(Rewriter& rewriter, TermId id, Term term);
TermId route_gemm(Rewriter& rewriter, TermId id, Term term);
TermId route_reduce(Rewriter& rewriter, TermId id, Term term);

}  // namespace lazuli::graph
