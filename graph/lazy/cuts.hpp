// Where to cut lazy work. A good cut is the program's state at one moment: all that it held then, and
// nothing else. That is what an `eval` at the end of a turn would store.
//
// Each function takes a tape that has just been recorded, under the device's evaluation lock.
#pragma once

#include <vector>

#include "graph/lazy/tape.hpp"

namespace lazuli::graph {

/// The rest of the state: values that the program holds, which are computed from the tape's, and are
/// smaller than those that they keep alive. With `u = f(u)` on the tape, they are `total += u` and
/// each `log.push_back(sum(u))`.
std::vector<Array> held_readers(const Tape& tape);

/// The tape's operations, as nearly as is known in the order in which the program wrote them.
std::vector<int> in_written_order(const Tape& tape);

/// A state from about half way through the tape. It has no entries if the tape cannot be cut.
struct Halfway {
  std::vector<int> entries;
  std::size_t bytes = 0;  ///< of those that the second half reads
};
Halfway halfway_state(const Tape& tape);

}  // namespace lazuli::graph
