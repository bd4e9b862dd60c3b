#include "graph/plan/buffers.hpp"

#include <algorithm>
#include <map>

#include "graph/base/dump.hpp"
#include "graph/plan/padding.hpp"

namespace lazuli::graph {
namespace {

using Place = Buffer::Place;

class BufferAssigner {
 public:
  explicit BufferAssigner(Plan& plan)
      : plan_(plan),
        last_read_(plan.owner.size(), none),
        output_entry_(plan.owner.size(), none),
        stage_of_(plan.tasks.size()) {
    for (int stage = 0; stage < std::ssize(plan.stages); ++stage) {
      std::fill(stage_of_.begin() + plan.stages[stage].first,
                stage_of_.begin() + plan.stages[stage].end, stage);
    }
    for (int id = 0; id < std::ssize(plan.tasks); ++id) {
      const Task& task = plan.tasks[id];
      for (const TermId input : plan.inputs_of(task)) last_read_[input] = id;
      if (task.call) last_call_ = id;
    }
    for (const Output& output : plan.program.outputs)
      output_entry_[plan.owner[output.term]] = output.entry;
  }

  void run() {
    plan_.buffer.assign(plan_.owner.size(), none);
    for (TermId id = 0; id < std::ssize(plan_.owner); ++id) {
      const RoutedTerm& term = plan_.program[id];
      if (term.has(donatable)) donated_.push_back(id);
      if (term.is_there_at_the_start()) settle(id, add_buffer(id, 0), 0);
    }
    for (int id = 0; id < std::ssize(plan_.tasks); ++id) {
      for (const Access& store : plan_.tasks[id].stores) {
        const TermId reused = find_reusable(id, store);
        if (reused != none) last_read_[reused] = none;
        settle(store.term, reused == none ? add_buffer(store.term, id) : plan_.buffer[reused], id);
        if (plan_.tasks[id].is_root(store)) note_reuse(plan_.tasks[id], reused != none);
      }
    }
    pack_scratch();
  }

 private:
  bool is_patch(const Task& task) const { return plan_.base_of(task) != none; }
  int stage_of(int task) const { return plan_.tasks.empty() ? 0 : stage_of_[task]; }

  Buffer describe(TermId id, int task) const {
    const RoutedTerm& term = plan_.program[id];
    Buffer buffer{.bytes = static_cast<std::size_t>(element_count(plan_.shape_in_memory(id))) *
                           itemsize(term.operation.dtype)};
    if (term.reason == Reason::input) {
      buffer.place = Place::input;
      buffer.entry = term.origin;
    } else if (plan_.is_sub_batched[id]) {
      const Stage& stage = plan_.stages[stage_of(task)];
      buffer.member_bytes = buffer.bytes / static_cast<std::size_t>(stage.batch);
      buffer.bytes = buffer.member_bytes * static_cast<std::size_t>(stage.sub_batch);
    }
    return buffer;
  }

  int add_buffer(TermId id, int task) {
    plan_.buffers.push_back(describe(id, task));
    lifetimes_.emplace_back(stage_of(task), stage_of(task));
    return static_cast<int>(plan_.buffers.size()) - 1;
  }

  /// Puts a term that `task` stores into a buffer, which then lives until the term's last read.
  void settle(TermId id, int which, int task) {
    const RoutedTerm& term = plan_.program[id];
    Buffer& buffer = plan_.buffers[which];
    plan_.buffer[id] = which;
    buffer.is_written |= term.reason != Reason::input;
    lifetimes_[which].second = stage_of(std::max(task, last_read_[id]));
    if (output_entry_[id] != none && buffer.place == Place::scratch) {
      buffer.place = term.has(external) ? Place::external : Place::output;
      buffer.entry = output_entry_[id];
    }
  }

  void note_reuse(Task& task, bool is_reused) {
    if (is_patch(task)) task.copies_base = !is_reused;
    if (auto* fft = task.call ? std::get_if<FftCall>(&*task.call) : nullptr)
      fft->in_place = is_reused;
  }

  /// A term whose memory this store may overwrite.
  TermId find_reusable(int id, const Access& store) {
    Task& task = plan_.tasks[id];
    if (is_patch(task) && task.is_root(store)) {
      const TermId base = plan_.base_of(task);
      const bool is_read =
          std::any_of(task.loads.begin(), task.loads.end(),
                      [&](const Access& load) { return plan_.owner[load.term] == base; });
      return !is_read && last_read_[base] == id && is_free(base, id, store.term) ? base : none;
    }
    for (const Access& load : task.loads) {
      const TermId source = plan_.owner[load.term];
      if (is_free(source, id, store.term) && overwrites_only_what_it_has_read(task, load, store))
        return source;
    }
    // An output may also take a donated input that an earlier task has finished with. A loop's
    // state then stays at one address, so its captured launches never change.
    if (task.call || output_entry_[store.term] == none) return none;
    const auto reused = std::find_if(donated_.begin(), donated_.end(), [&](TermId input) {
      return last_read_[input] < id && is_free(input, id, store.term);
    });
    return reused == donated_.end() ? none : *reused;
  }

  /// Whether nothing after task `id` needs `source`, whose memory would suit `target`.
  bool is_free(TermId source, int id, TermId target) const {
    if (last_read_[source] == none || last_read_[source] > id || output_entry_[source] != none)
      return false;
    if (plan_.program[target].has(external)) return false;
    const Buffer& buffer = plan_.buffers[plan_.buffer[source]];
    const Buffer wanted = describe(target, id);
    if (buffer.bytes != wanted.bytes || buffer.member_bytes != wanted.member_bytes) return false;
    // A later turn of the stage may need what this turn would overwrite.
    if (plan_.stages[stage_of(id)].turns() > 1 && buffer.member_bytes == 0) return false;
    if (buffer.place != Place::input) return true;

    // An array must survive a failure, so its memory goes only once nothing more can fail.
    const RoutedTerm& owner = plan_.program[source];
    const bool is_donated = owner.reason != Reason::input || owner.has(donatable);
    const bool saves_memory =
        output_entry_[target] != none || plan_.program[target].operation.updates_base();
    return is_donated && saves_memory && id >= last_call_;
  }

  /// Whether no thread would overwrite an element that another has yet to load.
  bool overwrites_only_what_it_has_read(Task& task, const Access& load, const Access& store) const {
    if (task.call) {
      const auto* fft = std::get_if<FftCall>(&*task.call);
      const bool is_whole = plan_.program[load.term].size() == plan_.program[store.term].size();
      return fft != nullptr && is_whole && (fft->op == FftOp::forward || fft->op == FftOp::inverse);
    }
    const RoutedProgram& program = plan_.program;
    if (plan_.is_hand_written(task) || task.wavefront ||
        plan_.root(task).operation.fusion() == Fusion::combining_store ||
        itemsize(program.dtype(load.term)) != itemsize(program.dtype(store.term)))
      return false;
    const auto reads_blocks = [&](TermId id) {
      return program[id].operation.fusion() == Fusion::block_read;
    };
    if (std::any_of(task.terms.begin(), task.terms.end(), reads_blocks)) return false;
    IndexTable& indices = task.space.indices;
    // A row's threads all read its per-row values, and only one of them writes.
    if (!task.space.rows().empty() &&
        task.space.row_of(indices.variables(store.position)) == nullptr)
      return false;
    const IndexId address = indices.offset(store.position, plan_.shape_in_memory(store.term));
    return std::all_of(task.loads.begin(), task.loads.end(), [&](const Access& other) {
      if (plan_.owner[other.term] != plan_.owner[load.term]) return true;
      return other.term == load.term &&
             indices.offset(other.position, plan_.shape_in_memory(other.term)) == address;
    });
  }

  /// First fit. Buffers are in the order of their first stage.
  void pack_scratch() {
    std::map<std::size_t, int> live;  // by offset
    for (int which = 0; which < std::ssize(plan_.buffers); ++which) {
      Buffer& buffer = plan_.buffers[which];
      if (buffer.place != Place::scratch) continue;
      std::erase_if(live, [&](const auto& entry) {
        return lifetimes_[entry.second].second < lifetimes_[which].first;
      });
      for (const auto& [offset, other] : live) {
        if (buffer.offset + buffer.bytes <= offset) break;
        buffer.offset = offset + round_up(plan_.buffers[other].bytes);
      }
      live[buffer.offset] = which;
      plan_.scratch_bytes = std::max(plan_.scratch_bytes, buffer.offset + round_up(buffer.bytes));
    }
  }

  Plan& plan_;
  std::vector<int> last_read_;  // by term
  std::vector<int> output_entry_;
  std::vector<int> stage_of_;                   // by task
  std::vector<std::pair<int, int>> lifetimes_;  // by buffer: first and last stage
  std::vector<TermId> donated_;
  int last_call_ = none;
};

}  // namespace

Plan assign_buffers(StagedProgram staged) {
  Plan plan{std::move(staged)};
  plan.padded = padded_shapes(plan);
  BufferAssigner(plan).run();
  return checked("buffers", std::move(plan));
}

}  // namespace lazuli::graph
