#include "codegen/cuda/forms/elementwise.hpp"

#include "codegen/cuda/builder.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {

std::optional<ElementwiseSchedule> choose_elementwise(const Workload& work) {
  if (!work.rows.empty()) return {};
  // Small work is bound by latency, and one kernel then serves every size.
  if (work.outer < work.one_wave()) return ElementwiseSchedule{};
  const int width = work.vector_width(outer_axis, true);
  const int groups = work.groups_in_flight(width);
  const bool still_fills_device = work.outer >= 2 * work.one_wave() * width * groups;
  return ElementwiseSchedule{{still_fills_device ? groups : 1, width}};
}

std::string ElementwiseSchedule::describe(const Kernel& /*kernel*/) const {
  return text(threads(), " threads, each with ", layout.describe());
}

void ElementwiseSchedule::verify(const Kernel& kernel) {
  LAZULI_CHECK(kernel.rows().empty(), "an elementwise kernel has rows");
}

GeneratedKernel ElementwiseSchedule::emit(const Kernel& kernel) const {
  KernelBuilder builder(kernel);
  ValuePrinter& printer = builder.printer;
  const Expr first = builder.out().let(
      printer.index_type(), "first",
      printer.begin(outer_axis) + builder.block_index() * (threads() * layout.size()) +
          cast(int_type(), KernelBuilder::thread_index()) * layout.width);
  const auto place = [&](Block& /*out*/, const Expr& group) {
    return Group{first + group * (threads() * layout.width)};
  };
  builder.sweeps.run(
      {layout, outer_axis, place, printer.end(outer_axis), kernel.outer() % layout.width != 0}, {},
      kernel.stores);
  return builder.finish({std::int64_t{threads()} * layout.size()}, threads());
}

}  // namespace lazuli::codegen::cuda
