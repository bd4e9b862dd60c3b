#include "codegen/cpu/schedule.hpp"

#include <algorithm>

#include "codegen/passes/split_rows.hpp"
#include "codegen/passes/traffic.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cpu {
namespace {

bool only_reduces(const Kernel& kernel) {
  return std::ranges::all_of(
      kernel.stores, [&](const Store& store) { return kernel.row_in(store.axes) == outer_axis; });
}

/// Whether the rows are short and each starts one element after the last, as a filter's do.
bool are_sliding_windows(const Kernel& kernel, std::int64_t length) {
  if (length > tuning::cpu_longest_window || longest_run(kernel, outer_axis) < length) return false;
  // The array is far smaller than all its windows, so `traffic_of` would leave it out.
  bool slides = false;
  for (const ValueId id : kernel.live<Load>()) {
    const std::int64_t stride = stride_of(kernel, kernel[id].operands[0], outer_axis);
    if (stride > 1) return false;
    slides |= stride == 1 && kernel.varies_along_row(id);
  }
  return slides && only_reduces(kernel);
}

}  // namespace

Scheduled::Scheduled(Kernel its_kernel, const graph::Target& target)
    : kernel(std::move(its_kernel)) {
  const std::vector<AxisId> rows = kernel.rows();
  const std::int64_t length = rows.empty() ? 1 : kernel.extent_in_launch(rows[0]);
  const std::int64_t outer = kernel.extent_in_launch(outer_axis);
  const bool is_short =
      length < (only_reduces(kernel) ? tuning::cpu_shortest_reduced_row : tuning::cpu_lanes);
  schedule.loops = order_row_loops(kernel, true);
  schedule.span = length;
  schedule.lanes_across = rows.empty() || (outer > 1 && is_short) || rows_are_strided(kernel) ||
                          are_sliding_windows(kernel, length);
  schedule.chunk =
      schedule.lanes_across && !is_short ? tuning::cpu_strided_chunk : tuning::cpu_chunk;

  const std::int64_t granule = schedule.lanes_across ? schedule.chunk : 1;
  schedule.outer_per_task = (tuning::cpu_task_elements / length / granule + 1) * granule;
  // A scatter takes its values in order.
  if (kernel.stores[0].scatter) schedule.outer_per_task = outer;
  const std::int64_t tasks = ceil_div(outer, schedule.outer_per_task);
  const std::int64_t wanted = std::int64_t{tuning::cpu_tasks_per_thread} * target.processors;
  if (!rows.empty() && can_split_rows(kernel) && target.processors > 1 && 2 * tasks < wanted) {
    const std::int64_t worthwhile =
        std::min(outer, granule) * length / (2 * tuning::cpu_task_elements);
    schedule.span =
        ceil_div(length, std::clamp<std::int64_t>(std::min(wanted / tasks, worthwhile), 1, length));
    schedule.parts = ceil_div(length, schedule.span);
  }
}

std::optional<std::int64_t> Scheduled::split_span() const {
  const std::vector<AxisId> rows = kernel.rows();
  if (rows.empty() || (schedule.parts == 1 && !kernel.is_batched(rows[0]))) return {};
  return schedule.span;
}

Scheduled Scheduled::for_parts(Kernel parts) const {
  Scheduled same = *this;
  same.kernel = std::move(parts);
  same.schedule.loops = order_row_loops(same.kernel, true);
  return same;
}

std::string Scheduled::name() const {
  if (kernel.rows().empty()) return "elementwise";
  return schedule.lanes_across ? "across rows" : "along rows";
}

std::string to_string(const Scheduled& scheduled) {
  const Schedule& schedule = scheduled.schedule;
  return graph::text(scheduled.name(), ": ", schedule.outer_per_task, " a task, in chunks of ",
                     schedule.chunk,
                     schedule.parts > 1 ? graph::text(", in ", schedule.parts, " parts") : "",
                     "\n  loops: ", describe(scheduled.kernel, schedule.loops), "\n");
}

void verify(const Scheduled& scheduled) {
  const Kernel& kernel = scheduled.kernel;
  LAZULI_CHECK(kernel.live<Transform>().empty() && kernel.combining_store() == nullptr,
               "the planner gave the CPU work that only a GPU kernel can do");
}

}  // namespace lazuli::codegen::cpu
