#include <algorithm>

#include "codegen/cpu/emit.hpp"
#include "codegen/traffic.hpp"

namespace lazuli::codegen::cpu {
namespace {

/// Enough work to be worth waking a thread for.
constexpr std::int64_t task_elements = 32768;
/// Shorter rows would leave a vector's lanes idle.
constexpr std::int64_t shortest_vector_row = 16;
/// Shorter rows than this spend much of their time adding up their lanes.
constexpr std::int64_t longest_window = 512;

/// Whether the rows are short and each starts one element after the last, as a filter's do.
bool are_sliding_windows(const Kernel& kernel, std::int64_t length) {
  if (length > longest_window || longest_run(kernel, 0) < length) return false;
  // The array is far smaller than all its windows, so it does not count as a stream.
  bool slides = false;
  for (const ValueId id : kernel.live(Code::load)) {
    const ValueId address = kernel[id].operands[0];
    const std::int64_t stride = stride_of(kernel, address, 0);
    if (stride > 1) return false;
    slides |= stride == 1 && kernel[address].row != 0;
  }
  return slides && std::ranges::none_of(kernel.stores, &Store::row);
}

}  // namespace

Schedule choose_schedule(const Kernel& kernel, const graph::Target& target) {
  const std::vector<std::int64_t> rows = kernel.rows();
  const std::int64_t length = rows.empty() ? 1 : kernel.extent_in_launch(rows[0]);
  const std::int64_t outer = kernel.extent_in_launch(0);
  Schedule schedule;
  schedule.span = length;
  schedule.lanes_across = rows.empty() || (outer > 1 && length < shortest_vector_row) ||
                          rows_are_strided(kernel) || are_sliding_windows(kernel, length);
  if (schedule.lanes_across && length >= shortest_vector_row) schedule.chunk = 1024;

  const std::int64_t granule = schedule.lanes_across ? schedule.chunk : 1;
  schedule.outer_per_task = (task_elements / length / granule + 1) * granule;
  const std::int64_t tasks = (outer + schedule.outer_per_task - 1) / schedule.outer_per_task;
  const std::int64_t wanted = 4 * std::int64_t{target.processors};
  if (!rows.empty() && !kernel.is_resident && kernel.may_split && target.processors > 1 &&
      2 * tasks < wanted) {
    const std::int64_t worthwhile = std::min(outer, granule) * length / (2 * task_elements);
    const std::int64_t slots =
        std::clamp<std::int64_t>(std::min(wanted / tasks, worthwhile), 1, length);
    schedule.span = (length + slots - 1) / slots;
    schedule.slots = (length + schedule.span - 1) / schedule.span;
  }
  return schedule;
}

}  // namespace lazuli::codegen::cpu
