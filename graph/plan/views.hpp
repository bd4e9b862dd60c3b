// Views as index maps: where a term's inputs are read when the term is read at some position.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "graph/ir/program.hpp"
#include "graph/plan/index.hpp"

namespace lazuli::graph {

using InputPositions = std::array<Position, max_inputs>;

/// For a map, a view, a gather or an update. Every position is in range: outside its region, an
/// update reads the nearest element of its value and discards it.
InputPositions input_positions(IndexTable& indices, const Program& program, TermId id,
                               const Position& at);

/// Where element `at` of an update's value lies in its base.
Position position_in_base(IndexTable& indices, const Term& update, const Position& at);

}  // namespace lazuli::graph
