// A loop inside one kernel. If a loop's body is one elementwise kernel, in which each element reads
// only its own state, then a thread can keep that state in registers and take every turn itself. On
// a GPU, so can the threads of a row whose work needs no other row.
//
//   %2 = load p0[i]                        state = p0[i]
//   %3 = multiply (%2, %2)        ->       for each turn: state = state * state
//   p1[i] = %3                             p1[i] = state
#pragma once

#include <optional>
#include <vector>

#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen {

/// One array of the state.
struct Carry {
  ValueId now;  ///< a `Load`, which stands for the state at the start of a turn
  Store next;
  bool is_read;    ///< if not, `now` has no first value to load
  bool is_single;  ///< it has one element, of which every thread keeps a copy
  bool is_stacked;
};

/// A kernel whose axes have been merged, and how it loops.
struct Turns {
  Kernel kernel;
  graph::kind::Loop loop;
  std::vector<Carry> carried{};
  ValueId goes_on = none;
  /// The other loads that are the same in every turn.
  ValueIds fixed{};
  /// The loads that depend on the turn and not on the state, and so can be made early.
  ValueIds ahead{};
};

/// `kernel` is all of `plan`, which is of a `body_for_kernel`. Nothing if elements read one
/// another's states.
std::optional<Turns> find_turns(Kernel kernel, const graph::Plan& plan,
                                const graph::kind::Loop& loop, const std::vector<bool>& is_single);

}  // namespace lazuli::codegen
