// Cutting an input along an axis that the result does not have, as a sum's is. Each piece gives a
// partial result, and those are merged in order.
#pragma once

#include "graph/partition/cut.hpp"

namespace lazuli::graph {

struct Across {
  int input;
  Part range;  ///< of that input: all that the result depends on
};

/// Reductions, a product's inner axis, scatters that add or take extremes, and views of one
/// position.
std::vector<Across> ways_across(const Program& program, const Term& term);

/// `cut.part` is of the input. Each piece is summed in its own type, and they merge in float64.
Arrays partial_result(const Cut& cut, const Across& way);
Arrays merged(const Term& term, const Arrays& earlier, const Arrays& later);
Array finished(const Term& term, const Arrays& all);

}  // namespace lazuli::graph
