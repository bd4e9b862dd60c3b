#include "codegen/cuda/rows.hpp"

#include <array>

#include "codegen/cuda/phases/combining.hpp"
#include "codegen/cuda/phases/staged_store.hpp"

namespace lazuli::codegen::cuda {

void RowSchedule::plan_loops(const Kernel& kernel, bool is_streamed) {
  loops = order_row_loops(kernel, false);
  intakes.clear();
  staged.clear();
  for (const ValueId id : kernel.live<Reduce>())
    intakes[id] = choose_intake(kernel, *this, id, is_streamed);
  for (const Store& store : kernel.stores) {
    if (is_worth_staging(kernel, *this, store, is_streamed)) staged.insert(store.pointer);
  }
}

std::string RowSchedule::describe_rows(const Kernel& kernel) const {
  constexpr std::array methods = {"", "in batches", "as an int", "as an int", "by keys"};
  std::string words = text(across * rows_in_thread, " rows a block, ", along, " threads a row");
  for (const auto& [row, layout] : layouts)
    words += text(", ", layout.describe(), " of ", kernel.axes[row].name, " a thread");
  words += text("\n  loops: ", codegen::describe(kernel, loops));
  for (const auto& [id, intake] : intakes) {
    if (intake.method == Intake::Method::direct) continue;
    words +=
        text("\n  ", name_of(kernel[id]), " ", methods.at(static_cast<std::size_t>(intake.method)));
  }
  for (const int pointer : staged)
    words += text("\n  p", pointer, " is stored through shared memory");
  return words;
}

RowBuilder::RowBuilder(const Kernel& its_kernel, const RowSchedule& its_schedule, bool streamed)
    : KernelBuilder(its_kernel), schedule(its_schedule), is_streamed(streamed) {
  rows =
      out().alias("rows", Expr("lz_rows").of(schedule.along, schedule.across, schedule.is_strided));
  along = out().let(int_type(), "along", Expr(rows.code() + "::along")());
  across = out().let(int_type(), "across", Expr(rows.code() + "::across")());
}

void RowBuilder::place_row(const Expr& wanted, const Expr& end) {
  wanted_row = out().let(printer.index_type(), "wanted", wanted);
  sweeps.coordinates[outer_axis] = out().let(printer.index_type(), kernel.axes[outer_axis].name,
                                             least(wanted_row, end - schedule.rows_in_thread));
  has_row = out().let(Expr("bool"), "has_row", wanted_row < end);
}

std::int64_t RowBuilder::place_rows(const Expr& block) {
  const Expr wanted =
      printer.begin(outer_axis) + (block * schedule.across + across) * schedule.rows_in_thread;
  place_row(wanted, printer.end(outer_axis));
  return std::int64_t{schedule.across} * schedule.rows_in_thread;
}

Sweep RowBuilder::sweep_over(AxisId row) {
  const int rows_held = schedule.rows_in_thread;
  Sweep sweep{.layout = {.width = rows_held}, .place = {}};
  if (rows_held > 1)
    sweep.lanes = LaneGroup{outer_axis, rows_held, 1, kernel.outer() % rows_held != 0};
  if (row == outer_axis) {
    // All the row's threads have the same values, and the first stores them.
    sweep.place = [this](Block& /*out*/, const Expr& /*group*/) {
      return Group{.guard = has_row && equal(along, 0)};
    };
    return sweep;
  }

  const Layout layout = schedule.layouts.at(row);
  const std::int64_t length = kernel.extent(row);
  sweep.layout = {layout.groups, layout.width * rows_held};
  sweep.axis = row;
  sweep.place = [this, layout](Block& /*out*/, const Expr& group) {
    return Group{step_start + (along + group * schedule.along) * layout.width, has_row};
  };
  sweep.is_ragged = length % layout.width != 0;
  if (is_streamed) {
    sweep.end = row_end;
  } else if (length != std::int64_t{schedule.along} * layout.size()) {
    sweep.end = schedule.has_fixed_lengths ? length : printer.end(row);
  }
  return sweep;
}

void read_results(RowBuilder& builder, ValueId id, const Expr& results) {
  const Kernel& kernel = builder.kernel;
  for (const ValueId bin : kernel.live<Bin>()) {
    if (kernel[bin].operands[0] != id) continue;
    const Sweep sweep = builder.sweep_over(kernel.row_of(bin));
    const Expr array = builder.out().array(builder.printer.type(bin), builder.printer.name(bin),
                                           sweep.layout.size());
    const auto take = [&](Block& out, const Element& element) {
      out.assign(array[element.index], results.member("get")(element.values[0]));
    };
    builder.sweeps.run(sweep, {{{kernel[bin].operands[1]}, take}});
    builder.sweeps.known[bin] =
        kernel.varies_along_row(bin) ? Held{array, Held::Per::element} : Held{array[0]};
  }
}

void RowBuilder::for_each_row(Block& block,
                              const std::function<void(Block&, const Expr& lane)>& build) const {
  if (schedule.rows_in_thread == 1) return build(block, 0);
  const Loop lanes = block.unrolled("l", schedule.rows_in_thread);
  build(lanes.body, lanes.index);
}

}  // namespace lazuli::codegen::cuda
