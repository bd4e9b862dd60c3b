// Checks of the planner's results. Each walks through the tasks once, as a run would.
#include <map>

#include "graph/plan/buffers.hpp"

namespace lazuli::graph {
namespace {

/// Follows which term each buffer holds, to show that none is overwritten while it is needed.
class Contents {
 public:
  explicit Contents(const Plan& plan) : plan_(plan), holders_(plan.buffers.size(), none) {}

  /// Makes room for a term: any other scratch that overlaps its buffer is lost.
  void clear_for(TermId id) {
    const int which = plan_.buffer[id];
    LAZULI_CHECK(which >= 0 && which < std::ssize(holders_), "%", id, " has no buffer");
    const Buffer& buffer = plan_.buffers[which];
    LAZULI_CHECK(
        plan_.is_sub_batched[id] || buffer.bytes >= byte_count(plan_.program[id].operation), "%",
        id, " does not fit buffer ", which);
    if (buffer.place != Buffer::Place::scratch) return;
    const std::size_t end = buffer.offset + buffer.bytes;
    LAZULI_CHECK(end <= plan_.scratch_bytes, "buffer ", which, " ends outside the scratch area");
    for (auto other = by_end_.upper_bound(buffer.offset);
         other != by_end_.end() && plan_.buffers[other->second].offset < end;
         other = by_end_.erase(other)) {
      if (other->second != which) holders_[other->second] = none;
    }
    by_end_[end] = which;
  }
  void write(TermId id) { holders_[plan_.buffer[id]] = id; }
  void read(TermId id) const {
    LAZULI_CHECK(holders_[plan_.buffer[id]] == id, "%", id, " is overwritten before it is read");
  }

 private:
  const Plan& plan_;
  std::vector<TermId> holders_;        // by buffer
  std::map<std::size_t, int> by_end_;  // the scratch buffers that are intact
};

}  // namespace

void verify(const FusedProgram& fused) {
  const RoutedProgram& program = fused.program;
  std::vector<bool> is_ready;
  for (const RoutedTerm& term : program.terms) is_ready.push_back(term.is_there_at_the_start());
  for (const Task& task : fused.tasks) {
    LAZULI_CHECK(!task.stores.empty(), "a task stores nothing");
    for (const TermId id : task.terms) {
      LAZULI_CHECK(task.call.has_value() == (program[id].operation.fusion() == Fusion::library),
                   to_string(id, program[id]), " is in the wrong sort of task");
    }
    for (const TermId id : fused.inputs_of(task))
      LAZULI_CHECK(is_ready[id], "%", id, " is loaded before it is stored");
    for (const Access& store : task.stores) {
      LAZULI_CHECK(!is_ready[store.term], "%", store.term, " is stored twice");
      is_ready[store.term] = true;
    }
  }
  for (const Output& output : program.outputs)
    LAZULI_CHECK(is_ready[fused.owner[output.term]], "output %", output.term, " is never stored");
}

void verify(const StagedProgram& staged) {
  verify(static_cast<const FusedProgram&>(staged));
  int next = 0;
  for (const Stage& stage : staged.stages) {
    LAZULI_CHECK(stage.first == next && stage.end > next && stage.end <= std::ssize(staged.tasks),
                 "a stage does not start at task ", next);
    LAZULI_CHECK(stage.sub_batch >= 1 && stage.sub_batch <= stage.batch, "a sub-batch of ",
                 stage.sub_batch, " does not fit a batch of ", stage.batch);
    for (; next < stage.end; ++next) {
      LAZULI_CHECK((staged.tasks[next].batch_loop != BatchLoop::unbatched) == (stage.turns() > 1),
                   "task ", next, " and its stage disagree about taking turns");
    }
  }
  LAZULI_CHECK(next == std::ssize(staged.tasks), "task ", next, " is in no stage");
  for (const Output& output : staged.program.outputs) {
    LAZULI_CHECK(!staged.is_sub_batched[staged.owner[output.term]], "output %", output.term,
                 " is never whole");
  }
}

void verify(const Plan& plan) {
  Contents contents(plan);
  for (TermId id = 0; id < plan.program.size(); ++id) {
    if (!plan.program[id].is_there_at_the_start()) continue;
    contents.clear_for(id);
    contents.write(id);
  }
  // A task may store into a buffer that it loads, but not into one that partly overlaps it.
  for (const Task& task : plan.tasks) {
    for (const Access& store : task.stores) contents.clear_for(store.term);
    for (const TermId id : plan.inputs_of(task)) contents.read(id);
    for (const Access& store : task.stores) contents.write(store.term);
  }
  for (const Output& output : plan.program.outputs) {
    contents.read(plan.owner[output.term]);
    LAZULI_CHECK(plan.buffers[plan.buffer_of(output.term)].place != Buffer::Place::scratch,
                 "output %", output.term, " is left in scratch");
  }
}

}  // namespace lazuli::graph
