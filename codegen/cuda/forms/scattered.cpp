#include "codegen/cuda/forms/scattered.hpp"

#include <algorithm>
#include <bit>

#include "codegen/cuda/builder.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

/// A table that leaves room for no other block on its multiprocessor, if there are values enough.
bool choose_large_table(const Workload& work, const Pointer& base, ScatteredSchedule& schedule) {
  const auto room = static_cast<std::int64_t>(work.target.shared_bytes / itemsize(base.type));
  const std::int64_t parts = ceil_div(base.count, room), slots = ceil_div(base.count, parts);
  const std::int64_t most_parts = std::clamp<std::int64_t>(
      tuning::most_scatter_operations / work.operations, 1, work.target.processors);
  if (parts > most_parts ||
      slots > tuning::large_table_slots_per_value * (work.outer / work.target.processors))
    return false;
  schedule.table = ScatteredSchedule::Table::whole;
  // Bases of about the same size share a kernel.
  schedule.slots =
      static_cast<int>(std::min(ceil_div(slots, gpu::most_threads) * gpu::most_threads, room));
  schedule.parts = static_cast<int>(parts);
  schedule.block_threads = gpu::most_threads;
  const std::int64_t step = std::int64_t{schedule.threads()} * schedule.layout.size();
  schedule.span = ceil_div(work.outer, work.target.processors / parts * step) * step;
  return true;
}

void choose_scatter_table(const Workload& work, ScatteredSchedule& schedule) {
  using Table = ScatteredSchedule::Table;
  const Pointer& base = work.kernel.pointers[work.kernel.stores[0].pointer];
  const int room = tuning::scatter_table_bytes / bytes_of(base.type);
  if (base.count > room && choose_large_table(work, base, schedule)) return;
  const std::int64_t step = schedule.span;
  const std::int64_t blocks =
      std::int64_t{work.target.processors} * tuning::scatter_blocks_per_processor;
  std::int64_t span = ceil_div(work.outer, blocks * step) * step;
  // Clearing a table and adding it to the base must be small beside the block's values. Fewer
  // blocks take more each, which pays while every multiprocessor has one. Even with one value a
  // slot, a table beats a cache, past which a common index would go straight to the base.
  const std::int64_t share = work.outer / work.target.processors;
  const bool is_shared_out = base.count <= std::min<std::int64_t>(room, share);
  if (is_shared_out) {
    const std::int64_t wanted = std::min(base.count * tuning::values_per_scatter_slot, share);
    span = std::max(span, ceil_div(wanted, step) * step);
  }
  const std::int64_t worthwhile = span / tuning::values_per_scatter_slot;
  if (is_shared_out || base.count <= std::min<std::int64_t>(room, worthwhile)) {
    schedule.table = Table::whole;
    schedule.slots = power_of_two(base.count, room);
    schedule.copies = power_of_two(std::min(worthwhile / base.count, std::int64_t{gpu::warp}),
                                   room / schedule.slots);
  } else if (base.count <= INT32_MAX && work.outer >= work.one_wave()) {
    schedule.table = Table::cache;
    schedule.slots = power_of_two(worthwhile, tuning::most_scatter_cache_slots);
  } else {
    return;
  }
  schedule.span = span;
}

}  // namespace

std::optional<ScatteredSchedule> choose_scattered(const Workload& work) {
  const Kernel& kernel = work.kernel;
  const Store& store = kernel.stores[0];
  if (!store.scatter) return {};
  ScatteredSchedule schedule;
  if (work.outer >= work.one_wave()) {
    // Where whole rows are scattered, neighbouring threads should write neighbouring elements.
    const bool moves_rows = stride_of(kernel, kernel[store.address].operands[0], outer_axis) == 1;
    const int width = moves_rows ? 1 : work.vector_width(outer_axis, true);
    schedule.layout = {work.groups_in_flight(width), width};
  }
  schedule.span = std::int64_t{schedule.threads()} * schedule.layout.size();
  if (store.scatter != graph::ScatterOp::replace) choose_scatter_table(work, schedule);
  return schedule;
}

std::string ScatteredSchedule::name() const {
  constexpr std::array names = {"scatter", "scatter through a table", "scatter through a cache"};
  return names.at(static_cast<std::size_t>(table));
}

std::string ScatteredSchedule::describe(const Kernel& /*kernel*/) const {
  return text(span, " values a block, ", layout.describe(), " a thread, ", slots, " slots, ",
              copies, " copies", parts > 1 ? text(", ", parts, " parts") : "");
}

void ScatteredSchedule::verify(const Kernel& kernel) {
  LAZULI_CHECK(kernel.rows().empty() && kernel.stores.size() == 1, "a scatter has other work");
}

GeneratedKernel ScatteredSchedule::emit(const Kernel& kernel) const {
  KernelBuilder builder(kernel);
  ValuePrinter& printer = builder.printer;
  Block& out = builder.out();
  const Store& store = kernel.stores[0];
  const Pointer& base = kernel.pointers[store.pointer];
  const Expr index = printer.index_type();
  const Expr op = Expr(text("lz_scatter_", name_of(*store.scatter))).of(type_of(base.type));

  Expr target = op;
  Exprs members{printer.pointer(store.pointer)};
  if (table != Table::absent) {
    target = table == Table::whole ? Expr("lz_scatter_table").of(op, slots, copies, parts)
                                   : Expr("lz_scatter_cache").of(op, slots);
    const int slot_bytes = bytes_of(base.type) * copies + (table == Table::cache ? 4 : 0);
    members = {braces(members),
               builder.borrow_shared(static_cast<std::size_t>(slots) * slot_bytes)};
  }
  target = out.let(target, "target", braces(members));
  if (table != Table::absent) out.run(target.member("clear")());

  const Expr length = printer.extent("span", span), end = printer.end(outer_axis);
  const Expr begin = out.let(index, "begin", builder.block_index() / parts * length);
  const Loop steps = out.loop(index, "next", begin, least(begin + length, end),
                              threads() * layout.size(), "LZ_ROLLED");
  const auto place = [&](Block& /*block*/, const Expr& group) {
    return Group{steps.index +
                 (cast(int_type(), KernelBuilder::thread_index()) + group * threads()) *
                     layout.width};
  };
  const auto take = [&target](Block& block, const Element& element) {
    block.when(element.is_valid && Expr(0) <= element.values[0])
        .run(target.member("put").call(element.values));
  };
  builder.inside(steps.body, [&] {
    builder.sweeps.run({layout, outer_axis, place, end, kernel.outer() % layout.width != 0},
                       {{{store.address, store.value}, take, true}});
  });
  if (table != Table::absent) out.run(target.member("flush")());
  return builder.finish({span, parts}, threads());
}

}  // namespace lazuli::codegen::cuda
