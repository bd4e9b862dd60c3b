#include "graph/plan/join_steps.hpp"

#include <algorithm>

#include "graph/base/dump.hpp"

namespace lazuli::graph {
namespace {

bool is_large_grid(const Shape& shape, const Target& target) {
  return target.gpu && shape.size() == 2 &&
         std::min(shape[0], shape[1]) >= tuning::shortest_wavefront_side &&
         element_count(shape) >= tuning::wavefront_elements_per_processor * target.processors;
}

/// The bytes of the arrays that a task reads and writes.
double traffic(const RoutedProgram& program, const Task& task) {
  std::set<TermId> terms;
  for (const Access& load : task.loads) terms.insert(load.term);
  for (const Access& store : task.stores) terms.insert(store.term);
  double bytes = 0;
  for (const TermId id : terms) bytes += static_cast<double>(byte_count(program[id].operation));
  return bytes;
}

class StepJoiner {
 public:
  StepJoiner(const FusedProgram& fused, const Target& target)
      : fused_(fused), program_(fused.program), target_(target), last_read_(fused.owner.size()) {
    for (std::size_t task = 0; task < fused.tasks.size(); ++task) {
      for (const TermId input : fused.inputs_of(fused.tasks[task])) last_read_[input] = task;
    }
  }

  std::vector<Task> run() const {
    std::vector<Task> tasks;
    for (std::size_t next = 0; next < fused_.tasks.size();) tasks.push_back(join_from(next));
    return tasks;
  }

 private:
  bool is_step(const Task& task, const Shape& shape) const {
    return !task.call && task.space.rows().empty() &&
           std::ranges::all_of(
               task.loads, [&](const Access& own) { return fused_.owner[own.term] == own.term; }) &&
           std::ranges::all_of(
               task.stores, [&](const Access& own) { return program_.shape(own.term) == shape; });
  }

  bool fits(const Wavefront& wavefront, const std::map<TermId, Footprint>& footprints) const {
    int instructions = 0, values = 0;
    for (const auto& [id, footprint] : footprints) {
      instructions += footprint.instructions;
      values += footprint.values;
    }
    const auto is_narrow = [](const Reach& halo) {
      return halo.before + halo.after <= 2 * tuning::most_wavefront_halo;
    };
    return instructions <= tuning::most_wavefront_instructions &&
           values <= tuning::most_frame_values && is_narrow(wavefront.halo[0]) &&
           is_narrow(wavefront.strip_halo()) && wavefront.frame_halo <= tuning::most_frame_halo &&
           wavefront.registers <= tuning::wavefront_shapes.back().registers &&
           wavefront.slots * wavefront.slot_bytes(tuning::least_frame_side) <= target_.shared_bytes;
  }

  /// The tasks from `first` to `last` as one.
  Task joined(std::size_t first, std::size_t last, Space& space,
              const std::map<TermId, Footprint>& footprints) const {
    Task task;
    std::set<TermId> stored;
    for (std::size_t id = last + 1; id-- > first;) {
      const Task& part = fused_.tasks[id];
      task.terms.insert(task.terms.end(), part.terms.begin(), part.terms.end());
      for (const Access& store : part.stores) {
        if (!program_[store.term].is_output() && last_read_[store.term] <= last) continue;
        stored.insert(store.term);
        task.stores.push_back({store.term, space.walks(program_.shape(store.term)).front()});
      }
    }
    std::set<std::pair<TermId, Position>> loads;
    for (const auto& [id, footprint] : footprints)
      loads.insert(footprint.loads.begin(), footprint.loads.end());
    for (const auto& [id, position] : loads) {
      if (!footprints.contains(id)) task.loads.push_back({id, position});
    }
    task.space = space;
    task.wavefront.emplace(program_, footprints, stored);
    return task;
  }

  /// Of the runs that start at `next` and fit, the one that moves least for each task in it. That
  /// ends where a turn of the loop does, so that later runs are alike. Moves `next` past it.
  Task join_from(std::size_t& next) const {
    const std::size_t first = next++;
    Task best = fused_.tasks[first];
    const Shape& shape = fused_.root(best).operation.shape;
    if (!is_large_grid(shape, target_)) return best;
    double least = traffic(program_, best);
    Space space(shape, 0);
    EdgeSamples samples(space);
    std::map<TermId, Footprint> footprints;
    for (std::size_t last = first; last < fused_.tasks.size(); ++last) {
      if (!is_step(fused_.tasks[last], shape)) break;
      for (const Access& store : fused_.tasks[last].stores) {
        std::optional<Footprint> footprint = footprint_of(program_, store.term, space, samples);
        if (!footprint) return best;
        footprints.emplace(store.term, std::move(*footprint));
      }
      Task run = joined(first, last, space, footprints);
      const Wavefront& wavefront = run.wavefront.value();
      if (!fits(wavefront, footprints)) break;
      const double each = traffic(program_, run) / static_cast<double>(last + 1 - first);
      if (each >= least || wavefront.frame_halo == 0) continue;
      least = each;
      best = std::move(run);
      next = last + 1;
    }
    return best;
  }

  const FusedProgram& fused_;
  const RoutedProgram& program_;
  const Target& target_;
  std::vector<std::size_t> last_read_;  // by term
};

}  // namespace

std::optional<FusedProgram> join_steps(const RoutedProgram& program, const Target& target) {
  const auto is_shift = [&](const RoutedTerm& term) {
    return term.operation.is_view() && term.origin == none && term.operation.has(may_fuse) &&
           is_large_grid(program.shape(term.inputs[0]), target);
  };
  if (std::ranges::count_if(program.terms, is_shift) < 2) return {};
  FusedProgram fused = fuse(program, target, InnerStencils::stored);
  const std::size_t separate = fused.tasks.size();
  fused.tasks = StepJoiner(fused, target).run();
  if (fused.tasks.size() == separate) return {};
  return checked("join_steps", std::move(fused));
}

double traffic(const FusedProgram& fused) {
  double bytes = 0;
  for (const Task& task : fused.tasks) bytes += traffic(fused.program, task);
  return bytes;
}

}  // namespace lazuli::graph
