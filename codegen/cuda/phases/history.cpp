#include "codegen/cuda/phases/history.hpp"

#include <algorithm>

namespace lazuli::codegen::cuda {
namespace {

/// Puts the newest row into the ring, and prints every read. `steps` counts the block's rows before
/// this thread's.
void print_history(RowBuilder& builder, ValueId id, const Expr& ring, const Expr& steps) {
  const Kernel& kernel = builder.kernel;
  Block& out = builder.out();
  const auto& history = kernel[id].as<History>();
  const AxisId row = kernel.row_in(history.row);
  const std::int64_t length = kernel.extent(row);
  const int slots = builder.schedule.across + history.depth - 1;
  const Expr count("unsigned");

  const Expr newest = out.let(count, "newest", (steps + (history.depth - 1)) % slots * length);
  const Expr oldest = out.let(count, "oldest", steps % slots * length);
  out.run(Expr("__syncthreads")());
  const auto put = [&](Block& block, const Element& element) {
    block.when(element.is_valid).assign(ring[newest + element.coordinate], element.values[0]);
  };
  builder.sweeps.run(builder.sweep_over(row), {{kernel[id].operands, put}});
  out.run(Expr("__syncthreads")());

  for (const ValueId bin : kernel.live<Bin>()) {
    if (kernel[bin].operands[0] != id) continue;
    const Sweep sweep = builder.sweep_over(kernel.row_of(bin));
    const Expr array =
        out.array(builder.printer.type(bin), builder.printer.name(bin), sweep.layout.size());
    const auto take = [&](Block& block, const Element& element) {
      // Unless it is past the end, the second of these wraps round to a huge number.
      const Expr at = oldest + cast(count, element.values[0]);
      block.assign(array[element.index], ring[least(at, at - slots * length)]);
    };
    builder.sweeps.run(sweep, {{{kernel[bin].operands[1]}, take}});
    builder.sweeps.known[bin] =
        kernel.varies_along_row(bin) ? Held{array, Held::Per::element} : Held{array[0]};
  }
}

}  // namespace

HistorySize::HistorySize(const Kernel& kernel) {
  for (const ValueId id : kernel.live<History>()) {
    const auto& history = kernel[id].as<History>();
    row_bytes = static_cast<std::size_t>(kernel.extent_of(history.row)) * itemsize(kernel[id].type);
    depth = history.depth;
  }
}

std::int64_t history_span(const Kernel& kernel, int across, std::int64_t blocks_at_once) {
  const auto& history = kernel[kernel.live<History>().front()].as<History>();
  const std::int64_t early = history.depth - 1, share = ceil_div(kernel.outer(), blocks_at_once);
  const std::int64_t wanted =
      std::max(share / tuning::history_waves, std::min(share, early * tuning::rows_for_early_row));
  // The last turn of the loop is then as full as the others.
  return ceil_div(std::min(wanted, history.period) + early, across) * across - early;
}

Grid print_rows_with_history(RowBuilder& builder, std::int64_t span,
                             const std::function<void(const RowLoop&)>& print_other) {
  const Kernel& kernel = builder.kernel;
  ValuePrinter& printer = builder.printer;
  Block& out = builder.out();
  const ValueId id = kernel.live<History>().front();
  const auto& history = kernel[id].as<History>();
  const int across = builder.schedule.across, early = history.depth - 1;
  const std::int64_t parts = ceil_div(history.period, span);
  const Expr index = printer.index_type(), memory = pointer_to(printer.type(id), false);

  const Expr ring =
      out.let(auto_type(), "ring",
              cast(memory, builder.keep_shared(HistorySize(kernel).ring_bytes(across))));
  const Expr count = printer.extent("parts", parts), length = printer.extent("span", span);
  const Expr period = printer.extent("period", history.period);
  const Expr start = out.let(index, "start", builder.block_index() / count * period);
  const Expr first = out.let(index, "first", start + builder.block_index() % count * length);
  const Expr last = out.let(index, "last", least(first + length, start + period));

  const Loop rows = out.loop(index, "next", first - early, last, across, "LZ_ROLLED");
  builder.inside(rows.body, [&] {
    const Expr step = rows.body.let(index, "step", rows.index + builder.across);
    const Expr lag = rows.body.let(index, "lag", first - least(step, first));
    builder.place_row(step + lag, last);
    builder.has_row = builder.has_row && equal(lag, 0);
    for (const ValueId value : kernel.live<Lag>()) builder.sweeps.known[value] = {lag};
    for (const RowLoop& loop : builder.schedule.loops) {
      if (std::ranges::count(loop.phases, id) == 0) {
        print_other(loop);
      } else {
        print_history(builder, id, ring, cast(Expr("unsigned"), step + early - first));
      }
    }
  });
  return {history.period, parts};
}

}  // namespace lazuli::codegen::cuda
