#include "graph/plan/wavefront.hpp"

#include <algorithm>

namespace lazuli::graph {
namespace {

constexpr int lanes = tuning::wavefront_lanes;

int in_whole_groups(int columns) { return (columns + lanes - 1) / lanes * lanes; }

void widen(Reach& reach, const Reach& a, const Reach& b = {}) {
  reach = {std::max(reach.before, a.before + b.before), std::max(reach.after, a.after + b.after)};
}

}  // namespace

Wavefront::Wavefront(const RoutedProgram& program, const std::map<TermId, Footprint>& steps,
                     const std::set<TermId>& stored)
    : shape(program.shape(steps.begin()->first)) {
  std::set<TermId> terms;
  for (const auto& [step, footprint] : steps) {
    terms.insert(step);
    for (const auto& [grid, reads] : footprint.grids) terms.insert(grid);
    margin = std::max(margin, footprint.margin);
    widest_bytes = std::max(widest_bytes, itemsize(program.dtype(step)));
  }
  for (const TermId term : terms)
    levels.push_back({term, !steps.contains(term), stored.contains(term)});
  follow_rows(steps);
  lay_out_frame(steps);
  for (const Level& level : levels) {
    const int rows = level.depth - 1 + (level.is_input ? tuning::wavefront_rows_ahead : 0);
    registers +=
        rows * lanes * std::max(static_cast<int>(itemsize(program.dtype(level.term))) / 4, 1);
  }
}

void Wavefront::follow_rows(const std::map<TermId, Footprint>& steps) {
  std::map<TermId, std::array<Reach, 2>> halos;
  for (const auto& [step, footprint] : steps) {
    int& lag = levels[level_of(step)].lag;
    for (const auto& [grid, reads] : footprint.grids) {
      if (!reads.interior) continue;
      lag = std::max(lag, levels[level_of(grid)].lag + (*reads.interior)[0].after);
      for (const int axis : {0, 1}) {
        widen(halos[step][axis], halos[grid][axis], (*reads.interior)[axis]);
        widen(halo[axis], halos[step][axis]);
      }
    }
    for (const auto& [grid, reads] : footprint.grids) {
      Level& source = levels[level_of(grid)];
      if (reads.interior)
        source.depth = std::max(source.depth, lag - source.lag + (*reads.interior)[0].before + 1);
    }
  }
}

// From the last step to the first, a level holds its slot from its last reader back to itself.
void Wavefront::lay_out_frame(const std::map<TermId, Footprint>& steps) {
  std::vector<int> free_slots;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const Level& own = levels[level_of(step->first)];
    for (const auto& [grid, reads] : step->second.grids) {
      Level& source = levels[level_of(grid)];
      if (source.is_input) continue;
      source.frame_halo = std::max(source.frame_halo, own.frame_halo + reads.farthest);
      frame_halo = std::max(frame_halo, source.frame_halo);
      if (source.slot != none) continue;
      if (free_slots.empty()) free_slots.push_back(slots++);
      source.slot = free_slots.back();
      free_slots.pop_back();
    }
    if (own.slot != none) free_slots.push_back(own.slot);
  }
}

int Wavefront::level_of(TermId term) const {
  const auto found = std::ranges::find(levels, term, &Level::term);
  return found == levels.end() ? none : static_cast<int>(found - levels.begin());
}

Reach Wavefront::strip_halo() const {
  return {in_whole_groups(halo[1].before), in_whole_groups(halo[1].after)};
}

Part Wavefront::interior(int axis) const {
  if (axis == 0) return {0, margin + halo[0].before, shape[0] - margin - halo[0].after};
  return {1, in_whole_groups(margin) + strip_halo().before,
          shape[1] / lanes * lanes - in_whole_groups(margin + halo[1].after)};
}

std::size_t Wavefront::slot_bytes(int side) const {
  const int padded = side + 2 * frame_halo;
  return round_up(static_cast<std::size_t>(padded * padded) * widest_bytes);
}

}  // namespace lazuli::graph
