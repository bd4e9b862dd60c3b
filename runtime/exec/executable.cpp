#include "runtime/exec/executable.hpp"

#include <algorithm>

#include "graph/base/log.hpp"
#include "graph/base/text.hpp"
#include "graph/plan/describe.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/loop.hpp"

namespace lazuli::runtime {
namespace {

using graph::round_up;

/// Work over this many bytes outlasts its launches.
constexpr std::size_t long_running_bytes = 16 << 20;
constexpr std::int64_t fewest_graph_launches = 4;

void require_fit(const codegen::GeneratedKernel& code, const graph::Target& target) {
  const auto require = [](std::size_t needed, std::size_t most, std::string_view what) {
    if (needed > most)
      throw KernelRefused(graph::text("a kernel needs ", needed, what, ", and may have ", most));
  };
  require(code.source.shared_bytes, target.shared_bytes, " bytes of shared memory");
  require(code.arguments.size() * sizeof(std::uint64_t), graph::gpu::most_parameter_bytes,
          " bytes of arguments");
}

KernelAction kernel_action(codegen::GeneratedKernel code, const graph::Target& target) {
  if (target.gpu) require_fit(code, target);
  KernelAction action{std::move(code)};
  for (const codegen::Argument& argument : action.code.arguments)
    action.words.push_back(static_cast<std::uint64_t>(argument.number));
  return action;
}

class Assembler {
 public:
  Assembler(Context& context, const graph::Plan& plan, Concessions concessions)
      : context_(context), plan_(plan), concessions_(concessions) {}

  /// Adds a task's actions, and gives the size of its work area.
  std::size_t add(const graph::Stage& stage, int id, std::size_t work_offset,
                  std::vector<Action>& actions) {
    const graph::Task& task = plan_.tasks[id];
    if (task.call && std::holds_alternative<graph::LoopCall>(*task.call)) {
      const auto loop = std::make_shared<Loop>(context_, plan_, task, concessions_);
      actions.push_back({id, work_offset, LoopAction{loop}});
      return loop->work_bytes();
    }
    if (task.call) {
      const LibraryAction action = library_action(stage, task);
      actions.push_back({id, work_offset, action});
      return action.staging_offset + round_up(action.staging_bytes);
    }
    if (task.copies_base) actions.push_back({id, work_offset, CopyAction{}});
    codegen::GeneratedTask generated = codegen::generate(plan_, stage, task, context_.target);
    for (codegen::GeneratedKernel& code : generated.kernels)
      actions.push_back({id, work_offset, kernel_action(std::move(code), context_.target)});
    return generated.work_bytes;
  }

 private:
  /// Equal calls share a routine, since a library's plan may hold much memory.
  std::shared_ptr<const Routine> routine(const graph::LibraryCall& call) {
    const auto found = std::find_if(routines_.begin(), routines_.end(),
                                    [&](const auto& entry) { return entry.first == call; });
    if (found != routines_.end()) return found->second;
    return routines_.emplace_back(call, std::make_shared<Routine>(context_.backend->prepare(call)))
        .second;
  }

  LibraryAction library_action(const graph::Stage& stage, const graph::Task& task) {
    const auto of_batch = [&](std::int64_t members) {
      graph::LibraryCall call = *task.call;
      if (stage.turns() > 1) std::get<graph::FftCall>(call).batch = members;
      return routine(call);
    };
    LibraryAction action;
    action.whole = of_batch(stage.sub_batch);
    action.remainder =
        stage.batch % stage.sub_batch == 0 ? action.whole : of_batch(stage.batch % stage.sub_batch);
    action.staging_offset =
        round_up(std::max(action.whole->workspace_bytes, action.remainder->workspace_bytes));
    action.staging_bytes = staging_bytes(stage, task);
    return action;
  }

  std::size_t staging_bytes(const graph::Stage& stage, const graph::Task& task) const {
    const auto* fft = std::get_if<graph::FftCall>(&*task.call);
    if (fft == nullptr || fft->op < graph::FftOp::real_forward) return 0;
    const bool is_forward = fft->op == graph::FftOp::real_forward;
    const graph::Access& side = is_forward ? task.loads[0] : task.stores[0];
    const graph::RoutedTerm& owner = plan_.program[plan_.owner[side.term]];
    const graph::Term& operand = plan_.program[is_forward ? plan_.root(task).inputs[0] : side.term];
    const std::size_t bytes = byte_count(operand.operation) /
                              static_cast<std::size_t>(stage.batch) *
                              static_cast<std::size_t>(stage.sub_batch);
    const bool starts_anywhere = !side.offset.is_zero() || (owner.reason == graph::Reason::input &&
                                                            !owner.has(graph::aligned));
    const bool drifts = stage.turns() > 1 && !plan_.is_sub_batched[plan_.owner[side.term]] &&
                        bytes % (2 * itemsize(fft->precision)) != 0;
    return starts_anywhere || drifts ? bytes : 0;
  }

  Context& context_;
  const graph::Plan& plan_;
  Concessions concessions_;
  std::vector<std::pair<graph::LibraryCall, std::shared_ptr<const Routine>>> routines_;
};

/// The size of the largest value that an action computes or reads.
std::size_t largest_bytes(const graph::Plan& plan, const Action& action) {
  const graph::Task& task = plan.tasks[action.task];
  std::size_t bytes = 0;
  for (const graph::TermId id : task.terms)
    bytes = std::max(bytes, byte_count(plan.program[id].operation));
  std::size_t loaded = 0;
  for (const graph::Access& load : task.loads)
    loaded = std::max(loaded, byte_count(plan.program[load.term].operation));
  // A turn of a scan reads only a slice of its input.
  if (const auto* kernel = std::get_if<KernelAction>(&action.what))
    loaded = std::min(loaded, kernel->code.bytes_read);
  return std::max(bytes, loaded);
}

Recording recording_of(const Action& action, const graph::Task& task) {
  if (std::holds_alternative<KernelAction>(action.what)) return Recording::of_launches;
  if (const auto* loop = std::get_if<LoopAction>(&action.what))
    return loop->loop->is_one_kernel() ? Recording::of_launches : Recording::impossible;
  // cuRAND keeps its place in the stream on the host, and cuSOLVER may wait.
  const bool uses_host = task.call && !std::holds_alternative<graph::FftCall>(*task.call) &&
                         !std::holds_alternative<graph::GemmCall>(*task.call);
  return uses_host ? Recording::impossible : Recording::of_stream;
}

void classify(Executable& executable) {
  const graph::Plan& plan = executable.plan;
  bool only_launches = true;
  for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
    for (const Action& action : executable.stages[stage]) {
      const graph::Task& task = plan.tasks[action.task];
      const auto* loop = std::get_if<LoopAction>(&action.what);
      executable.launches += plan.stages[stage].turns();
      executable.recording = std::max(executable.recording, recording_of(action, task));
      only_launches &=
          std::holds_alternative<KernelAction>(action.what) && plan.stages[stage].turns() == 1;
      executable.is_long_running |= largest_bytes(plan, action) > long_running_bytes ||
                                    (loop != nullptr && !loop->loop->is_one_kernel());
    }
  }
  executable.suits_graph =
      only_launches && executable.launches >= fewest_graph_launches && !executable.is_long_running;
}

/// Those in the bodies of its loops too.
void list_kernels(Executable& executable, std::vector<KernelAction*>& kernels) {
  for (std::vector<Action>& stage : executable.stages) {
    for (Action& action : stage) {
      if (auto* kernel = std::get_if<KernelAction>(&action.what)) kernels.push_back(kernel);
      if (auto* loop = std::get_if<LoopAction>(&action.what)) {
        for (Executable* body : loop->loop->bodies()) list_kernels(*body, kernels);
      }
    }
  }
}

std::shared_ptr<Executable> assemble(Context& context, graph::Plan plan, Concessions concessions) {
  auto executable = std::make_shared<Executable>();
  executable->plan = std::move(plan);
  executable->concessions = concessions;
  Assembler assembler(context, executable->plan, concessions);
  for (const graph::Stage& stage : executable->plan.stages) {
    std::vector<Action>& actions = executable->stages.emplace_back();
    std::size_t end = executable->plan.scratch_bytes;
    for (int task = stage.first; task < stage.end; ++task)
      end += assembler.add(stage, task, end, actions);
    for (Action& action : actions)
      action.label = graph::summary(executable->plan, executable->plan.tasks[action.task]);
    executable->scratch_bytes = std::max(executable->scratch_bytes, end);
  }
  executable->peak_bytes = executable->scratch_bytes;
  for (const graph::Buffer& buffer : executable->plan.buffers) {
    if (buffer.place == graph::Buffer::Place::output)
      executable->peak_bytes += round_up(buffer.bytes);
  }
  classify(*executable);
  return executable;
}

}  // namespace

std::size_t Executable::weight() const {
  constexpr std::size_t plain = 4;
  constexpr std::size_t with_library_plans = 32;
  const bool has_transform =
      std::any_of(plan.tasks.begin(), plan.tasks.end(), [](const graph::Task& task) {
        return task.call && std::holds_alternative<graph::FftCall>(*task.call);
      });
  std::size_t total = (has_transform ? with_library_plans : plain) + plan.program.terms.size() / 16;
  for (const std::vector<Action>& stage : stages) {
    for (const Action& action : stage) {
      if (const auto* loop = std::get_if<LoopAction>(&action.what)) {
        for (const Executable* body : loop->loop->bodies()) total += body->weight();
      }
    }
  }
  return total;
}

graph::Plan plan_with(graph::Program program, const graph::Target& target,
                      Concessions concessions) {
  for (graph::Term& term : program.terms) {
    std::uint8_t& flags = term.operation.flags;
    if (concessions.fallback >= Fallback::library_transforms) flags &= ~graph::may_fuse_fft;
    if (concessions.fallback >= Fallback::unfused) flags &= ~graph::may_fuse;
  }
  graph::Target able = target;
  able.gemm_epilogue &= !concessions.has_no_epilogues;
  return graph::make_plan(std::move(program), able, concessions.scratch_halvings);
}

std::shared_ptr<Executable> make_executable(Context& context, const graph::Program& program,
                                            Concessions concessions,
                                            const std::function<void(Executable&)>& finish) {
  const auto is_transform = [](const graph::Term& term) {
    return term.operation.is<graph::kind::Fft>();
  };
  while (true) {
    try {
      std::shared_ptr<Executable> executable =
          assemble(context, plan_with(program, context.target, concessions), concessions);
      if (finish) finish(*executable);
      return executable;
    } catch (const EpilogueRefused& refusal) {
      graph::log("plan", graph::text("planning again: ", refusal.what()));
      concessions.has_no_epilogues = true;
    } catch (const KernelRefused& refusal) {
      Fallback& fallback = concessions.fallback;
      if (fallback == Fallback::unfused) throw;
      graph::log("plan", graph::text("planning again with less fusion: ", refusal.what()));
      fallback =
          fallback == Fallback::as_written && std::ranges::any_of(program.terms, is_transform)
              ? Fallback::library_transforms
              : Fallback::unfused;
    }
  }
}

std::shared_ptr<Executable> make_executable(Context& context, graph::Plan plan,
                                            codegen::GeneratedKernel code) {
  auto executable = std::make_shared<Executable>();
  executable->plan = std::move(plan);
  executable->stages.emplace_back().push_back(
      {0, 0, kernel_action(std::move(code), context.target),
       graph::summary(executable->plan, executable->plan.tasks[0])});
  classify(*executable);
  return executable;
}

void load_kernels(Context& context, Executable& executable) {
  context.counters.plans_built.fetch_add(1, std::memory_order_relaxed);
  if (graph::is_logging()) {
    graph::log("plan", graph::text(executable.plan.program.terms.size(), " operations in ",
                                   executable.plan.tasks.size(), " steps, needing ",
                                   graph::byte_size(executable.peak_bytes)));
  }
  std::vector<KernelAction*> actions;
  list_kernels(executable, actions);
  std::vector<const codegen::Source*> sources;
  sources.reserve(actions.size());
  for (const KernelAction* action : actions) sources.push_back(&action->code.source);
  const std::vector<LoadedKernel> kernels = context.kernels.get(sources);
  for (std::size_t i = 0; i < actions.size(); ++i) actions[i]->kernel = kernels[i];
}

}  // namespace lazuli::runtime
