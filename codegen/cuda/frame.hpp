// What the parts of the CUDA emitter share while they print one kernel.
//
// In the printed code, `rows` is the block's `lz_rows`, `along` and `across` are this thread's
// place in it, `o` is the outer coordinate, clamped, and `is_row` says that it needed no clamping.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codegen/cuda/schedule.hpp"
#include "codegen/cuda/sweep.hpp"

namespace lazuli::codegen::cuda {

struct Frame {
  Frame(const Kernel& the_kernel, const Schedule& its_schedule)
      : kernel(the_kernel),
        schedule(its_schedule),
        printer(kernel, Dialect::cuda),
        sweeps(kernel, printer, out) {}

  const Kernel& kernel;
  const Schedule& schedule;
  Printer printer;
  Lines functions;  ///< ahead of the kernel
  Lines out;        ///< its body
  SweepPrinter sweeps;
  std::set<int> butterflies;  ///< the radices in `functions`
  std::vector<std::byte> table;
  std::map<std::string, std::size_t> table_parts;  ///< where each starts
  std::size_t shared_bytes = 0;

  /// Shared memory has one user at a time, who begins with a barrier.
  void need_shared(std::size_t bytes) { shared_bytes = std::max(shared_bytes, bytes); }
  std::string block_index() const { return text("(", printer.index_type(), ")blockIdx.x"); }
  /// Over a resident row, or over the current step of a streamed one.
  Sweep row_sweep(std::int64_t row);
  /// Over the values that a row has one of.
  Sweep outer_sweep() const;
};

// Each prints the code before a loop along the row, for one step of it, and after it. A resident
// row is one step.
void start_phase(Frame& frame, ValueId id);
/// A pass of reductions, of scans, or of stores alone.
void print_step(Frame& frame, const Pass& pass);
void finish_phase(Frame& frame, ValueId id);

/// Where a store along rows is better done through shared memory: the sink that gathers its values,
/// with the store itself added to `afterwards`.
std::optional<Sink> staging_sink(Frame& frame, const Store& store, const Sweep& sweep,
                                 Lines& afterwards);

/// The whole body of a tiled kernel.
Grid print_tiled(Frame& frame);

/// A transform, and every read of it.
void print_transform(Frame& frame, ValueId id);

}  // namespace lazuli::codegen::cuda
