// Stores of short or ragged rows. Each thread alone would write parts of sectors, and a part costs
// the cache as much as a whole. So where a block's elements lie end to end, they pass through
// shared memory and leave as aligned vectors.
#include "codegen/cuda/frame.hpp"

namespace lazuli::codegen::cuda {
namespace {

constexpr int short_bytes = 64;
constexpr int most_staged_bytes = 48 << 10;

bool lies_end_to_end(const Frame& frame, const Store& store) {
  const Schedule& schedule = frame.schedule;
  return store.row != 0 && !schedule.is_strided && schedule.transforms.empty() &&
         frame.kernel.fold.rows == 0 && is_row_major(frame.kernel, store.address, store.row) &&
         (schedule.form == Form::resident || schedule.across == 1);
}

}  // namespace

std::optional<Sink> staging_sink(Frame& frame, const Store& store, const Sweep& sweep,
                                 Lines& afterwards) {
  if (!lies_end_to_end(frame, store)) return std::nullopt;
  const Schedule& schedule = frame.schedule;
  const Layout layout = sweep.layout;
  const auto item = static_cast<int>(itemsize(frame.kernel.ports[store.port].type));
  const bool is_short = layout.groups > 1 && schedule.along * layout.width * item <= short_bytes;
  // With room to line the elements up with the vectors of their destination.
  const int bytes = schedule.threads() * layout.size() * item + 16;
  if (!(is_short || sweep.is_ragged) || bytes > most_staged_bytes) return std::nullopt;
  frame.need_shared(static_cast<std::size_t>(bytes));

  Printer& printer = frame.printer;
  const std::string array = text("staged_", store.port);
  const std::string pitch = printer.extent(array + "_pitch", store.row);
  const std::string where =
      schedule.form == Form::streamed
          ? text("o * ", pitch, " + next, 1, (int)lz_least(end - next, ",
                 schedule.along * layout.size(), ")")
          : text("(wanted - across) * ", pitch, ", (int)lz_least(", printer.end(0),
                 " - (wanted - across), rows::row_count), (int)", pitch);
  afterwards.add("lz_store_rows<rows, ", layout.groups, ", ", layout.width, ">(",
                 printer.pointer(store.port), " + ", where, ", ", array, ", shared);");
  return frame.sweeps.collect(sweep, store.value, array);
}

}  // namespace lazuli::codegen::cuda
