#include "graph/plan/plan.hpp"

#include <algorithm>
#include <utility>

#include "graph/passes/components.hpp"
#include "graph/passes/cse.hpp"
#include "graph/passes/expand_transforms.hpp"
#include "graph/passes/lifetimes.hpp"
#include "graph/passes/loops.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/join_steps.hpp"
#include "graph/plan/patches.hpp"
#include "graph/plan/segments.hpp"

namespace lazuli::graph {

Plan make_plan(Program program, const Target& target, int scratch_halvings) {
  Program merged = outline_loops(eliminate_common_subexpressions(std::move(program)));
  const Program expanded =
      expand_transforms(split_components(std::move(merged), target), target, scratch_halvings);
  RoutedProgram routed = route(expanded, target, scratch_halvings);
  if (routed.outputs.size() > 1) routed = reordered(routed, small_results_last(routed));
  routed = with_patches_early(std::move(routed));
  std::optional<FusedProgram> joined = join_steps(routed, target);
  FusedProgram fused = fuse(std::move(routed), target);
  if (std::ranges::count(fused.program.terms, Reason::kernel_full, &RoutedTerm::reason) > 1) {
    routed = with_patches_early(
        route(reordered(expanded, written_order(expanded)), target, scratch_halvings));
    cut_into_segments(routed);
    fused = fuse(std::move(routed), target);
  }
  if (joined && traffic(*joined) * tuning::least_joining_gain <= traffic(fused))
    fused = std::move(*joined);
  StagedProgram staged = form_stages(std::move(fused), target);
  return assign_buffers(std::move(staged));
}

}  // namespace lazuli::graph
