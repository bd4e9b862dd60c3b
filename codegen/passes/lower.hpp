// The first two passes of codegen: from a task of the plan to a kernel that can be scheduled.
//
// `lower` gives the kernel an axis for each of the task's loop variables, so that most addresses
// are plain sums. `merge_axes` then joins all the outer axes into one, and those of each row into
// one. A thread finds its place by dividing, but only where an address needs it. For a (5, 6, 7)
// result with a broadcast operand of (5, 1, 1):
//
//   lower                         merge_axes
//   i0 * 42 + i1 * 7 + i2         i
//   i0                            i / 42
//
// So one kernel serves every contiguous array, whatever its rank.
#pragma once

#include <string>
#include <vector>

#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen {

/// A kernel, and the order in which to walk its axes, slowest first.
struct LoopNest {
  Kernel kernel;
  std::vector<AxisId> outer;
  std::vector<std::vector<AxisId>> rows;
  /// The outer axes that a second reduction runs across: see unnest.hpp.
  AxisSet across = 0;
  /// Whether 32-bit indices would do if its axes were never merged. The windows of a long signal
  /// may have 2^32 elements in all, although no address is near that.
  bool fits_32_bits_unmerged = false;
};
inline std::string to_string(const LoopNest& nest) { return to_string(nest.kernel); }
void verify(const LoopNest& nest);

/// Without an `index_type`, it takes the narrowest that serves once the axes are merged.
LoopNest lower(const graph::Plan& plan, const graph::Stage& stage, graph::Task task,
               const graph::Target& target, std::optional<DType> index_type = {});

/// For a task with a wavefront: a kernel that holds only in the interior, where no index meets a
/// border and most updates are known to apply or not. `lower` gives the one for the frame.
LoopNest lower_interior(const graph::Plan& plan, const graph::Stage& stage, graph::Task task,
                        const graph::Target& target);

/// Rows of the same length become the same axis.
Kernel merge_axes(const LoopNest& nest);

}  // namespace lazuli::codegen
