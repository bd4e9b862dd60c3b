#include "graph/kinds/gather.hpp"

#include "graph/plan/reads.hpp"

namespace lazuli::graph::kind {

std::vector<Position> Gather::reads(const ReadSite& site) const {
  std::vector<Position> positions = broadcast_reads(site);
  positions[0][axis] = site.indices.loaded(site.term.inputs[1], positions[1], site.input(0)[axis]);
  return positions;
}

}  // namespace lazuli::graph::kind
