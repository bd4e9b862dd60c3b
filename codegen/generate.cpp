#include "codegen/generate.hpp"

#include <algorithm>
#include <map>

#include "codegen/cpu/emit.hpp"
#include "codegen/cuda/emit.hpp"
#include "codegen/split.hpp"

namespace lazuli::codegen {
namespace {

/// Each element counts once, however often the cache serves it.
void count_bytes(const Kernel& kernel, std::int64_t slots, GeneratedKernel& generated) {
  const auto bytes = [&](int port, std::int64_t visits) {
    return static_cast<std::size_t>(std::min(visits, kernel.ports[port].count)) *
           itemsize(kernel.ports[port].type);
  };
  std::map<int, std::int64_t> reads;
  for (const ValueId id : kernel.live()) {
    const Value& value = kernel[id];
    if (value.port == none) continue;
    const std::int64_t visits =
        (value.has_outer ? kernel.outer : 1) * std::max<std::int64_t>(value.row, 1);
    reads[value.port] = std::min(
        reads[value.port] +
            visits * (value.code == Code::draw ? 4 : std::max<std::int64_t>(value.number, 1)),
        kernel.ports[value.port].count);
  }
  for (const auto& [port, visits] : reads) generated.bytes_read += bytes(port, visits);
  for (const Store& store : kernel.stores)
    generated.bytes_written +=
        bytes(store.port, kernel.outer * (store.row == 0 ? slots : store.row));
}

/// `choose` gives a target's schedule; `emit` is found from the schedule's namespace.
template <class Choose>
GeneratedTask generate_with(const Kernel& whole, const graph::Target& target, Choose choose) {
  GeneratedTask task;
  const auto add = [&](const Kernel& kernel, const auto& schedule) {
    GeneratedKernel& generated = task.kernels.emplace_back(emit(kernel, schedule));
    generated.is_batched = kernel.is_batched(0);
    generated.outer = generated.is_batched ? kernel.batching.member : kernel.outer;
    count_bytes(kernel, schedule.slots * kernel.batching.turns, generated);
  };
  const auto schedule = choose(whole, target);
  const bool rows_take_turns = whole.batching.loop == graph::BatchLoop::row;
  const std::int64_t slots = schedule.slots * (rows_take_turns ? whole.batching.turns : 1);
  if (slots == 1) {
    add(whole, schedule);
    return task;
  }

  const SplitKernel parts = split(whole, slots);
  if (parts.totals) add(*parts.totals, schedule);
  if (parts.offsets) add(*parts.offsets, choose(*parts.offsets, target));
  add(parts.slots, schedule);
  if (parts.finish) {
    add(*parts.finish, choose(*parts.finish, target));
    task.kernels.back().follows_last_turn = rows_take_turns;
  }
  task.work_bytes = parts.work_bytes;
  return task;
}

}  // namespace

GeneratedTask generate(const graph::Plan& plan, const graph::Stage& stage, const graph::Task& task,
                       const graph::Target& target) {
  const Kernel kernel = lower(plan, stage, task, target);
  return target.gpu ? generate_with(kernel, target, cuda::choose_schedule)
                    : generate_with(kernel, target, cpu::choose_schedule);
}

}  // namespace lazuli::codegen
