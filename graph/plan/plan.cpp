#include "graph/plan/plan.hpp"

#include "graph/passes/rewriter.hpp"

namespace lazuli::graph {

Plan make_plan(Program written, const Target& target, int thrift) {
  for (Term& term : written.terms) {
    if (term.operation.kind == Kind::fft) term.operation.steps[1] >>= thrift;
  }
  Plan plan;
  plan.program = rewrite(written, target);
  choose_storage(plan, target);
  form_stages(plan, target);
  assign_buffers(plan);
  return plan;
}

}  // namespace lazuli::graph
