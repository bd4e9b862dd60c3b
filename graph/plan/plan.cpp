#include "graph/plan/plan.hpp"

#include <utility>

#include "graph/passes/cse.hpp"
#include "graph/passes/expand_transforms.hpp"
#include "graph/passes/loops.hpp"
#include "graph/passes/route.hpp"

namespace lazuli::graph {

Plan make_plan(Program program, const Target& target, int scratch_halvings) {
  Program merged = outline_loops(eliminate_common_subexpressions(std::move(program)));
  const Program expanded = expand_transforms(std::move(merged), target, scratch_halvings);
  RoutedProgram routed = route(expanded, target, scratch_halvings);
  FusedProgram fused = fuse(std::move(routed), target);
  StagedProgram staged = form_stages(std::move(fused), target);
  return assign_buffers(std::move(staged));
}

}  // namespace lazuli::graph
