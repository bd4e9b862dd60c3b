#include "runtime/api/report.hpp"

#include <algorithm>
#include <map>

#include "graph/base/text.hpp"
#include "graph/plan/describe.hpp"
#include "runtime/exec/loop.hpp"

namespace lazuli {
namespace {

using graph::TermId;
using graph::text;
using runtime::Action;

class Reporter {
 public:
  Reporter(const runtime::Executable& executable, bool is_gpu, Report& report)
      : executable_(executable), plan_(executable.plan), is_gpu_(is_gpu), report_(report) {}

  void run(std::int32_t already_run) {
    const std::size_t first = report_.steps.size();
    for (std::size_t id = 0; id < plan_.stages.size(); ++id) {
      const std::vector<Action>& actions = executable_.stages[id];
      for (auto action = actions.begin(); action != actions.end(); ++action) {
        const bool is_last = action + 1 == actions.end() || (action + 1)->task != action->task;
        report_.steps.push_back(step_of(*action, plan_.stages[id], is_last));
        if (is_last) add_nodes(plan_.tasks[action->task]);
      }
    }
    report_.peak_bytes += executable_.peak_bytes;
    if (first == report_.steps.size()) return;
    std::string& route = report_.steps[first].route;
    if (executable_.concessions.fallback != runtime::Fallback::as_written)
      route += "; this plan fuses less, because a kernel did not fit the device";
    if (already_run > 0)
      route += text("; at least ", already_run, " earlier operations have already run");
  }

 private:
  std::size_t bytes_of(TermId id) const { return byte_count(plan_.program[id].operation); }

  /// What the planner has to say of the transforms and draws in a task.
  std::string notes(const graph::Task& task) const {
    std::string all;
    for (const TermId id : task.terms) {
      const std::string_view route = plan_.program[id].route;
      if (!route.empty() && all.find(route) == std::string::npos)
        all += text(all.empty() ? ": " : "; ", route);
    }
    return all;
  }

  Step library_step(const Action& action, const graph::Stage& stage) const {
    constexpr std::array kinds = {StepKind::fft, StepKind::gemm, StepKind::random,
                                  StepKind::solver};
    constexpr std::array on_gpu = {"cuFFT", "cuBLAS", "cuRAND", "cuSOLVER"};
    constexpr std::array on_cpu = {"FFTW", "OpenBLAS", "Philox", "LAPACK"};
    const graph::Task& task = plan_.tasks[action.task];
    const graph::Term& term = plan_.root(task);
    std::size_t read = 0;
    for (std::size_t i = 0; i < task.loads.size(); ++i)
      read += std::min(bytes_of(term.inputs[i]), bytes_of(task.loads[i].term));
    const std::size_t which = task.call->index();
    return {kinds.at(which),
            action.label,
            graph::reasons(plan_, task),
            "",
            stage.turns(),
            read,
            byte_count(term.operation),
            {},
            text((is_gpu_ ? on_gpu : on_cpu).at(which),
                 stage.turns() > 1 ? text(", ", stage.sub_batch, " a call") : "", notes(task))};
  }

  /// The steps of its body as one, with the bytes of one turn where each turn goes through memory.
  Step loop_step(const runtime::Loop& loop, const graph::Task& task) const {
    Report body{{}, 0};
    Reporter(loop.body(), is_gpu_, body).run(0);
    Step all{StepKind::kernel, "loop of ", graph::reasons(plan_, task), "", 1, 0, 0, {}};
    for (const Step& step : body.steps) {
      all.summary += text(&step == body.steps.data() ? "" : "; ", step.summary);
      all.source += step.source;
      all.bytes_read += step.bytes_read;
      all.bytes_written += step.bytes_written;
    }
    all.route = loop.is_one_kernel() ? "every turn in one kernel"
                                     : text("replayed, ", body.steps.size(),
                                            body.steps.size() == 1 ? " step" : " steps", " a turn");
    if (loop.bodies().size() > 1) all.route += ", and several turns a pass";
    return all;
  }

  Step step_of(const Action& action, const graph::Stage& stage, bool is_last) const {
    const graph::Task& task = plan_.tasks[action.task];
    if (const auto* loop = std::get_if<runtime::LoopAction>(&action.what))
      return loop_step(*loop->loop, task);
    if (task.call) return library_step(action, stage);
    const auto* kernel = std::get_if<runtime::KernelAction>(&action.what);
    if (kernel == nullptr) {
      const std::size_t bytes = bytes_of(task.stores[0].term);
      return {StepKind::copy,
              "the base of an update",
              "the base is still needed",
              "",
              1,
              bytes,
              bytes,
              {},
              "memory copy"};
    }
    const codegen::GeneratedKernel& code = kernel->code;
    return {
        StepKind::kernel,
        action.label,
        is_last || task.wavefront ? graph::reasons(plan_, task) : "partial results of long rows",
        code.source.text,
        code.follows_last_turn ? 1 : stage.turns(),
        code.bytes_read,
        code.bytes_written,
        {},
        code.form + notes(task)};
  }

  std::size_t add_node(TermId id, std::vector<std::size_t> inputs, std::optional<std::size_t> step,
                       bool is_stored) {
    const graph::Operation& operation = plan_.program[id].operation;
    report_.nodes.push_back(
        {text(graph::name_of(operation), "\n", operation.dtype, " ", operation.shape),
         std::move(inputs), step, is_stored});
    return report_.nodes.size() - 1;
  }

  std::size_t stored_node(TermId id) {
    const TermId owner = plan_.owner[id];
    if (!stored_.contains(owner)) stored_[owner] = add_node(owner, {}, {}, true);
    return stored_[owner];
  }

  void add_nodes(const graph::Task& task) {
    std::map<TermId, std::size_t> own;
    for (auto id = task.terms.rbegin(); id != task.terms.rend(); ++id) {
      if (own.contains(*id)) continue;
      const graph::RoutedTerm& term = plan_.program[*id];
      std::vector<std::size_t> inputs;
      for (std::size_t i = 0; i < term.inputs.size(); ++i) {
        const TermId input = task.call ? task.loads[i].term : term.inputs[i];
        inputs.push_back(own.contains(input) ? own[input] : stored_node(input));
      }
      const bool is_stored = term.is_stored() && plan_.owner[*id] == *id;
      own[*id] = add_node(*id, std::move(inputs), report_.steps.size() - 1, is_stored);
      if (is_stored) stored_[*id] = own[*id];
    }
  }

  const runtime::Executable& executable_;
  const graph::Plan& plan_;
  bool is_gpu_;
  Report& report_;
  std::map<TermId, std::size_t> stored_;
};

}  // namespace

void runtime::add_steps(Report& report, const Executable& executable, bool is_gpu,
                        std::int32_t already_run) {
  Reporter(executable, is_gpu, report).run(already_run);
}

}  // namespace lazuli
