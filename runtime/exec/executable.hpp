// A plan made ready for one device: kernels generated and loaded, library calls prepared, and
// arguments laid out, so that a run only fills in addresses and values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "codegen/generate.hpp"
#include "graph/lazy/tape.hpp"
#include "graph/plan/plan.hpp"
#include "runtime/exec/backend.hpp"
#include "runtime/exec/bindings.hpp"
#include "runtime/exec/replays.hpp"

namespace lazuli::runtime {

struct Context;
class Loop;

struct KernelAction {
  codegen::GeneratedKernel code;
  LoadedKernel kernel{};
  std::vector<std::uint64_t> words{};  ///< the arguments of the last launch
  bool differs_from_graph = false;
};

struct LibraryAction {
  std::shared_ptr<const Routine> whole,
      remainder;  ///< for a full sub-batch, and for a short last one
  /// Room, after the library's work area, to bring a real transform's real side into alignment.
  std::size_t staging_offset = 0, staging_bytes = 0;
};

/// Copies a patch's base.
struct CopyAction {};

struct LoopAction {
  std::shared_ptr<Loop> loop;
};

struct Action {
  int task;
  std::size_t work_offset;  ///< of the task's work area, in the scratch block
  std::variant<KernelAction, LibraryAction, CopyAction, LoopAction> what;
  std::string label{};  ///< for reports and profilers
};

/// How much fusion a plan gives up, because the device cannot run a kernel of the one before.
enum class Fallback : std::uint8_t { as_written, library_transforms, unfused };

/// The ways in which a plan is smaller than the best one.
struct Concessions {
  Fallback fallback = Fallback::as_written;
  int scratch_halvings = 0;  ///< as given to `make_plan`
  bool has_no_epilogues = false;
};

struct Executable {
  graph::Plan plan;
  std::vector<std::vector<Action>> stages;
  std::size_t scratch_bytes = 0;  ///< with the work areas
  std::size_t peak_bytes = 0;     ///< with the results too
  bool is_long_running = false;
  std::int64_t launches = 0;  ///< with library calls and copies
  Recording recording = Recording::of_launches;
  bool suits_graph = false;  ///< one whose launches are rebound
  Concessions concessions;
  /// If there are any, it would take too much memory and is not loaded. These entries of the tape
  /// are evaluated first, and what is left gets another plan.
  std::vector<int> first_half;

  // The rest changes, under the evaluation lock.
  std::int64_t runs = 0;
  LaunchGraph launch_graph;
  Replays replays;  ///< for runs that would rebind most of that
  /// The same work in smaller sub-batches, once memory has run short.
  std::shared_ptr<Executable> low_memory_variant;

  /// Its share of the plan cache.
  std::size_t weight() const;
};

graph::Plan plan_with(graph::Program program, const graph::Target& target, Concessions concessions);

/// Plans, generates source, prepares library calls, and calls `finish`, which may load the kernels.
/// If a kernel does not fit the target, or `finish` throws `KernelRefused`, it starts again with
/// the next fallback.
std::shared_ptr<Executable> make_executable(Context& context, const graph::Program& program,
                                            Concessions concessions,
                                            const std::function<void(Executable&)>& finish = {});
/// For a plan of one task, whose kernel has been generated in another way.
std::shared_ptr<Executable> make_executable(Context& context, graph::Plan plan,
                                            codegen::GeneratedKernel code);
/// Makes it ready to run, and counts it as built.
void load_kernels(Context& context, Executable& executable);

/// The events before and after each call of one action.
using Timings = std::vector<std::pair<Event, Event>>;

/// Enqueues the work. `timings`, if given, gets an entry for each action.
void run(Context& context, Executable& executable, const Bindings& bindings,
         std::vector<Timings>* timings);

}  // namespace lazuli::runtime
