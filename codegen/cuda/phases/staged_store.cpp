#include "codegen/cuda/phases/staged_store.hpp"

namespace lazuli::codegen::cuda {
namespace {

/// With room to line the elements up with the vectors of their destination.
std::size_t staged_bytes(const Kernel& kernel, const RowSchedule& schedule, const Store& store) {
  const int elements = schedule.threads() * schedule.layouts.at(kernel.row_in(store.axes)).size();
  return static_cast<std::size_t>(elements) * itemsize(kernel[store.value].type) +
         gpu::vector_bytes;
}

}  // namespace

bool is_worth_staging(const Kernel& kernel, const RowSchedule& schedule, const Store& store,
                      bool is_streamed) {
  const AxisId row = kernel.row_in(store.axes);
  const bool lies_end_to_end = row != outer_axis && !schedule.is_strided &&
                               is_row_major(kernel, store.address, outer_axis, row) &&
                               (!is_streamed || schedule.across == 1);
  if (!lies_end_to_end || !kernel.live<Transform>().empty() || kernel.combining_store() != nullptr)
    return false;
  const Layout layout = schedule.layouts.at(row);
  const auto item = static_cast<int>(itemsize(kernel[store.value].type));
  const bool is_short =
      layout.groups > 1 && schedule.along * layout.width * item <= tuning::short_store_bytes;
  const bool is_ragged = kernel.extent(row) % layout.width != 0;
  return (is_short || is_ragged) &&
         staged_bytes(kernel, schedule, store) <= gpu::plain_shared_bytes;
}

void stage_store(RowBuilder& builder, const Store& store, const Sweep& sweep,
                 std::vector<Sink>& sinks, Block& afterwards) {
  const RowSchedule& schedule = builder.schedule;
  ValuePrinter& printer = builder.printer;
  const Expr pitch = printer.extent(printer.new_name("pitch"), builder.kernel.extent(sweep.axis));
  Expr first = builder.sweeps.coordinates.at(outer_axis) * pitch + builder.step_start;
  Expr count = 1;
  Expr length = pitch;
  if (builder.is_streamed) {
    length = least(builder.row_end - builder.step_start, schedule.along * sweep.layout.size());
  } else {
    const Expr first_row = builder.wanted_row - builder.across;
    first = first_row * pitch;
    count = least(printer.end(outer_axis) - first_row, schedule.across);
  }
  const Expr array = builder.sweeps.collect(sweep, store.value, "staged", sinks);
  const Expr shared = builder.borrow_shared(staged_bytes(builder.kernel, schedule, store));
  afterwards.run(Expr("lz_store_rows")
                     .of(builder.rows, sweep.layout.groups, sweep.layout.width)(
                         printer.pointer(store.pointer) + first, cast(int_type(), count),
                         cast(int_type(), length), array, shared));
}

}  // namespace lazuli::codegen::cuda
