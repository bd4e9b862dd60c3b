#include "graph/ir/combiner.hpp"

#include <array>

namespace lazuli::graph {

const CombinerInfo& info(Combiner combiner) {
  static constexpr std::array<CombinerInfo, 6> combiners = {{
      {Combiner::sum, "sum", true, false},
      {Combiner::prod, "prod", true, false},
      {Combiner::min, "min", true, false},
      {Combiner::max, "max", true, false},
      {Combiner::argmin, "argmin", true, true},
      {Combiner::argmax, "argmax", true, true},
  }};
  return combiners.at(static_cast<std::size_t>(combiner));
}

}  // namespace lazuli::graph
