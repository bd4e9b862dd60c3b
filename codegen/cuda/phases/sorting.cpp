#include "codegen/cuda/phases/sorting.hpp"

#include <algorithm>

#include "codegen/sort/order.hpp"

namespace lazuli::codegen::cuda {
namespace {

struct SortedRow {
  SortedRow(const Kernel& kernel, ValueId id)
      : how(kernel[id].as<Sorting>()),
        elements(kernel[kernel[id].operands[0]].type),
        axis(kernel.row_in(how.row)),
        length(kernel.extent(axis)),
        key_bytes(graph::network_key_bytes(how.op, elements)) {}

  /// A round of a tournament costs the same whatever the row's length, so it pays for a few.
  bool suits_tournament() const {
    return how.op == graph::SortOp::positions && length <= tuning::longest_tournament &&
           how.count * tuning::elements_per_tournament_round <= length;
  }
  bool is_tournament(const RowSchedule& schedule) const {
    return suits_tournament() && schedule.along <= gpu::warp;
  }
  int keys_in_thread(const RowSchedule& schedule) const {
    return power_of_two(schedule.layouts.at(axis).size(), INT32_MAX);
  }

  Sorting how;
  DType elements;
  AxisId axis;
  std::int64_t length;
  int key_bytes;
};

std::size_t sorting_bytes(const SortedRow& row, const RowSchedule& schedule) {
  const std::int64_t keys = std::int64_t{schedule.threads()} * row.keys_in_thread(schedule);
  const std::int64_t padded = keys + keys / gpu::warp;
  // A tournament's keys have no positions in them, and its winners follow.
  return static_cast<std::size_t>(
      row.is_tournament(schedule) ? padded * row.key_bytes / 2 + schedule.across * row.how.count * 4
                                  : padded * row.key_bytes);
}

}  // namespace

int sorting_threads(const Kernel& kernel, ValueId id) {
  const SortedRow row(kernel, id);
  if (row.suits_tournament())
    return power_of_two(ceil_div(row.length, tuning::elements_per_tournament_round), gpu::warp);
  return power_of_two(ceil_div(row.length * row.key_bytes, tuning::network_thread_bytes),
                      gpu::most_threads);
}

void print_sorting(RowBuilder& builder, ValueId id) {
  const Kernel& kernel = builder.kernel;
  const SortedRow row(kernel, id);
  const Expr order = Order(row.elements, row.how.is_descending).as_type();
  const Expr keys = Expr(row.how.op == graph::SortOp::values ? "lz_value_keys" : "lz_position_keys")
                        .of(order, type_of(row.elements));
  const int size = row.keys_in_thread(builder.schedule);
  const Expr type =
      row.is_tournament(builder.schedule)
          ? Expr("lz_tournament").of(builder.rows, size, keys, order, row.length, row.how.count)
          : Expr("lz_network").of(builder.rows, size, keys);

  Block& out = builder.out();
  const Expr sorter = out.variable(type, builder.printer.new_name("sorter"));
  out.assign(sorter.member("shared"), builder.borrow_shared(sorting_bytes(row, builder.schedule)));
  out.run(sorter.member("clear")());
  const auto take = [&sorter](Block& block, const Element& element) {
    block.when(element.is_valid)
        .run(sorter.member("set")(element.index, element.coordinate, element.values[0]));
  };
  builder.sweeps.run(builder.sweep_over(row.axis), {{{kernel[id].operands[0]}, take}});
  out.run(sorter.member("run")());
  read_results(builder, id, sorter);
}

}  // namespace lazuli::codegen::cuda
