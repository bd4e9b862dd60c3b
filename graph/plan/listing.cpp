// The planner's results as text, for LAZULI_DUMP and the recorded plans of the tests.
#include <set>

#include "graph/plan/buffers.hpp"

namespace lazuli::graph {
namespace {

std::string loop_text(const Space& space, const Space::Loop& loop) {
  std::string list;
  for (const int variable : loop)
    list += text(list.empty() ? "" : " by ", 'i', variable, " < ", space.extent(variable));
  return list.empty() ? "one element" : list;
}

std::string heading(const RoutedProgram& program, const Task& task) {
  if (program[task.terms[0]].operation.fusion() == Fusion::hand_written)
    return "hand-written kernels";
  if (task.call) return "library call";
  std::string line = "kernel over " + loop_text(task.space, task.space.outer());
  for (const Space::Loop& row : task.space.rows()) line += ", rows " + loop_text(task.space, row);
  if (!task.space.inner().empty()) line += ", inner " + loop_text(task.space, task.space.inner());
  if (const auto& history = task.space.history())
    line += text(", keeps ", history->depth, " rows of %", history->term);
  if (task.wavefront) line += text(", a wavefront of ", task.wavefront->levels.size(), " levels");
  return task.space.is_resident() ? line + ", resident" : line;
}

std::string access_text(const RoutedProgram& program, const Task& task, const Access& access) {
  if (task.call) return text('%', access.term, access.offset.is_zero() ? "" : " at an offset");
  const RoutedTerm& term = program[access.term];
  const bool is_combined =
      task.is_root(access) && term.operation.fusion() == Fusion::combining_store;
  const TermId indexed = is_combined ? term.inputs.back() : access.term;
  return text('%', access.term, is_combined ? text(" from %", indexed) : "",
              task.space.indices.to_string(access.position, program[indexed].operation.rank()));
}

std::string task_text(const RoutedProgram& program, const Task& task, std::string_view indent) {
  std::string listing = text(indent, heading(program, task), '\n');
  const auto add = [&](const auto&... parts) { listing += text(indent, "  ", parts..., '\n'); };
  for (auto load = task.loads.rbegin(); load != task.loads.rend(); ++load)
    add("load ", access_text(program, task, *load));
  for (const TermId id : std::set(task.terms.begin(), task.terms.end()))
    add(to_string(id, program[id]), program[id].route.empty() ? "" : "; ", program[id].route);
  for (auto store = task.stores.rbegin(); store != task.stores.rend(); ++store) {
    add("store ", access_text(program, task, *store), ": ", words_for(program[store->term].reason),
        task.copies_base ? ", on a copy of the base" : "");
  }
  return listing;
}

/// The terms that no task computes: the inputs, and other views of stored memory.
std::string memory_text(const FusedProgram& fused) {
  std::string listing;
  for (TermId id = 0; id < fused.program.size(); ++id) {
    const RoutedTerm& term = fused.program[id];
    if (term.is_there_at_the_start() || fused.owner[id] != id)
      listing += to_string(id, term) + '\n';
  }
  return listing;
}

}  // namespace

std::string to_string(const FusedProgram& fused) {
  std::string listing = memory_text(fused);
  for (const Task& task : fused.tasks) listing += task_text(fused.program, task, "");
  return listing;
}

std::string to_string(const StagedProgram& staged) {
  std::string listing = memory_text(staged);
  for (const Stage& stage : staged.stages) {
    const bool takes_turns = stage.turns() > 1;
    if (takes_turns)
      listing += text("stage of ", stage.batch, " rows, ", stage.sub_batch, " a turn\n");
    for (int task = stage.first; task < stage.end; ++task)
      listing += task_text(staged.program, staged.tasks[task], takes_turns ? "  " : "");
  }
  return listing;
}

std::string to_string(const Plan& plan) {
  constexpr std::array places = {"input", "output", "external", "scratch"};
  std::vector<std::string> holders(plan.buffers.size());
  for (TermId id = 0; id < plan.program.size(); ++id) {
    if (plan.buffer[id] != none) holders[plan.buffer[id]] += text(" %", id);
  }
  std::string listing;
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    const Buffer& buffer = plan.buffers[i];
    listing += text("buffer ", i, ": ", places.at(code(buffer.place)),
                    buffer.place == Buffer::Place::scratch ? text(" at ", buffer.offset) : "", ", ",
                    byte_size(buffer.bytes), ", holds", holders[i], '\n');
  }
  return listing + to_string(static_cast<const StagedProgram&>(plan));
}

}  // namespace lazuli::graph
