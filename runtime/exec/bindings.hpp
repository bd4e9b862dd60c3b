// What one run of an executable works on, and where its work goes.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/lazy/tape.hpp"
#include "runtime/exec/backend.hpp"

namespace lazuli::runtime {

struct Counters {
  std::atomic<std::int64_t> kernel_launches, fft_calls, gemm_calls, random_calls, solver_calls;
  std::atomic<std::int64_t> plans_built;
};

/// The `Values` of each entry: from the nodes of a tape, or from a compiled function's table.
struct ValueSource {
  std::span<const graph::Tape::Entry> entries{};
  std::span<const graph::Values> table{};
  std::uint64_t edition = 0;            ///< changes whenever the table does
  const graph::Values* turn = nullptr;  ///< in a loop's body

  const graph::Values& operator[](int entry) const {
    if (entry == graph::turn_entry) return *turn;
    return entries.empty() ? table[entry] : entries[entry].node->values;
  }
};

struct KeptLaunch {
  void* kernel;
  std::int64_t blocks;
  std::vector<std::uint64_t> arguments;
};

struct Queue {
  Stream stream;
  Counters* counters;
  /// The work goes into a graph, ours or the caller's. Nothing may then wait, or launch a graph.
  bool is_recorded = false;
  /// If set, it takes the launches in place of the stream.
  std::vector<KeptLaunch>* launches = nullptr;
};

struct Bindings {
  ValueSource values;
  std::span<std::byte* const> buffers;
  std::byte* scratch;
  Queue queue;
};

}  // namespace lazuli::runtime
