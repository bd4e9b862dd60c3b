#include "graph/plan/plan.hpp"

#include <utility>

#include "graph/passes/cse.hpp"
#include "graph/passes/route.hpp"

namespace lazuli::graph {

Plan make_plan(Program program, const Target& target, int scratch_halvings) {
  const Program merged = eliminate_common_subexpressions(std::move(program));
  RoutedProgram routed = route(merged, target, scratch_halvings);
  FusedProgram fused = fuse(std::move(routed), target);
  StagedProgram staged = form_stages(std::move(fused), target);
  return assign_buffers(std::move(staged));
}

}  // namespace lazuli::graph
