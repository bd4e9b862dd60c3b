#include "codegen/cuda/forms/streamed.hpp"

#include <algorithm>

#include "codegen/cuda/phases/combining.hpp"
#include "codegen/passes/split_rows.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

using tuning::block_threads;
using tuning::unsplit_elements;

/// Splits rows where whole ones would leave the device idle.
void choose_parts(const Workload& work, StreamedSchedule& schedule) {
  const std::int64_t length = work.kernel.extent_in_launch(work.rows[0]);
  const std::int64_t block_rows = std::int64_t{schedule.across} * schedule.rows_in_thread;
  const std::int64_t blocks = ceil_div(work.outer, block_rows);
  const std::int64_t elements = length * std::min(block_rows, work.outer);
  const std::int64_t full = std::int64_t{work.target.processors} * tuning::blocks_to_fill *
                            block_threads / std::min(schedule.threads(), block_threads);
  const std::int64_t unsplit = unsplit_elements * tuning::unsplit_instructions /
                               std::max(work.instructions, tuning::unsplit_instructions);
  std::int64_t parts = 1;
  if (can_split_rows(work.kernel) && blocks < full && elements > unsplit) {
    // Once there is a second launch, even short parts are better than idle multiprocessors.
    const std::int64_t worthwhile =
        std::max(ceil_div(2 * elements, unsplit_elements), work.target.processors / blocks);
    parts =
        std::min({ceil_div(tuning::split_waves * full, blocks), worthwhile, tuning::most_parts});
  }
  const std::int64_t step = std::int64_t{schedule.along} * schedule.layouts.at(work.rows[0]).size();
  schedule.span = ceil_div(ceil_div(length, parts), step) * step;
  schedule.parts = ceil_div(length, schedule.span);
}

/// A block takes one contiguous row.
std::optional<StreamedSchedule> stream_along(const Workload& work) {
  const AxisId row = work.rows[0];
  const int width = work.row_vector_width();
  const Layout layout{work.groups_in_flight(width), width};
  if (!work.kernel.is_batched(row) &&
      work.kernel.extent(row) <= std::int64_t{block_threads} * layout.size())
    return {};
  StreamedSchedule schedule;
  schedule.along = block_threads;
  schedule.layouts[row] = layout;
  choose_parts(work, schedule);
  return schedule;
}

int choose_rows_in_thread(const Workload& work) {
  constexpr int most = tuning::most_rows_in_thread;
  const Kernel& kernel = work.kernel;
  const int even = std::min(work.vector_width(outer_axis, false), most);
  // The last thread of an odd count repeats some rows, which nothing may have overwritten.
  const auto is_per_row = [&](const Store& store) {
    return kernel.row_in(store.axes) == outer_axis;
  };
  const bool may_repeat =
      !kernel.is_batched(outer_axis) && std::ranges::all_of(kernel.stores, is_per_row);
  if (even * work.item_bytes >= 4 || work.outer < 2 * most || !may_repeat) return even;
  return std::max(even, std::min(work.vector_width(outer_axis, true, true), most));
}

/// A block takes many strided rows side by side.
StreamedSchedule stream_across(const Workload& work) {
  const std::int64_t length = work.kernel.extent_in_launch(work.rows[0]);
  const int width = choose_rows_in_thread(work);
  const int groups = static_cast<int>(std::min<std::int64_t>(work.groups_in_flight(width), length));
  const std::int64_t threads_across = ceil_div(work.outer, width);
  StreamedSchedule schedule;
  schedule.is_strided = true;
  schedule.rows_in_thread = width;
  schedule.layouts[work.rows[0]] = {.groups = groups};
  if (work.has_scan()) {
    schedule.across =
        power_of_two(std::max<std::int64_t>(threads_across, gpu::warp), block_threads);
    choose_parts(work, schedule);
    return schedule;
  }

  const bool has_rows_enough = threads_across >= 2 * work.one_wave() &&
                               work.neighbouring_rows() * work.item_bytes >= gpu::line_bytes;
  const int side_by_side = power_of_two(ceil_div(work.neighbouring_rows(), width), gpu::warp);
  if (!has_rows_enough)
    schedule.along = power_of_two(ceil_div(length, groups), block_threads / side_by_side);
  schedule.across = block_threads / schedule.along;

  // Tall, narrow blocks may get through a modest array with no second kernel.
  const int narrowest =
      power_of_two(ceil_div(gpu::sector_bytes, work.item_bytes * width), schedule.across);
  const bool is_underfull = threads_across < std::int64_t{work.target.processors} *
                                                 tuning::blocks_to_fill * schedule.across;
  if (is_underfull && length * schedule.across * width > unsplit_elements &&
      length * narrowest * width <= unsplit_elements) {
    schedule.across = narrowest;
    schedule.along = gpu::most_threads / 2 / narrowest;
  }
  choose_parts(work, schedule);
  return schedule;
}

/// Computes ahead of the loop what a row's elements share. The compiler will not move loads there.
void hoist_row_values(RowBuilder& builder) {
  const Kernel& kernel = builder.kernel;
  std::set<ValueId> shared;
  for (const ValueId id : kernel.live()) {
    if (!kernel.varies_along_row(id)) continue;
    for (const ValueId operand : kernel[id].operands) {
      const Value& value = kernel[operand];
      if (!kernel.varies_along_row(operand) && value.varies(outer_axis) && !value.is_index())
        shared.insert(operand);
    }
  }
  const Sweep sweep = builder.sweep_over(outer_axis);
  for (const ValueId id : shared) {
    if (builder.schedule.rows_in_thread == 1) {
      builder.sweeps.invariant(id);
      continue;
    }
    std::vector<Sink> sinks;
    const Expr array = builder.sweeps.collect(sweep, id, "of_row", sinks);
    builder.sweeps.run(sweep, sinks);
    builder.sweeps.known[id] = {array, Held::Per::lane};
  }
}

}  // namespace

std::optional<StreamedSchedule> choose_streamed(const Workload& work) {
  if (work.kernel.is_resident) return {};
  std::optional<StreamedSchedule> schedule =
      work.is_strided() ? stream_across(work) : stream_along(work);
  if (schedule) schedule->plan_loops(work.kernel, true);
  return schedule;
}

std::string StreamedSchedule::name() const {
  return text(is_strided ? "strided " : "", "rows streamed",
              parts > 1 ? text(" in ", parts, " parts") : "");
}

void StreamedSchedule::verify(const Kernel& kernel) const {
  LAZULI_CHECK(!kernel.is_resident && kernel.rows().size() == 1, "these rows cannot be streamed");
  LAZULI_CHECK(kernel.parts_of(kernel.rows()[0]) != none ||
                   (parts == 1 && !kernel.is_batched(kernel.rows()[0])),
               "a row was not split");
  LAZULI_CHECK(parts * span >= kernel.extent_in_launch(kernel.rows()[0]), "a row is not covered");
}

GeneratedKernel StreamedSchedule::emit(const Kernel& kernel) const {
  RowBuilder builder(kernel, *this, true);
  ValuePrinter& printer = builder.printer;
  Block& out = builder.out();
  const AxisId row = kernel.rows()[0];
  const Expr index = printer.index_type();
  Expr begin = printer.begin(row);
  Expr end = printer.end(row);
  Expr block = builder.block_index();
  if (const AxisId part_axis = kernel.parts_of(row); part_axis != none) {
    // The grid is all the rows' first parts, then all their second ones.
    const Expr unsigned_type("unsigned"), number("blockIdx.x");
    const Expr blocks =
        out.let(unsigned_type, "blocks",
                Expr("gridDim.x") / cast(unsigned_type, printer.extent("parts", parts)));
    const Expr part = out.let(index, "part", number / blocks);
    builder.sweeps.coordinates[part_axis] = part + printer.earlier_parts(row);
    block = cast(index, number % blocks);
    const Expr length = printer.extent("span", span);
    begin = out.let(index, "begin", begin + part * length);
    end = least(begin + length, end);
  }
  const std::int64_t rows_in_block = builder.place_rows(block);
  builder.row_end = out.let(index, "end", end);

  CombiningPhases phases;
  for (const RowLoop& loop : loops) {
    for (const ValueId id : loop.phases) phases.try_emplace(id, builder, id);
  }
  hoist_row_values(builder);
  const Loop steps =
      out.loop(index, "next", begin, builder.row_end, along * layouts.at(row).size(), "LZ_ROLLED");
  builder.step_start = steps.index;
  builder.inside(steps.body, [&] {
    for (const RowLoop& loop : loops) {
      if (loop.row == row) print_step(builder, loop, phases);
    }
  });
  for (auto& [id, phase] : phases) phase.finish();
  if (loops.back().row == outer_axis) print_step(builder, loops.back(), phases);
  return builder.finish({rows_in_block, parts}, threads());
}

}  // namespace lazuli::codegen::cuda
