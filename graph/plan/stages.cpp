#include "graph/plan/stages.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "graph/base/dump.hpp"
#include "lazuli/options.hpp"

namespace lazuli::graph {
namespace {

/// Tasks that take turns, and the terms that pass between them and nowhere else.
struct Chain {
  std::map<int, BatchLoop> tasks;
  std::vector<TermId> between;
  std::int64_t batch = 1, sub_batch = 1;
};

class StageFormer {
 public:
  StageFormer(StagedProgram& staged, const Target& target)
      : staged_(staged),
        target_(target),
        users_(staged.owner.size()),
        chain_of_(staged.tasks.size(), none) {
    for (int task = 0; task < std::ssize(staged.tasks); ++task) {
      for (const TermId term : touched_by(task)) users_[term].insert(task);
    }
  }

  void run() {
    staged_.is_sub_batched.assign(staged_.owner.size(), false);
    for (int task = 0; task < std::ssize(staged_.tasks); ++task) {
      if (chain_of_[task] == none && is_transform(task)) form_chain(task);
    }
    // A chain runs where its last task stood.
    std::vector<Task> ordered;
    for (int task = 0; task < std::ssize(staged_.tasks); ++task) {
      const Chain alone{{{task, BatchLoop::unbatched}}, {}};
      const Chain& chain = chain_of_[task] == none ? alone : chains_[chain_of_[task]];
      if (chain.tasks.rbegin()->first != task) continue;
      const auto first = static_cast<int>(ordered.size());
      for (const auto& [member, loop] : chain.tasks) {
        ordered.push_back(std::move(staged_.tasks[member]));
        ordered.back().batch_loop = loop;
      }
      staged_.stages.push_back(
          {first, static_cast<int>(ordered.size()), chain.batch, chain.sub_batch});
    }
    staged_.tasks = std::move(ordered);
  }

 private:
  std::vector<TermId> touched_by(int task) const {
    std::vector<TermId> terms = staged_.inputs_of(staged_.tasks[task]);
    for (const Access& store : staged_.tasks[task].stores) terms.push_back(store.term);
    return terms;
  }

  bool is_transform(int task) const {
    const auto& call = staged_.tasks[task].call;
    const FftCall* fft = call ? std::get_if<FftCall>(&*call) : nullptr;
    return fft != nullptr && !fft->interleaved;
  }

  std::int64_t batch_of(int task) const {
    return std::get<FftCall>(*staged_.tasks[task].call).batch;
  }

  const FftBatching& batching_of(int task) const {
    return staged_.root(staged_.tasks[task]).operation.as<kind::LibraryFft>().batching;
  }

  void form_chain(int task) {
    const Chain alone{{{task, BatchLoop::outer}}, {}, batch_of(task)};
    Chain chain = grow(alone);
    if (!can_take_turns(chain)) chain = alone;
    chain.sub_batch = sub_batch(chain);
    if (chain.sub_batch >= chain.batch) return;
    for (const auto& member : chain.tasks)
      chain_of_[member.first] = static_cast<int>(chains_.size());
    for (const TermId term : chain.between) staged_.is_sub_batched[term] = true;
    chains_.push_back(chain);
  }

  /// Adds each term that a task of the chain touches, if all that term's users can take turns too.
  Chain grow(Chain chain) {
    std::vector<int> pending{chain.tasks.begin()->first};
    std::set<TermId> tried;
    while (!pending.empty()) {
      const int task = pending.back();
      pending.pop_back();
      for (const TermId term : touched_by(task)) {
        const RoutedTerm& own = staged_.program[term];
        if (own.is_there_at_the_start() || own.is_output() || !tried.insert(term).second) continue;
        const std::optional<std::map<int, BatchLoop>> users = batch_loops(term, chain);
        if (!users) continue;
        chain.between.push_back(term);
        for (const auto& user : *users) {
          if (chain.tasks.insert(user).second) pending.push_back(user.first);
        }
      }
    }
    return chain;
  }

  /// How each task that touches a term would go through the batch, if all of them can.
  std::optional<std::map<int, BatchLoop>> batch_loops(TermId term, const Chain& chain) {
    std::map<int, BatchLoop> loops;
    for (const int task : users_[term]) {
      const BatchLoop loop = batch_loop(task, term, chain.batch);
      const auto member = chain.tasks.find(task);
      const bool conflicts = member == chain.tasks.end()
                                 ? chain_of_[task] != none || has_other_batch_size(task, chain)
                                 : member->second != loop;
      if (loop == BatchLoop::unbatched || conflicts) return {};
      loops[task] = loop;
    }
    return loops;
  }

  bool has_other_batch_size(int task, const Chain& chain) const {
    if (!is_transform(task) || batching_of(task).batch_size == 0) return false;
    return std::any_of(chain.tasks.begin(), chain.tasks.end(), [&](const auto& member) {
      const std::int64_t size =
          is_transform(member.first) ? batching_of(member.first).batch_size : 0;
      return size != 0 && size != batching_of(task).batch_size;
    });
  }

  /// The loop along which a task touches one member of the batch in `term` at a time, in order.
  BatchLoop batch_loop(int id, TermId term, std::int64_t batch) {
    Task& task = staged_.tasks[id];
    if (task.call) {
      if (!is_transform(id) || batch_of(id) != batch) return BatchLoop::unbatched;
      const Access& load = task.loads[0];
      const bool is_whole =
          staged_.program[load.term].size() == staged_.program[staged_.root(task).inputs[0]].size();
      return staged_.owner[load.term] != term || is_whole ? BatchLoop::outer : BatchLoop::unbatched;
    }
    if (staged_.root(task).operation.fusion() == Fusion::combining_store ||
        staged_.is_hand_written(task) || task.wavefront || !task.space.inner().empty() ||
        task.space.history())
      return BatchLoop::unbatched;
    if (walks_batch(task, task.space.outer(), term, batch)) return BatchLoop::outer;
    // A reduction across the batch can take its row a sub-batch at a time.
    const bool only_reduces =
        !task.space.is_resident() && task.space.rows().size() == 1 &&
        std::none_of(task.terms.begin(), task.terms.end(), [this](TermId member) {
          return staged_.program[member].operation.is_phase(Phase::Row::in_order);
        });
    return only_reduces && walks_batch(task, task.space.rows()[0], term, batch)
               ? BatchLoop::row
               : BatchLoop::unbatched;
  }

  /// Whether a loop's first variables count through the batch, and index `term`'s first axes.
  bool walks_batch(Task& task, const Space::Loop& loop, TermId term, std::int64_t batch) {
    Space::Loop leading;
    for (const int variable : loop) {
      if (task.space.extent(leading) < batch) leading.push_back(variable);
    }
    if (task.space.extent(leading) != batch) return false;
    const IndexId member = task.space.flat(leading);
    const auto is_in_member = [&](const Access& access) {
      if (staged_.owner[access.term] != term) return true;
      const Shape& shape = staged_.program.shape(access.term);
      int axes = 0;
      std::int64_t count = 1;
      while (count < batch && axes < std::ssize(shape)) count *= shape[axes++];
      return count == batch && task.space.indices.offset(access.position, shape, 0, axes) == member;
    };
    return std::all_of(task.loads.begin(), task.loads.end(), is_in_member) &&
           std::all_of(task.stores.begin(), task.stores.end(), is_in_member);
  }

  /// Whether every value that a task of the chain makes is ready for each of its readers.
  bool can_take_turns(const Chain& chain) {
    const int last = chain.tasks.rbegin()->first;
    for (const auto& [task, loop] : chain.tasks) {
      for (const Access& store : staged_.tasks[task].stores) {
        for (const int user : users_[store.term]) {
          const auto member = chain.tasks.find(user);
          if (member == chain.tasks.end()) {
            if (user < last) return false;
          } else if (user != task &&
                     (batch_loop(task, store.term, chain.batch) != loop ||
                      batch_loop(user, store.term, chain.batch) != member->second)) {
            return false;
          }
        }
      }
    }
    return true;
  }

  /// The batch size that was set, or else the most rows that fit the scratch budget.
  std::int64_t sub_batch(const Chain& chain) const {
    std::int64_t chosen = 0;
    std::size_t budget = SIZE_MAX;
    std::size_t work_bytes = 0;
    bool is_capped = false;
    for (const auto& member : chain.tasks) {
      if (!is_transform(member.first)) continue;
      const FftBatching& fft = batching_of(member.first);
      chosen = std::max(chosen, fft.batch_size);
      budget = std::min(budget, fft.scratch_bytes);
      work_bytes =
          std::max(work_bytes, byte_count(staged_.root(staged_.tasks[member.first]).operation));
      is_capped |= fft.is_capped();
    }
    if (chosen != 0) return chosen;
    // With no scratch to save, one call is the fastest.
    if (chain.between.empty() && !is_capped) return chain.batch;
    if (!target_.gpu && budget == Options{}.fft_scratch_bytes)
      budget = tuning::sub_batch_bytes_per_thread * static_cast<std::size_t>(target_.processors);

    std::size_t bytes = 0;
    for (const TermId term : chain.between) bytes += byte_count(staged_.program[term].operation);
    const std::size_t member_bytes =
        std::max(bytes, work_bytes) / static_cast<std::size_t>(chain.batch);
    const auto fitting = static_cast<std::int64_t>(budget / member_bytes);
    const std::int64_t most =
        std::max<std::int64_t>(fitting, target_.gpu || is_capped ? 1 : target_.processors);
    if (most >= chain.batch) return chain.batch;
    // Even turns, of a size that keeps the kernels' vector accesses aligned.
    constexpr std::int64_t granule = tuning::sub_batch_granule;
    if (most < granule) return most;
    const std::int64_t turns = (chain.batch + most - 1) / most;
    const std::int64_t even = (chain.batch + turns - 1) / turns;
    return std::min((even + granule - 1) / granule, most / granule) * granule;
  }

  StagedProgram& staged_;
  const Target& target_;
  std::vector<std::set<int>> users_;  // by term
  std::vector<int> chain_of_;         // by task
  std::vector<Chain> chains_;
};

}  // namespace

StagedProgram form_stages(FusedProgram fused, const Target& target) {
  StagedProgram staged{std::move(fused)};
  StageFormer(staged, target).run();
  return checked("stages", std::move(staged));
}

}  // namespace lazuli::graph
