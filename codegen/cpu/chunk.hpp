// Prints the work on one chunk: a run of consecutive coordinates within which every quotient of
// that coordinate stays the same, so that addresses are plain sums and the loops vectorise.
//
// The loop over the lanes is broken only by scans, and by calls that work on whole arrays, such as
// `exp`. A load that runs past the ends of a row is such a call: in the loop, it would not
// vectorise.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "codegen/passes/row_loops.hpp"
#include "codegen/print/value_printer.hpp"

namespace lazuli::codegen::cpu {

/// A value that is already computed, from the lane that is wanted.
using Held = std::function<Expr(const Expr& lane)>;

/// Takes some values in each lane, and does something with them.
struct Sink {
  ValueIds values;
  std::function<void(Block&, const Exprs& values, const Expr& lane)> take;
};

struct Chunk {
  AxisId axis;  ///< that the lanes run along; `none` for a single lane
  Expr count;
  int capacity;
  std::map<AxisId, Expr> coordinates;  ///< in the first lane
  std::map<ValueId, Held> known;       ///< the results of earlier loops
  Expr host;                           ///< the `HostFunctions`
  /// Scans in place the arrays that hold the fields of each lane's state.
  std::function<void(Block&, ValueId scan, const Exprs& arrays)> scan{};
};

/// A loop over `count` lanes.
Loop lane_loop(Block& out, const Expr& count, std::string_view hint = "");

void print_chunk(const Kernel& kernel, ValuePrinter& printer, Block& out, Chunk chunk,
                 const std::vector<Sink>& sinks);

}  // namespace lazuli::codegen::cpu
