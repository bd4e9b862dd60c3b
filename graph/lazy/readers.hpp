// A loop is best cut at its whole state: all that the program holds at one moment. That is what an
// `eval` at the end of a turn would store. A tape has only the part that leads to its roots.
#pragma once

#include <vector>

#include "graph/lazy/tape.hpp"

namespace lazuli::graph {

/// The rest of the state: values that the program holds, which are computed from the tape's, and
/// are smaller than those that they keep alive. With `u = f(u)` on the tape, they are `total += u`
/// and each `log.push_back(sum(u))`. Needs the device's evaluation lock.
std::vector<Array> held_readers(const Tape& tape);

}  // namespace lazuli::graph
