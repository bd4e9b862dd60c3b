#include "codegen/generate.hpp"

#include "codegen/cpu/emit.hpp"
#include "codegen/cuda/emit.hpp"
#include "codegen/split.hpp"

namespace lazuli::codegen {
namespace {

/// `choose` gives a target's schedule; `emit` is found from the schedule's namespace.
template <class Choose>
GeneratedTask generate_with(const Kernel& whole, const graph::Limits& limits, Choose choose) {
  GeneratedTask task;
  const auto add = [&](const Kernel& kernel, const auto& schedule) {
    GeneratedKernel& generated = task.kernels.emplace_back(emit(kernel, schedule));
    generated.is_batched = kernel.is_batched(0);
    generated.outer = generated.is_batched ? kernel.batching.member : kernel.outer;
  };
  const auto schedule = choose(whole, limits);
  const bool rows_take_turns = whole.batching.loop == graph::BatchLoop::row;
  const std::int64_t slots = schedule.slots * (rows_take_turns ? whole.batching.turns : 1);
  if (slots == 1) {
    add(whole, schedule);
    return task;
  }

  const SplitKernel parts = split(whole, slots);
  if (parts.totals) add(*parts.totals, schedule);
  if (parts.offsets) add(*parts.offsets, choose(*parts.offsets, limits));
  add(parts.slots, schedule);
  if (parts.finish) {
    add(*parts.finish, choose(*parts.finish, limits));
    task.kernels.back().follows_last_turn = rows_take_turns;
  }
  task.work_bytes = parts.work_bytes;
  return task;
}

}  // namespace

GeneratedTask generate(const graph::Plan& plan, const graph::Stage& stage, const graph::Task& task, const graph::Limits& limits) {
  const Kernel kernel = lower(plan, stage, task, limits);
  return limits.gpu ? generate_with(kernel, limits, cuda::choose_schedule) : generate_with(kernel, limits, cpu::choose_schedule);
}

}  // namespace lazuli::codegen
