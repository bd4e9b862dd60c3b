#include "graph/plan/reads.hpp"

namespace lazuli::graph {

IndexId ReadSite::start(int axis, std::int64_t extent) const {
  return term.origin == none ? indices.sum({}, term.values[axis])
                             : indices.start(term.origin, axis, extent);
}

std::vector<Position> broadcast_reads(const ReadSite& site) {
  std::vector<Position> positions(site.term.inputs.size());
  for (int i = 0; i < std::ssize(positions); ++i) {
    const Shape& input = site.input(i);
    for (int axis = 0; axis < std::ssize(input); ++axis) {
      if (input[axis] > 1) positions[i][axis] = site.at[broadcast_axis(site.shape(), input, axis)];
    }
  }
  return positions;
}

std::vector<Position> input_positions(IndexTable& indices, const RoutedProgram& program, TermId id,
                                      const Position& at) {
  const ReadSite site{indices, program, program[id], at};
  return ask<std::vector<Position>>(site.term.operation,
                                    [&](const HasReads auto& kind) { return kind.reads(site); });
}

}  // namespace lazuli::graph
