#include "codegen/cuda/forms/resident.hpp"

#include <algorithm>

#include "codegen/cuda/phases/combining.hpp"
#include "codegen/cuda/phases/elimination.hpp"
#include "codegen/cuda/phases/fft.hpp"
#include "codegen/cuda/phases/history.hpp"
#include "codegen/cuda/phases/sorting.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

void cover_rows(const Workload& work, int width, ResidentSchedule& schedule) {
  for (const AxisId row : work.rows) {
    const int lanes = row == work.rows[0] ? width : 1;
    const std::int64_t groups = ceil_div(ceil_div(work.kernel.extent(row), lanes), schedule.along);
    schedule.layouts[row] = {static_cast<int>(groups), lanes};
  }
}

/// The shared memory in which the rows of a block meet for a combining store.
std::size_t exchange_bytes(const Kernel& kernel, const ResidentSchedule& schedule) {
  const Store* store = kernel.combining_store();
  if (store == nullptr || schedule.across == 1) return 0;
  const int elements = schedule.threads() * schedule.layouts.at(kernel.row_in(store->axes)).size();
  return static_cast<std::size_t>(elements) * itemsize(kernel[store->value].type);
}

ResidentSchedule hold_along(const Workload& work) {
  const std::int64_t length = work.kernel.extent(work.rows[0]);
  const int width = work.row_vector_width();
  const std::int64_t vectors = ceil_div(length, width);
  const int groups = work.kernel.is_resident ? std::max(tuning::resident_elements / width,
                                                        vectors > gpu::most_threads / 2 ? 4 : 2)
                                             : work.groups_in_flight(width);
  ResidentSchedule schedule;
  schedule.along = power_of_two(ceil_div(vectors, groups), gpu::most_threads);
  // One access of a row's threads should fill a sector.
  if (length * work.item_bytes > gpu::sector_bytes)
    schedule.along = std::max(
        schedule.along, power_of_two(gpu::sector_bytes / (width * work.item_bytes), gpu::warp));
  const int useful =
      std::max(power_of_two(most_rows_to_combine(work.kernel), tuning::block_threads),
               gpu::warp / schedule.along);
  schedule.across = std::clamp(tuning::block_threads / schedule.along, 1, useful);
  cover_rows(work, width, schedule);
  fit_combined_rows(work, schedule);
  return schedule;
}

ResidentSchedule hold_across(const Workload& work) {
  const std::int64_t length = work.kernel.extent(work.rows[0]);
  const int rows_in_sector =
      static_cast<int>(std::max<std::int64_t>(gpu::sector_bytes / work.item_bytes, 2));
  ResidentSchedule schedule;
  schedule.is_strided = true;
  schedule.along =
      power_of_two(ceil_div(length, tuning::strided_elements / (work.item_bytes > 4 ? 2 : 1)),
                   gpu::most_threads / std::min(rows_in_sector, 8));
  if (length > std::int64_t{tuning::most_resident_elements} * schedule.along)
    schedule.along =
        power_of_two(ceil_div(length, tuning::most_resident_elements), gpu::most_threads);
  schedule.across = std::min(std::max(tuning::block_threads / schedule.along, 2 * rows_in_sector),
                             gpu::most_threads / schedule.along);
  cover_rows(work, 1, schedule);
  return schedule;
}

/// A few threads of one warp share each matrix: as few as can hold it, since each shuffle then
/// serves more matrices.
ResidentSchedule hold_matrices(const Workload& work) {
  const Kernel& kernel = work.kernel;
  const ValueIds phases = kernel.live<Elimination>();
  const std::int64_t longest = kernel.extent(work.rows[0]);
  ResidentSchedule schedule;
  schedule.has_fixed_lengths = true;
  schedule.along = power_of_two(ceil_div(longest, tuning::matrix_words_in_thread), gpu::warp);
  for (const ValueId id : phases)
    schedule.along = std::max(schedule.along, fewest_elimination_threads(kernel[id]));

  std::size_t bytes = 0;
  for (const ValueId id : phases)
    bytes = std::max(bytes, elimination_bytes(kernel[id], schedule.along));
  schedule.across = tuning::elimination_block_threads / schedule.along;
  while (schedule.threads() > gpu::warp && schedule.across * bytes > gpu::plain_shared_bytes)
    schedule.across /= 2;
  cover_rows(work, work.vector_width(work.rows[0], false), schedule);
  return schedule;
}

/// As few threads as can hold a row's keys, since comparisons within a thread are the cheapest.
ResidentSchedule hold_sorted_rows(const Workload& work) {
  const Kernel& kernel = work.kernel;
  const ValueIds phases = kernel.live<Sorting>();
  ResidentSchedule schedule;
  schedule.has_fixed_lengths = true;
  schedule.along = power_of_two(
      ceil_div(kernel.extent(work.rows[0]), tuning::most_resident_elements), gpu::most_threads);
  for (const ValueId id : phases)
    schedule.along = std::max(schedule.along, sorting_threads(kernel, id));
  schedule.across = std::max(tuning::sorting_block_threads / schedule.along, 1);
  cover_rows(work, work.vector_width(work.rows[0], false), schedule);
  return schedule;
}

ResidentSchedule choose_threads(const Workload& work) {
  if (!work.kernel.live<Sorting>().empty()) return hold_sorted_rows(work);
  if (!work.kernel.live<Transform>().empty()) return choose_threads_for_transforms(work);
  if (!work.kernel.live<Elimination>().empty()) return hold_matrices(work);
  return work.is_strided() ? hold_across(work) : hold_along(work);
}

void print_loop(RowBuilder& builder, const ResidentSchedule& schedule, const RowLoop& loop) {
  if (!loop.phases.empty() && builder.kernel[loop.phases[0]].is<Transform>()) {
    const ValueId id = loop.phases[0];
    return print_transform(builder, id, schedule.transforms.at(fft_size(builder.kernel[id])));
  }
  if (!loop.phases.empty() && builder.kernel[loop.phases[0]].is<Elimination>())
    return print_elimination(builder, loop.phases[0]);
  if (!loop.phases.empty() && builder.kernel[loop.phases[0]].is<Sorting>())
    return print_sorting(builder, loop.phases[0]);
  CombiningPhases phases;
  for (const ValueId id : loop.phases) phases.try_emplace(id, builder, id);
  print_step(builder, loop, phases);
  for (const ValueId id : loop.phases) phases.at(id).finish();
}

Grid place_rows_in_runs(RowBuilder& builder, const ResidentSchedule& schedule) {
  ValuePrinter& printer = builder.printer;
  const std::int64_t blocks = ceil_div(schedule.run, schedule.across);
  const Expr count = printer.extent("blocks_in_run", blocks);
  const Expr run = printer.extent("run", schedule.run);
  const Expr start =
      builder.out().let(printer.index_type(), "start", builder.block_index() / count * run);
  builder.place_row(start + builder.block_index() % count * schedule.across + builder.across,
                    start + run);
  return {schedule.run, blocks};
}

/// Fetches into the cache what a later row's first transform will load.
void print_prefetches(RowBuilder& builder, std::int64_t rows_ahead) {
  const Kernel& kernel = builder.kernel;
  ValuePrinter& printer = builder.printer;
  const Expr own = builder.sweeps.coordinates.at(outer_axis);
  const Expr later = own + printer.extent("rows_ahead", rows_ahead);
  const ValueIds inputs = kernel.needs(kernel[kernel.live<Transform>().front()].operands);
  builder.inside(builder.out().when(later < printer.end(outer_axis)), [&] {
    builder.sweeps.known.clear();
    builder.sweeps.coordinates[outer_axis] = later;
    for (const Traffic& traffic : traffic_of(kernel)) {
      const auto is_index = [&](ValueId id) { return kernel[id].is_index(); };
      if (std::ranges::count(inputs, traffic.load) == 0 || !kernel[traffic.load].is<Load>() ||
          !std::ranges::all_of(kernel.needs({&traffic.address, 1}), is_index))
        continue;
      const Expr memory = printer.pointer(kernel[traffic.load].pointer());
      const auto fetch = [&](Block& out, const Element& element) {
        out.when(equal(element.lane, 0)).run(Expr("lz_prefetch")(memory + element.values[0]));
      };
      builder.sweeps.run(builder.sweep_over(kernel.row_of(traffic.address)),
                         {{{traffic.address}, fetch}});
    }
  });
  builder.sweeps.coordinates[outer_axis] = own;
}

/// For a combining store, as in Welch's mean of spectra. A block takes one part of the outer axis,
/// `across` rows at a time. It combines them in registers, and stores one row at the end.
Grid print_combining_rows(RowBuilder& builder, const ResidentSchedule& schedule,
                          const Store& store) {
  const Kernel& kernel = builder.kernel;
  ValuePrinter& printer = builder.printer;
  Block& out = builder.out();
  const Axis& parts = kernel.axes[kernel.parts_of(outer_axis)];
  const AxisId row = kernel.row_in(store.axes);
  const Layout layout = schedule.layouts.at(row);
  const Expr index = printer.index_type(), type = printer.type(store.value);

  const Expr count = printer.extent("parts", parts.split.parts_in_period());
  const Expr period = printer.extent("period", parts.split.period);
  const Expr span = printer.extent("span", parts.split.span);
  const Expr start = out.let(index, "start", builder.block_index() / count * period);
  const Expr first = out.let(index, "first", start + builder.block_index() % count * span);
  const Expr last = out.let(index, "last", least(first + span, start + period));

  const AccumulatorPrinter accumulator(kernel, printer, *store.combiner, {store.value}, false);
  const Expr x("x"), y("y");
  Block body;
  accumulator.merge(body, {x}, {y});
  body.give(x);
  const Expr merge = out.lambda("merge", {{type, x.code()}, {type, y.code()}}, std::move(body));
  const Expr totals = out.array(type, "totals", layout.size());
  const Loop each = out.unrolled("e", layout.size());
  accumulator.clear(each.body, {totals[each.index]});

  const Loop rows = out.loop(index, "next", first, last, schedule.across, "LZ_ROLLED");
  const auto take = [&](Block& block, const Element& element) {
    accumulator.append(block.when(builder.has_row), {totals[element.index]}, element.values);
  };
  builder.inside(rows.body, [&] {
    builder.place_row(rows.index + builder.across, last);
    for (RowLoop loop : schedule.loops) {
      if (std::erase_if(loop.stores,
                        [](const Store& other) { return other.combiner.has_value(); }) == 0) {
        print_loop(builder, schedule, loop);
      } else {
        builder.sweeps.run(builder.sweep_over(row), {{{store.value}, take}}, loop.stores);
      }
    }
  });

  const Expr shared = builder.borrow_shared(exchange_bytes(kernel, schedule));
  const Expr length = printer.end(row);
  out.run(Expr("lz_store_combined")
              .of(builder.rows, layout.groups, layout.width)(
                  printer.pointer(store.pointer) + builder.block_index() * length, length, totals,
                  merge, shared));
  return {kernel.outer(), parts.extent};
}

}  // namespace

std::int64_t most_rows_to_combine(const Kernel& kernel) {
  const AxisId parts = kernel.parts_of(outer_axis);
  return parts == none ? gpu::most_threads : kernel.axes[parts].split.span;
}

void fit_combined_rows(const Workload& work, ResidentSchedule& schedule) {
  while (exchange_bytes(work.kernel, schedule) > work.target.shared_bytes) schedule.across /= 2;
}

ResidentSchedule choose_resident(const Workload& work) {
  ResidentSchedule schedule = choose_threads(work);
  schedule.plan_loops(work.kernel, false);
  return schedule;
}

std::string ResidentSchedule::name() const {
  return is_strided ? "strided rows on chip" : "rows on chip";
}

std::string ResidentSchedule::describe(const Kernel& kernel) const {
  std::string words = describe_rows(kernel);
  for (const auto& [size, plan] : transforms) {
    words += text("\n  ", size.points, " points by radix");
    for (const FftPass& pass : plan.passes) words += text(" ", pass.radix);
  }
  if (blocks_per_processor > 1)
    words += text("\n  registers for ", blocks_per_processor, " blocks");
  if (rows_ahead != 0) words += text("\n  prefetches ", rows_ahead, " rows ahead");
  if (span != 0) words += text("\n  a block goes through ", span, " rows");
  if (run != 0) words += text("\n  a new block every ", run, " rows");
  return words;
}

void ResidentSchedule::verify(const Kernel& kernel) const {
  for (const AxisId row : kernel.rows()) {
    LAZULI_CHECK(std::int64_t{along} * layouts.at(row).size() >= kernel.extent(row), "a row of ",
                 kernel.extent(row), " is not covered");
  }
  for (const auto& [size, plan] : transforms)
    LAZULI_CHECK(!plan.passes.empty(), along, " threads cannot transform ", size.points, " points");
  LAZULI_CHECK(kernel.live<Elimination>().empty() || (can_shuffle() && along <= gpu::warp),
               "a matrix is not within one warp");
  if (const Store* store = kernel.combining_store()) {
    LAZULI_CHECK(is_row_major(kernel, store->address, kernel.parts_of(outer_axis),
                              kernel.row_in(store->axes)),
                 "a combining store must write one row for each part");
  }
}

void ResidentSchedule::print(RowBuilder& builder, const RowLoop& loop) const {
  print_loop(builder, *this, loop);
}

GeneratedKernel ResidentSchedule::emit(const Kernel& kernel) const {
  RowBuilder builder(kernel, *this, false);
  Grid grid;
  if (const Store* store = kernel.combining_store()) {
    grid = print_combining_rows(builder, *this, *store);
  } else if (span != 0) {
    grid = print_rows_with_history(builder, span,
                                   [&](const RowLoop& loop) { print_loop(builder, *this, loop); });
  } else {
    grid = run != 0 ? place_rows_in_runs(builder, *this)
                    : Grid{builder.place_rows(builder.block_index())};
    builder.after_first_sweep = [&] {
      if (rows_ahead != 0) print_prefetches(builder, rows_ahead);
    };
    for (const RowLoop& loop : loops) print_loop(builder, *this, loop);
  }
  return builder.finish(grid, threads(), blocks_per_processor);
}

}  // namespace lazuli::codegen::cuda
