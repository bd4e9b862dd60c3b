#include "graph/kinds/update.hpp"

#include "graph/gradient/pullback.hpp"
#include "graph/partition/cut.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/reads.hpp"
#include "lazuli/creation.hpp"

namespace lazuli::graph::kind {
namespace {

/// For each update, whether it should become a patch. A chain of updates, each the base of the
/// next, is decided as a whole.
std::vector<bool> find_patches(const Program& program) {
  std::vector<bool> patches(program.terms.size());
  std::vector<bool> seen(program.terms.size());
  std::vector<int> readers(program.terms.size());
  for (const Term& term : program.terms) {
    for (const TermId input : term.inputs) ++readers[input];
  }
  for (TermId last = program.size(); last-- > 0;) {
    std::vector<TermId> chain;
    std::int64_t written = 0;
    TermId base = last;
    for (bool is_first = false; !is_first && program[base].operation.is<Update>() && !seen[base];
         base = program[base].inputs[0]) {
      chain.push_back(base);
      seen[base] = true;
      const std::int64_t size = program[program[base].inputs[1]].size();
      written += size;
      // To write most of an array in place, from its own elements, would take two passes.
      is_first = readers[program[base].inputs[0]] > 1 && 2 * size > program[base].size();
    }
    const bool saves_a_pass = program[last].is_output() && program[base].has(donatable) &&
                              written <= program[base].size() / tuning::in_place_share;
    for (const TermId id : chain)
      patches[id] = saves_a_pass || chain.size() > tuning::most_fused_updates;
  }
  return patches;
}

}  // namespace

Position Region::position_in_base(const ReadSite& site) const {
  Position position{};
  for (int axis = 0; axis < std::ssize(site.shape()); ++axis) {
    const IndexId start = has_axis(started, axis) ? site.start(axis, site.shape()[axis]) : 0;
    position[axis] = site.indices.sum({{site.at[axis], steps[axis]}, {start, 1}});
  }
  return position;
}

std::vector<Position> Update::reads(const ReadSite& site) const {
  IndexTable& indices = site.indices;
  Position in_value = site.at;
  for (int axis = 0; axis < std::ssize(site.shape()); ++axis) {
    if (!has_axis(region.started, axis)) continue;
    const std::int64_t step = region.steps[axis];
    const std::int64_t span = (site.input(1)[axis] - 1) * step + 1;
    const IndexId past_start =
        indices.sum({{site.at[axis], 1}, {site.start(axis, site.shape()[axis]), -1}});
    in_value[axis] = indices.divide(indices.bound(past_start, Border::clamp, span), step);
  }
  return {site.at, in_value};
}

TermId Update::route(Router& router) const {
  if (!router.analysis(find_patches)[router.id()]) return keep(router);
  // The value may read the base, so it is stored before the base changes.
  if (router.readers(router.written[router.id()].inputs[0]).size() > 1)
    router.store(router.input(1), Reason::patched);
  return router.keep_as(Patch{region});
}

void Update::pull_back(const Pullback& at) const {
  const Array &g = at.cotangent(), &value = at.inputs[1];
  at.give(0, [&] { return update(g, zeros_like(value), at.term.values, region.steps); });
  Slicing part = whole(value.shape());
  part.start = at.term.values;
  part.step = region.steps;
  at.give(1, [&] { return strided(g, part); });
}

std::optional<Array> Update::piece(const Cut& cut) const {
  const int axis = cut.part.axis;
  PerAxis start = cut.term.values;
  const std::int64_t step = region.steps[axis];
  const auto first_from = [&](std::int64_t position) {
    return std::clamp<std::int64_t>((position - start[axis] + step - 1) / step, 0,
                                    cut.input_shape(1)[axis]);
  };
  const Part inside{axis, first_from(cut.part.begin), first_from(cut.part.end)};
  Array value = cut.take(1, inside);
  if (value.shape() == cut.shape()) return value;
  start[axis] += inside.begin * step - cut.part.begin;
  return update(cut.take(0, cut.part), value, start, region.steps);
}

std::optional<Array> Blank::piece(const Cut& cut) {
  return blank(cut.shape(), cut.term.operation.dtype, cut.device);
}

}  // namespace lazuli::graph::kind
