#include "codegen/cuda/schedule.hpp"

#include <bit>

#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

/// The first form that suits the kernel.
Schedule choose_schedule(const Kernel& kernel, const graph::Target& target) {
  const Workload work(kernel, target);
  if (auto schedule = choose_scattered(work)) return *schedule;
  if (auto schedule = choose_transposed(work)) return *schedule;
  if (auto schedule = choose_elementwise(work)) return *schedule;
  if (auto schedule = choose_streamed(work)) return *schedule;
  return choose_resident(work);
}

}  // namespace

Scheduled::Scheduled(Kernel its_kernel, const graph::Target& target)
    : kernel(std::move(its_kernel)), schedule(choose_schedule(kernel, target)) {}

std::optional<std::int64_t> Scheduled::split_span() const {
  const auto* streamed = std::get_if<StreamedSchedule>(&schedule);
  if (streamed == nullptr || (streamed->parts == 1 && !kernel.is_batched(kernel.rows()[0])))
    return {};
  return streamed->span;
}

Scheduled Scheduled::for_parts(Kernel parts) const {
  Scheduled same = *this;
  same.kernel = std::move(parts);
  std::get<StreamedSchedule>(same.schedule).plan_loops(same.kernel, true);
  return same;
}

std::string to_string(const Scheduled& scheduled) {
  return std::visit(
      [&](const auto& form) {
        return text(form.name(), ": ", form.describe(scheduled.kernel), "\n");
      },
      scheduled.schedule);
}

void verify(const Scheduled& scheduled) {
  std::visit(
      [&](const auto& form) {
        LAZULI_CHECK(form.threads() > 0 && form.threads() <= gpu::most_threads, form.name(),
                     " in blocks of ", form.threads());
        form.verify(scheduled.kernel);
      },
      scheduled.schedule);
}

GeneratedKernel emit(const Scheduled& scheduled) {
  return std::visit(
      [&](const auto& form) {
        GeneratedKernel generated = form.emit(scheduled.kernel);
        generated.form = form.name();
        return generated;
      },
      scheduled.schedule);
}

}  // namespace lazuli::codegen::cuda
