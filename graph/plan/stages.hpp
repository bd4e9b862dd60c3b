// Staging bounds the memory around library transforms. In `abs2(fft(x * w))` the product and the
// spectrum must both be stored for cuFFT, but not for every row at once. The three tasks can take
// turns, a sub-batch of rows at a time:
//
//   kernel: x * w                 stage of 4096 rows, 256 a turn
//   library call: fft      ->       kernel: x * w
//   kernel: abs2                    library call: fft
//                                   kernel: abs2
#pragma once

#include "graph/plan/fuse.hpp"

namespace lazuli::graph {

/// Tasks `first` to `end`, exclusive, which take turns. Most stages are one task, run once.
struct Stage {
  int first = 0, end = 0;
  std::int64_t batch = 1, sub_batch = 1;

  std::int64_t turns() const { return (batch + sub_batch - 1) / sub_batch; }
};

struct StagedProgram : FusedProgram {
  std::vector<Stage> stages{};
  /// For each term, whether only one sub-batch of it exists at a time.
  std::vector<bool> is_sub_batched{};
};

StagedProgram form_stages(FusedProgram fused, const Target& target);

std::string to_string(const StagedProgram& staged);
void verify(const StagedProgram& staged);

}  // namespace lazuli::graph
