// Cutting a scan or a recurrence along its own axis. A piece needs the state that the one before it
// leaves: an array for each element of the state, with one position along that axis.
#pragma once

#include "graph/partition/cut.hpp"

namespace lazuli::graph {

bool carries_along(const Term& term, int axis);

/// Every element of the state, over a piece of the inputs. `carry` is empty at the start.
Arrays continued(const Term& term, Arrays inputs, const Arrays& carry);
/// Which of those is the term's own value.
std::size_t own_component(const Term& term);
/// The carry for a piece that starts just after position `last` of `states`.
Arrays carry_after(const Term& term, const Arrays& states, std::int64_t last);

/// What a piece does to any carry, for pieces that are computed side by side.
Arrays effect_of(const Term& term, const Arrays& inputs);
Arrays applied(const Term& term, const Arrays& effect, const Arrays& carry);

}  // namespace lazuli::graph
