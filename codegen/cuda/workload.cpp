#include "codegen/cuda/workload.hpp"

#include <algorithm>
#include <bit>

namespace lazuli::codegen::cuda {

int power_of_two(std::int64_t at_least, int most) {
  return static_cast<int>(
      std::min<std::uint64_t>(std::bit_ceil(static_cast<std::uint64_t>(at_least)), most));
}

Workload::Workload(const Kernel& its_kernel, const graph::Target& its_target)
    : kernel(its_kernel),
      target(its_target),
      traffic(traffic_of(kernel)),
      rows(kernel.rows()),
      outer(kernel.extent_in_launch(outer_axis)) {
  for (const Traffic& each : traffic) item_bytes = std::max(item_bytes, each.item_bytes);
  if (traffic.empty()) item_bytes = 4;
  for (const ValueId id : kernel.live<Load>()) {
    if (rows.empty() ? kernel[id].varies(outer_axis) : kernel.varies_along_row(id))
      loaded_bytes += static_cast<std::int64_t>(itemsize(kernel[id].type));
  }
  for (const ValueId id : kernel.live()) {
    const Value& value = kernel[id];
    if (value.is<Map>() && !rows.empty() && !kernel.varies_along_row(id)) continue;  // once a row
    if (value.is<Map>()) instructions += info(value.as<Map>().op).cost;
    if (value.is<Draw>()) instructions += tuning::draw_cost;
    if (!value.is<Field, Literal>()) ++operations;
  }
}

int Workload::vector_width(AxisId axis, bool may_be_ragged, bool is_moved_back) const {
  for (auto width = static_cast<int>(gpu::vector_bytes / item_bytes); width > 1; width /= 2) {
    // A sub-batch that ended inside a group would leave the next one's groups unaligned.
    if (kernel.is_batched(axis) && kernel.extent_in_launch(axis) % width != 0) continue;
    if (!may_be_ragged && kernel.extent(axis) % width != 0) continue;
    const LaneAnalysis analysis(kernel, {axis, width, 1, is_moved_back});
    std::int64_t balance = 0;
    for (const Traffic& each : traffic) {
      const Lanes lanes = analysis.lanes(each.address);
      const std::int64_t weight =
          each.item_bytes * (each.is_memory ? 1 : tuning::lone_draw_penalty);
      if (lanes != Lanes::uniform) balance += lanes == Lanes::consecutive ? weight : -weight;
    }
    if (balance >= 0) return width;
  }
  return 1;
}

int Workload::row_vector_width() const {
  if (kernel.extent_in_launch(rows[0]) * item_bytes < gpu::vector_bytes) return 1;
  const int even = vector_width(rows[0], false);
  // Rows of an odd length start unaligned; then only narrow types gain from vectors.
  const bool may_be_ragged = kernel.outer() == 1 || item_bytes < 4;
  return may_be_ragged && even * item_bytes < 8 ? vector_width(rows[0], true) : even;
}

int Workload::groups_in_flight(int width) const {
  const std::int64_t bytes = std::max(loaded_bytes, item_bytes);
  const bool is_compute_bound = instructions > tuning::instructions_per_byte * bytes;
  const std::int64_t wanted = tuning::flight_bytes / (bytes * width) * (is_compute_bound ? 2 : 1);
  const std::int64_t affordable = tuning::most_unrolled / (operations * width);
  const std::int64_t most = tuning::most_groups * (width == 1 && item_bytes < 4 ? 2 : 1);
  // A draw's code is long, and several give a thread as much to overlap as more groups would.
  const std::int64_t drawn = most / std::max<std::int64_t>(std::ssize(kernel.live<Draw>()), 1);
  const std::int64_t groups = std::max<std::int64_t>(std::min({wanted, affordable, drawn}), 1);
  return static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(groups)));
}

std::int64_t Workload::neighbouring_rows() const {
  return std::min(longest_run(kernel, outer_axis), outer);
}

bool Workload::is_strided() const {
  const std::int64_t length = kernel.extent(rows[0]);
  // A strided scan gives each row one thread, which needs many rows side by side.
  const bool is_narrow_scan =
      has_scan() && neighbouring_rows() < gpu::warp / 2 && length > gpu::warp;
  // A few short rows side by side fill the same lines of cache, and can then use shuffles.
  const bool are_interleaved = neighbouring_rows() * item_bytes <= gpu::vector_bytes &&
                               length >= gpu::warp / 2 && length <= tuning::longest_interleaved_row;
  return kernel.combining_store() == nullptr && rows_are_strided(kernel) && !is_narrow_scan &&
         !are_interleaved;
}

}  // namespace lazuli::codegen::cuda
