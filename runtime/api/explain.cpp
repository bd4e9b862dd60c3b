// `explain` and `profile`.
#include "lazuli/inspect.hpp"
#include "runtime/api/report.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/evaluate.hpp"

namespace lazuli {
namespace {

/// What evaluating some roots would start from.
struct PendingWork {
  graph::Program program;
  runtime::Fallback fallback;  ///< only loading shows a refusal, so a cached plan knows best
};

PendingWork pending_work(runtime::Context& context, std::span<graph::Node* const> roots) {
  const std::scoped_lock lock(context.evaluation);
  context.tape.record(roots, graph::Trigger::user);
  const auto cached = context.plans.find(context.tape.key());
  return {context.tape.program(),
          cached ? cached->concessions.fallback : runtime::Fallback::as_written};
}

std::int32_t already_run_for(runtime::Context& context, std::span<graph::Node* const> roots) {
  const std::scoped_lock lock(context.evaluation);
  context.tape.record(roots, graph::Trigger::user);
  return runtime::forced_operations(context.tape);
}

}  // namespace

Report explain(const std::vector<Array>& arrays) {
  Report report{{}, 0};
  for (const std::vector<graph::Node*>& roots : runtime::roots_by_device(arrays)) {
    runtime::Context& context = runtime::context_of(roots[0]->device);
    const PendingWork work = pending_work(context, roots);
    const auto executable =
        runtime::make_executable(context, work.program, {.fallback = work.fallback});
    runtime::add_steps(report, *executable, context.target.gpu, already_run_for(context, roots));
  }
  return report;
}

Report profile(const std::vector<Array>& arrays) {
  Report report{{}, 0};
  for (const std::vector<graph::Node*>& roots : runtime::roots_by_device(arrays)) {
    runtime::Context& context = runtime::context_of(roots[0]->device);
    const std::int32_t already_run = already_run_for(context, roots);
    std::vector<runtime::Timings> timings;
    const auto executable = runtime::evaluate({.roots = roots, .timings = &timings});
    if (executable == nullptr) continue;
    std::size_t step = report.steps.size();
    runtime::add_steps(report, *executable, context.target.gpu, already_run);
    for (const runtime::Timings& calls : timings) {
      double seconds = 0;
      for (const auto& [start, stop] : calls) {
        context.backend->wait_on_host(stop);
        seconds += context.backend->seconds_between(start, stop);
      }
      report.steps[step++].seconds = seconds;
    }
  }
  return report;
}

}  // namespace lazuli
