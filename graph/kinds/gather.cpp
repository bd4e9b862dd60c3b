#include "graph/kinds/gather.hpp"

#include "graph/gradient/pullback.hpp"
#include "graph/partition/cut.hpp"
#include "graph/plan/reads.hpp"

namespace lazuli::graph::kind {

std::vector<Position> Gather::reads(const ReadSite& site) const {
  std::vector<Position> positions = broadcast_reads(site);
  positions[0][axis] = site.indices.loaded(site.term.inputs[1], positions[1], site.input(0)[axis]);
  return positions;
}

void Gather::pull_back(const Pullback& at) const {
  at.add(0, gathered_back(at.cotangent(), at.inputs[1], axis, at.inputs[0].shape(axis)));
}

std::optional<Array> Gather::piece(const Cut& cut) const {
  if (cut.part.axis != axis) return aligned_piece(cut);
  return cut.made({cut.whole(0), cut.take(1, cut.part)});
}

}  // namespace lazuli::graph::kind
