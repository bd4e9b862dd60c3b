#include "graph/plan/plan.hpp"

#include "graph/plan/rewriter.hpp"

namespace lazuli::graph {

Plan make_plan(Program written, const Limits& limits, int thrift) {
  for (Term& term : written.terms) {
    if (term.operation.kind == Kind::fft) term.operation.steps[1] >>= thrift;
  }
  Plan plan;
  plan.program = rewrite(written, limits);
  choose_storage(plan, limits);
  form_stages(plan, limits);
  assign_buffers(plan);
  return plan;
}

}  // namespace lazuli::graph
