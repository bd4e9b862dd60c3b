// The schedule of a CPU kernel. Threads take tasks, and a task goes in chunks of consecutive
// coordinates. The work on a chunk is plain loops over its lanes, for the C compiler to vectorise.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/generate.hpp"
#include "codegen/passes/row_loops.hpp"
#include "codegen/passes/turns.hpp"

namespace lazuli::codegen::cpu {

struct Schedule {
  /// Lanes are neighbouring rows, or elements where there are no rows; else they run along a row.
  bool lanes_across = true;
  int chunk = 0;
  std::int64_t outer_per_task = 1;
  std::int64_t span = 0;   ///< the elements of a row that one task takes
  std::int64_t parts = 1;  ///< of a row in one launch
  std::vector<RowLoop> loops;
};

/// The same members as `cuda::Scheduled`.
struct Scheduled {
  Scheduled(Kernel its_kernel, const graph::Target& target);

  std::optional<std::int64_t> split_span() const;
  Scheduled for_parts(Kernel parts) const;
  std::string name() const;

  Kernel kernel;
  Schedule schedule;
};

std::string to_string(const Scheduled& scheduled);
void verify(const Scheduled& scheduled);
GeneratedKernel emit(const Scheduled& scheduled);
GeneratedKernel emit_looped(const Turns& turns, const graph::Target& target);

}  // namespace lazuli::codegen::cpu
