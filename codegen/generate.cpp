#include "codegen/generate.hpp"

#include <algorithm>
#include <map>

#include "codegen/cpu/schedule.hpp"
#include "codegen/cuda/forms/looped.hpp"
#include "codegen/cuda/schedule.hpp"
#include "codegen/passes/lower.hpp"
#include "codegen/passes/split_rows.hpp"
#include "codegen/passes/unnest.hpp"
#include "codegen/sort/radix_sort.hpp"
#include "graph/base/dump.hpp"

namespace lazuli::codegen {
namespace {

/// Each element counts once, however often the cache serves it.
void count_bytes(const Kernel& kernel, GeneratedKernel& generated) {
  const auto bytes = [&](int which, std::int64_t visits) {
    const Pointer& pointer = kernel.pointers[which];
    return static_cast<std::size_t>(std::min(visits, pointer.count)) * itemsize(pointer.type);
  };
  std::map<int, std::int64_t> reads;
  for (const ValueId id : kernel.live()) {
    const Value& value = kernel[id];
    const bool is_on_chip =
        value.is<Neighbour>() &&
        std::ranges::count(kernel.stores, value.pointer(), &Store::pointer) != 0;
    if (value.pointer() == none || is_on_chip) continue;
    const std::int64_t each = value.is<Draw>() ? 4 : 1;  // a draw reads a whole block of words
    std::int64_t& visits = reads[value.pointer()];
    visits = std::min(visits + kernel.extent_of(value.axes) * each,
                      kernel.pointers[value.pointer()].count);
  }
  for (const auto& [pointer, visits] : reads) generated.bytes_read += bytes(pointer, visits);
  for (const Store& store : kernel.stores)
    generated.bytes_written += bytes(store.pointer, kernel.extent_of(store.axes));
}

/// `Scheduled` is a backend's kernel with its schedule; `emit` is found from its namespace.
template <class Scheduled>
GeneratedKernel generate_kernel(Scheduled chosen) {
  const Scheduled scheduled = graph::checked("schedule", std::move(chosen));
  const Kernel& kernel = scheduled.kernel;
  const AxisSet outer = kernel.axes_with(Axis::Role::outer);
  GeneratedKernel generated = emit(scheduled);
  generated.is_batched = kernel.batching.axes == outer;
  generated.outer = generated.is_batched ? kernel.batching.member : kernel.extent_of(outer);
  count_bytes(kernel, generated);
  if (graph::is_dumped("emit")) graph::write_dump("emit", generated.source.text);
  return generated;
}

template <class Scheduled>
GeneratedTask generate_for(const Kernel& kernel, const graph::Target& target) {
  GeneratedTask task;
  const auto add = [&task](Scheduled chosen) {
    task.kernels.push_back(generate_kernel(std::move(chosen)));
  };
  const Scheduled whole(kernel, target);
  const std::optional<std::int64_t> span = whole.split_span();
  if (!span) {
    add(whole);
    task.work_bytes = kernel.work_bytes();
    return task;
  }

  const SplitKernel split = split_rows(kernel, *span);
  const auto piece = [](const Kernel& own) { return graph::checked("split_rows", own); };
  if (split.totals) add(whole.for_parts(piece(*split.totals)));
  if (split.seeds) add(Scheduled(piece(*split.seeds), target));
  add(whole.for_parts(piece(split.parts)));
  if (split.finish) {
    add(Scheduled(piece(*split.finish), target));
    task.kernels.back().follows_last_turn = kernel.is_batched(kernel.rows()[0]);
  }
  task.work_bytes = split.work_bytes;
  return task;
}

GeneratedTask generate_merged(const LoopNest& nest, const graph::Target& target) {
  const Kernel kernel = graph::checked("merge_axes", merge_axes(nest));
  return target.gpu ? generate_for<cuda::Scheduled>(kernel, target)
                    : generate_for<cpu::Scheduled>(kernel, target);
}

GeneratedTask generate_unmerged(const Kernel& kernel, const cuda::Schedule& schedule) {
  return {{generate_kernel(cuda::Scheduled(kernel, schedule))}, kernel.work_bytes()};
}

/// The kernels of `first`, and then those that finish its nested reductions.
GeneratedTask finished(GeneratedTask first, const LoopNest& finish, const graph::Target& target) {
  const GeneratedTask second = generate_merged(graph::checked("unnest", finish), target);
  first.kernels.insert(first.kernels.end(), second.kernels.begin(), second.kernels.end());
  first.work_bytes = std::max(first.work_bytes, second.work_bytes);
  return first;
}

/// `narrow` is the same kernel, with the narrowest indices that serve while its axes stay apart.
GeneratedTask generate_for_gpu(const LoopNest& nest, const LoopNest& narrow,
                               const graph::Target& target) {
  if (const auto tiled = cuda::choose_tiled(narrow, target)) {
    if (narrow.across == 0) return generate_unmerged(narrow.kernel, *tiled);
    const auto [parts, finish] = unnest_by_parts(narrow, tiled->parts(narrow.kernel));
    return finished(generate_unmerged(graph::checked("unnest", parts).kernel, *tiled), finish,
                    target);
  }
  if (const auto stencil = cuda::choose_stencil(narrow, target))
    return generate_unmerged(narrow.kernel, *stencil);
  if (nest.across == 0) return generate_merged(nest, target);
  const auto [elements, finish] = unnest_by_elements(nest);
  return finished(generate_for_gpu(graph::checked("unnest", elements), elements, target), finish,
                  target);
}

GeneratedTask generate_wavefront(const graph::Wavefront& wavefront, const LoopNest& whole,
                                 const LoopNest& interior, const graph::Target& target) {
  GeneratedKernel frame =
      generate_kernel(cuda::Scheduled(whole.kernel, cuda::choose_frame(wavefront, target)));
  frame.bytes_read = frame.bytes_written = 0;  // the other kernel counts the whole grid
  return {
      {generate_kernel(cuda::Scheduled(interior.kernel, cuda::choose_wavefront(wavefront, target))),
       std::move(frame)}};
}

}  // namespace

GeneratedTask generate(const graph::Plan& plan, const graph::Stage& stage, const graph::Task& task,
                       const graph::Target& target) {
  if (plan.is_hand_written(task)) return generate_radix_sort(plan, task, target);
  const LoopNest nest = graph::checked("lower", lower(plan, stage, task, target));
  if (task.wavefront) {
    const LoopNest interior = graph::checked("lower", lower_interior(plan, stage, task, target));
    return generate_wavefront(*task.wavefront, nest, interior, target);
  }
  if (!target.gpu || nest.kernel.stores[0].scatter) return generate_merged(nest, target);
  const bool can_narrow = nest.kernel.index_type != int32 && nest.fits_32_bits_unmerged;
  return generate_for_gpu(nest, can_narrow ? lower(plan, stage, task, target, int32) : nest,
                          target);
}

std::optional<GeneratedKernel> generate_loop(const graph::Plan& plan, const graph::kind::Loop& loop,
                                             const std::vector<bool>& is_single,
                                             const graph::Target& target) {
  if (plan.tasks.size() != 1 || plan.tasks[0].call || plan.tasks[0].wavefront ||
      plan.is_hand_written(plan.tasks[0]))
    return {};
  const LoopNest nest = graph::checked("lower", lower(plan, plan.stages[0], plan.tasks[0], target));
  if (!nest.rows.empty() && (!target.gpu || nest.across != 0)) return {};
  const std::optional<Turns> turns =
      find_turns(graph::checked("merge_axes", merge_axes(nest)), plan, loop, is_single);
  if (!turns) return {};
  GeneratedKernel generated =
      target.gpu ? cuda::emit_looped(*turns, target) : cpu::emit_looped(*turns, target);
  generated.outer = turns->kernel.outer();
  count_bytes(turns->kernel, generated);
  if (graph::is_dumped("emit")) graph::write_dump("emit", generated.source.text);
  return generated;
}

}  // namespace lazuli::codegen
