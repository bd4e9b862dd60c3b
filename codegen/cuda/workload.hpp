// What the forms ask about a kernel and its device when they choose a schedule.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/passes/traffic.hpp"
#include "graph/base/text.hpp"

namespace lazuli::codegen::cuda {

/// The elements that one thread holds: `groups` groups of `width` consecutive lanes. A group is one
/// vector access, and neighbouring threads hold neighbouring groups, so that accesses coalesce.
struct Layout {
  int groups = 1, width = 1;

  int size() const { return groups * width; }
  std::string describe() const { return graph::text(groups, " x ", width); }
};

/// The least power of two that is `at_least`, but no more than `most`.
int power_of_two(std::int64_t at_least, int most);

struct Workload {
  Workload(const Kernel& its_kernel, const graph::Target& its_target);

  const Kernel& kernel;
  const graph::Target& target;
  std::vector<Traffic> traffic;
  std::vector<AxisId> rows;
  std::int64_t outer;           ///< coordinates in one launch
  std::int64_t item_bytes = 1;  ///< of the widest element in `traffic`
  /// For each element. The instructions are those of its arithmetic.
  std::int64_t loaded_bytes = 0, instructions = 0, operations = 0;

  /// The threads that put one full block on each multiprocessor.
  std::int64_t one_wave() const { return std::int64_t{target.processors} * gpu::most_threads; }
  bool has_scan() const { return !kernel.live<Scan>().empty(); }
  /// The widest vector along an axis that most of the traffic can use. A ragged one does not divide
  /// the axis, so that the last group is short or, if `is_moved_back`, overlaps the one before.
  int vector_width(AxisId axis, bool may_be_ragged, bool is_moved_back = false) const;
  /// The same along the longest row, where a ragged vector pays only sometimes.
  int row_vector_width() const;
  /// Enough groups to keep the memory busy, and to share a long computation's constants.
  int groups_in_flight(int width) const;
  /// How many rows lie side by side in memory.
  std::int64_t neighbouring_rows() const;
  /// Whether neighbouring threads should be in neighbouring rows.
  bool is_strided() const;
};

}  // namespace lazuli::codegen::cuda
