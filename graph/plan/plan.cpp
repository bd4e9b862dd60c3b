#include "graph/plan/plan.hpp"

#include <algorithm>
#include <utility>

#include "graph/passes/cse.hpp"
#include "graph/passes/expand_transforms.hpp"
#include "graph/passes/lifetimes.hpp"
#include "graph/passes/loops.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/segments.hpp"

namespace lazuli::graph {

Plan make_plan(Program program, const Target& target, int scratch_halvings) {
  Program merged = outline_loops(eliminate_common_subexpressions(std::move(program)));
  const Program expanded = expand_transforms(std::move(merged), target, scratch_halvings);
  RoutedProgram routed = route(expanded, target, scratch_halvings);
  if (routed.outputs.size() > 1) routed = reordered(routed, small_results_last(routed));
  FusedProgram fused = fuse(std::move(routed), target);
  if (std::ranges::count(fused.program.terms, Reason::kernel_full, &RoutedTerm::reason) > 1) {
    routed = route(reordered(expanded, written_order(expanded)), target, scratch_halvings);
    cut_into_segments(routed);
    fused = fuse(std::move(routed), target);
  }
  StagedProgram staged = form_stages(std::move(fused), target);
  return assign_buffers(std::move(staged));
}

}  // namespace lazuli::graph
