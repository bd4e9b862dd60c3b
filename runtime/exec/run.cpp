// One run of an executable: fill in the arguments, and launch.
#include <bit>

#include "runtime/exec/context.hpp"
#include "runtime/exec/executable.hpp"
#include "runtime/exec/loop.hpp"
#include "runtime/system/trace.hpp"

namespace lazuli::runtime {
namespace {

using From = codegen::Argument::From;

/// One sub-batch.
struct Turn {
  std::int64_t number = 0, first = 0, members = 1;
  bool is_last = true;
};

void count(std::atomic<std::int64_t>& counter, std::size_t more = 1) {
  counter.fetch_add(static_cast<std::int64_t>(more), std::memory_order_relaxed);
}

class Runner {
 public:
  Runner(Context& context, Executable& executable, const Bindings& bindings)
      : context_(context),
        backend_(*context.backend),
        executable_(executable),
        plan_(executable.plan),
        bindings_(bindings),
        queue_(bindings.queue) {}

  void run_in_order(std::vector<Timings>* timings) {
    std::size_t first_action = 0;
    for (std::size_t id = 0; id < plan_.stages.size(); ++id) {
      const graph::Stage& stage = plan_.stages[id];
      std::vector<Action>& actions = executable_.stages[id];
      if (timings != nullptr) timings->resize(first_action + actions.size());
      for (Turn turn; turn.first < stage.batch; ++turn.number, turn.first += stage.sub_batch) {
        turn.members = std::min(stage.sub_batch, stage.batch - turn.first);
        turn.is_last = turn.first + turn.members == stage.batch;
        for (std::size_t i = 0; i < actions.size(); ++i) {
          const Event start = timings != nullptr ? backend_.record(queue_.stream, true) : nullptr;
          perform(actions[i], stage, turn);
          if (timings != nullptr)
            (*timings)[first_action + i].emplace_back(start, backend_.record(queue_.stream, true));
        }
      }
      first_action += actions.size();
    }
  }

  /// Changing a captured launch costs about as much as making it, so this declines where most of
  /// the arguments have changed since the last run.
  bool replay() {
    std::size_t launches = 0;
    std::size_t changed = 0;
    for_each_kernel([&](const Action& action, KernelAction& kernel) {
      ++launches;
      changed += bind(kernel, action, {}) ? 1 : 0;
    });
    if (2 * changed > launches) return false;
    if (executable_.launch_graph == nullptr && !capture()) return false;

    std::size_t position = 0;
    for_each_kernel([&](const Action&, KernelAction& kernel) {
      if (kernel.differs_from_graph)
        backend_.rebind(executable_.launch_graph.get(), position, launch_of(kernel, {}));
      kernel.differs_from_graph = false;
      ++position;
    });
    const TraceRange range("lazuli: graph of kernels");
    backend_.replay(executable_.launch_graph.get(), queue_.stream);
    count(queue_.counters->kernel_launches, launches);
    return true;
  }

  /// For a run that `replay` has declined. A loop with many states gives each new memory in every
  /// run, but soon comes back to the same few sets of addresses.
  void replay_if_seen() {
    std::vector<std::uint64_t> key;
    for_each_kernel([&](const Action&, const KernelAction& kernel) {
      key.insert(key.end(), kernel.words.begin(), kernel.words.end());
    });
    executable_.replays.run(backend_, key, Recording::of_launches, queue_, [&](const Queue& queue) {
      const Bindings own{bindings_.values, bindings_.buffers, bindings_.scratch, queue};
      Runner(context_, executable_, own).run_in_order(nullptr);
    });
  }

 private:
  template <class Visit>
  void for_each_kernel(Visit visit) {
    for (std::vector<Action>& stage : executable_.stages) {
      for (Action& action : stage) visit(action, std::get<KernelAction>(action.what));
    }
  }

  bool capture() {
    std::vector<Launch> launches;
    for_each_kernel([&](const Action&, KernelAction& kernel) {
      launches.push_back(launch_of(kernel, {}));
      kernel.differs_from_graph = false;
    });
    executable_.suits_graph = false;  // in case it throws
    executable_.launch_graph = backend_.capture(launches);
    executable_.suits_graph = executable_.launch_graph != nullptr;
    return executable_.suits_graph;
  }

  const graph::Values& values(int entry) const { return bindings_.values[entry]; }

  std::int64_t elements(const graph::Offset& offset) const {
    std::int64_t total = offset.constant;
    for (const graph::Offset::Part& part : offset.parts)
      total += part.factor * values(part.entry)[part.axis];
    return total;
  }

  std::int64_t word(const codegen::Argument& argument, const Action& action,
                    const Turn& turn) const {
    switch (argument.from) {
      case From::buffer:
        // Kernels index the whole batch, so a sub-batch's buffer is given where that would start.
        return std::bit_cast<std::int64_t>(bindings_.buffers[argument.which]) -
               turn.first * static_cast<std::int64_t>(plan_.buffers[argument.which].member_bytes);
      case From::work_area:
        return std::bit_cast<std::int64_t>(bindings_.scratch + action.work_offset +
                                           argument.number);
      case From::offset:
        return elements(argument.offset);
      case From::values:
        return values(argument.which)[argument.number];
      case From::batch_begin:
        return argument.number * turn.first;
      case From::batch_end:
        return argument.number * (turn.first + turn.members);
      case From::turn:
        return argument.number * turn.number;
      case From::constant:
        break;
    }
    return argument.number;
  }

  /// Whether any argument differs from the last launch's.
  bool bind(KernelAction& kernel, const Action& action, const Turn& turn) const {
    bool has_changed = false;
    for (std::size_t i = 0; i < kernel.words.size(); ++i) {
      const auto value = static_cast<std::uint64_t>(word(kernel.code.arguments[i], action, turn));
      has_changed |= kernel.words[i] != value;
      kernel.words[i] = value;
    }
    kernel.differs_from_graph |= has_changed;
    return has_changed;
  }

  static Launch launch_of(const KernelAction& kernel, const Turn& turn) {
    return {kernel.kernel.get(), kernel.code.blocks(turn.members), kernel.words};
  }

  void perform(Action& action, const graph::Stage& stage, const Turn& turn) {
    const graph::Task& task = plan_.tasks[action.task];
    if (auto* kernel = std::get_if<KernelAction>(&action.what)) {
      if (kernel->code.follows_last_turn && !turn.is_last) return;
      const TraceRange range(action.label.c_str());
      bind(*kernel, action, turn);
      const Launch launch = launch_of(*kernel, turn);
      if (queue_.launches != nullptr) {
        queue_.launches->push_back({launch.kernel, launch.blocks, kernel->words});
      } else {
        backend_.launch(launch, queue_.stream);
      }
      count(queue_.counters->kernel_launches);
      return;
    }
    const TraceRange range(action.label.c_str());
    if (std::holds_alternative<LoopAction>(action.what)) {
      call_loop(action, stage);
    } else if (task.call) {
      call_library(action, stage, turn);
    } else {
      const graph::Term& patch = plan_.root(task);
      backend_.copy(bindings_.buffers[plan_.buffer_of(task.stores[0].term)],
                    bindings_.buffers[plan_.buffer_of(plan_.base_of(task))],
                    byte_count(patch.operation), queue_.stream);
    }
  }

  /// Where this turn's part of a library call's operand lies, and its size.
  std::span<std::byte> part_of(const graph::Access& access, const graph::Term& operand,
                               const graph::Stage& stage, const Turn& turn) const {
    const int buffer = plan_.buffer_of(access.term);
    const auto member = static_cast<std::int64_t>(byte_count(operand.operation)) / stage.batch;
    const std::int64_t skipped = plan_.buffers[buffer].member_bytes != 0 ? 0 : turn.first * member;
    const auto width = static_cast<std::int64_t>(itemsize(operand.operation.dtype));
    return {bindings_.buffers[buffer] + elements(access.offset) * width + skipped,
            static_cast<std::size_t>(turn.members * member)};
  }

  void call_loop(const Action& action, const graph::Stage& stage) {
    const graph::Task& task = plan_.tasks[action.task];
    const graph::Term& term = plan_.root(task);
    std::vector<std::byte*> inputs;
    inputs.reserve(task.loads.size());
    for (std::size_t i = 0; i < task.loads.size(); ++i)
      inputs.push_back(part_of(task.loads[i], plan_.program[term.inputs[i]], stage, {}).data());
    std::get<LoopAction>(action.what)
        .loop->run(context_, values(term.origin)[0], std::move(inputs),
                   part_of(task.stores[0], term, stage, {}).data(),
                   bindings_.scratch + action.work_offset, bindings_.values, queue_);
  }

  void call_library(const Action& action, const graph::Stage& stage, const Turn& turn) {
    const auto& library = std::get<LibraryAction>(action.what);
    const graph::Task& task = plan_.tasks[action.task];
    const graph::Term& term = plan_.root(task);
    const std::span<std::byte> output = part_of(task.stores[0], term, stage, turn);
    std::span<std::byte> input;
    RoutineArguments arguments{
        .output = output.data(),
        .workspace = bindings_.scratch + action.work_offset,
        .values = term.origin == graph::none ? &term.values : &values(term.origin),
        .stream = queue_.stream};
    for (std::size_t i = 0; i < task.loads.size(); ++i) {
      input = part_of(task.loads[i], plan_.program[term.inputs[i]], stage, turn);
      arguments.inputs.at(i) = input.data();
    }

    std::byte* const staging = bindings_.scratch + action.work_offset + library.staging_offset;
    const auto needs_staging = [&](const void* side, DType dtype) {
      return library.staging_bytes != 0 && !is_complex(dtype) &&
             std::bit_cast<std::uintptr_t>(side) % (2 * itemsize(dtype)) != 0;
    };
    if (!input.empty() && needs_staging(input.data(), plan_.program.dtype(term.inputs[0]))) {
      backend_.copy(staging, input.data(), input.size(), queue_.stream);
      arguments.inputs[0] = staging;
    }
    if (needs_staging(output.data(), term.operation.dtype)) arguments.output = staging;
    (turn.is_last ? library.remainder : library.whole)->run(arguments);
    if (arguments.output != output.data())
      backend_.copy(output.data(), staging, output.size(), queue_.stream);

    Counters& counters = *queue_.counters;
    count(*std::array{&counters.fft_calls, &counters.gemm_calls, &counters.random_calls,
                      &counters.solver_calls}
               .at(task.call->index()));
  }

  Context& context_;
  Backend& backend_;
  Executable& executable_;
  const graph::Plan& plan_;
  const Bindings& bindings_;
  const Queue& queue_;
};

}  // namespace

void run(Context& context, Executable& executable, const Bindings& bindings,
         std::vector<Timings>* timings) {
  Runner runner(context, executable, bindings);
  const bool has_come_round = executable.runs++ > 0;
  if (!executable.suits_graph || !has_come_round || timings != nullptr ||
      bindings.queue.is_recorded) {
    runner.run_in_order(timings);
  } else if (!runner.replay()) {
    runner.replay_if_seen();
  }
}

}  // namespace lazuli::runtime
