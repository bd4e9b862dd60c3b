// Tasks are made in the reverse of the order in which they run, so a higher number runs earlier. A
// task may store a term only if no reader of that term runs before it.
#include "graph/plan/fuse.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "graph/base/dump.hpp"
#include "graph/plan/estimates.hpp"
#include "graph/plan/history.hpp"
#include "graph/plan/operands.hpp"
#include "graph/plan/patches.hpp"
#include "graph/plan/reads.hpp"
#include "graph/plan/stencils.hpp"

namespace lazuli::graph {
namespace {

/// Where a term is read.
struct Demand {
  std::map<int, std::vector<Read>> reads;  ///< by task
  int earliest_task = none;                ///< of all that need it
  int earliest_from_memory = none;         ///< of those that cannot compute it themselves
  int stencil_task = none;  ///< that has made room for it, as part of an inner stencil
};

struct GrowingTask : Task {
  int weight = 0;
  bool is_open = false;  ///< may store further terms
  bool has_run_of_patches = false;
};

class Fuser {
 public:
  Fuser(FusedProgram& fused, const Target& target, InnerStencils inner)
      : fused_(fused),
        program_(fused.program),
        target_(target),
        joins_stencils_(target.gpu && inner == InnerStencils::fused),
        demands_(program_.terms.size()) {}

  void run() {
    fused_.owner.resize(program_.terms.size());
    std::iota(fused_.owner.begin(), fused_.owner.end(), 0);
    readers_.resize(program_.terms.size());
    for (const RoutedTerm& term : program_.terms) {
      for (const TermId input : term.inputs) ++readers_[input];
    }
    for (TermId id = program_.size(); id-- > 0;) visit(id);
    for (TermId& owner : fused_.owner) owner = fused_.owner[owner];
    fused_.tasks.assign(std::make_move_iterator(tasks_.rbegin()),
                        std::make_move_iterator(tasks_.rend()));
  }

 private:
  void visit(TermId id) {
    RoutedTerm& term = program_[id];
    Demand& demand = demands_[id];
    if (term.ends_segment) {
      for (; first_open_ < tasks_.size(); ++first_open_) tasks_[first_open_].is_open = false;
    }
    if (demand.earliest_task == none && !term.is_output()) {
      // A route has passed this term by.
      if (term.reason != Reason::input) term.reason = Reason::not_stored;
      return;
    }
    if (!term.is_stored()) term.reason = reason_to_store(id);
    if (term.is_stored()) store(id);
    // Kernels see through a stored reshape, and load its input.
    const bool is_loaded = term.is_stored() && term.operation.fusion() != Fusion::reshape;
    for (const auto& [task, reads] : demand.reads) {
      for (const Read& read : reads) {
        if (is_loaded) {
          tasks_[task].loads.push_back({id, read.position});
        } else {
          compute(task, id, read);
        }
      }
    }
    demand = {};
  }

  /// Whether a value that need not be stored should be. A phase that is not joins its reader here.
  Reason reason_to_store(TermId id) {
    const RoutedTerm& term = program_[id];
    const Operation& operation = term.operation;
    const auto& reads = demands_[id].reads;
    if (term.inputs.empty() && term.arithmetic == 0) return Reason::not_stored;  // it is free
    if (!operation.is_view() && !operation.has(may_fuse)) return Reason::unfused;

    const bool is_full = std::any_of(reads.begin(), reads.end(), [this](const auto& entry) {
      return tasks_[entry.first].weight > most_weight();
    });
    if (operation.is_view()) {
      // A full kernel is better cut below a view, unless that would store more.
      const RoutedTerm& input = program_[term.inputs[0]];
      const bool is_best_cut = !input.is_stored() && input.size() >= term.size();
      return is_full && is_best_cut ? Reason::kernel_full : Reason::not_stored;
    }
    if (is_full) return Reason::kernel_full;
    if (join_history(id)) return Reason::not_stored;
    if (!term.is_phase()) {
      if (reads.size() == 1 && demands_[id].stencil_task == reads.begin()->first)
        return Reason::not_stored;
      return is_cheaper_stored(id) && !join_stencil(id) ? Reason::recomputed : Reason::not_stored;
    }
    if (reads.size() > 1) return Reason::outside_row;
    const auto& [task, places] = *reads.begin();
    if (!may_have_rows(tasks_[task])) return Reason::outside_row;
    const bool fits = tasks_[task].space.admit(program_, id, places, target_) || nest(task, id);
    return fits ? Reason::not_stored : Reason::outside_row;
  }

  /// A scatter's threads are laid out for its table. Patches may overlap, so must stay in order.
  bool may_have_rows(const GrowingTask& task) const {
    return !fused_.root(task).operation.is<kind::ScatterStore>() && !task.has_run_of_patches;
  }

  /// Takes a transform's rows into the kernel that reads several of them at a time.
  bool join_history(TermId id) {
    if (demands_[id].reads.size() != 1) return false;
    auto& [task, reads] = *demands_[id].reads.begin();
    const std::optional<Read> own = add_history(tasks_[task], program_, id, reads, target_);
    if (!own) return false;
    reads = {*own};
    tasks_[task].is_open = false;
    return true;
  }

  /// Takes a reduction that will run in tiles into a kernel that does nothing but reduce it again.
  bool nest(int which, TermId id) {
    GrowingTask& task = tasks_[which];
    Space& space = task.space;
    if (!runs_in_tiles(program_, id, target_) || space.rows().size() != 1) return false;
    const auto is_per_row = [&](const Access& store) {
      return space.row_of(space.indices.variables(store.position)) == nullptr &&
             program_[store.term].operation.fusion() != Fusion::combining_store;
    };
    const auto takes_any_order = [&](TermId member) {
      const auto* reduction = std::get_if<kind::Reduce>(&program_[member].operation.kind);
      if (reduction == nullptr) return !program_[member].is_phase();
      // Boxes of several axes do not come in the order of their elements, which decides a tie.
      return !info(reduction->combiner).takes_position || space.rows()[0].size() == 1;
    };
    if (!std::ranges::all_of(task.stores, is_per_row) ||
        !std::ranges::all_of(task.terms, takes_any_order) ||
        !space.nest(program_, id, demands_[id].reads[which], target_))
      return false;
    task.is_open = false;
    return true;
  }

  /// Takes a value into the stencil that reads it, if that costs less than a pass over memory.
  bool join_stencil(TermId id) {
    if (!joins_stencils_ || demands_[id].reads.size() != 1) return false;
    const auto& [task, reads] = *demands_[id].reads.begin();
    if (!is_stencil(tasks_[task].space, reads)) return false;
    const InnerStencil inner = inner_stencil(program_, id);
    if (inner.instructions > tuning::most_inner_stencil_cost ||
        tasks_[task].weight + inner.weight * std::ssize(reads) > most_weight())
      return false;
    for (const TermId part : inner.terms) demands_[part].stencil_task = task;
    return true;
  }

  /// Takes a small value into a reduction that reads it at several places, if computing it at each
  /// costs less than a launch. Conjugate gradients then updates its direction in `sum(p * A(p))`.
  bool join_small_reduction(TermId id, int task) {
    const Space& space = tasks_[task].space;
    if (!target_.gpu || space.rows().empty() || space.is_resident()) return false;
    const InnerStencil own = unshared_work(program_, id, readers_);
    const std::vector<Read>& reads = demands_[id].reads[task];
    double evaluations = 0;
    for (const Read& read : reads)
      evaluations += static_cast<double>(space.evaluations(space.indices.variables(read.position)));
    if (evaluations * own.instructions > tuning::replayed_launch_cost ||
        tasks_[task].weight + own.weight * std::ssize(reads) > most_weight())
      return false;
    for (const TermId part : own.terms) demands_[part].stencil_task = task;
    return true;
  }

  /// Whether a read is through overlapping windows, which a GPU computes once, into a tile.
  bool is_in_tile(const Space& space, const Read& read) const {
    const Space::Loop* taps = space.row_of(space.indices.variables(read.position));
    if (!target_.gpu || taps == nullptr || space.is_resident()) return false;
    return space.evaluations(set_of(*taps)) >=
               tuning::tiled_terms_per_processor * target_.processors &&
           std::ranges::any_of(read.position, [&](IndexId index) {
             return space.indices.is_window(index, set_of(*taps));
           });
  }

  bool is_cheaper_stored(TermId id) {
    const RoutedTerm& term = program_[id];
    int places = 0;
    double evaluations = 0;
    int cheap = tuning::cheap_arithmetic;
    bool is_read_along_row = false;
    for (const auto& [task, reads] : demands_[id].reads) {
      const Space& space = tasks_[task].space;
      for (const Read& read : reads) {
        const VariableSet variables = space.indices.variables(read.position);
        ++places;
        is_read_along_row |= space.row_of(variables) != nullptr;
        if (space.indices.reads_data(read.position)) cheap = tuning::cheap_lookup;
        evaluations +=
            static_cast<double>(variables == 0            ? 1
                                : is_in_tile(space, read) ? term.size()
                                                          : space.evaluations(variables));
      }
    }
    // Read at several places, as in a stencil: the extra computations, against one store and a load
    // for each place.
    const bool is_huge = term.loads == 0 && byte_count(term.operation) >
                                                target_.memory_bytes / tuning::huge_value_share;
    const int cost = term.arithmetic + tuning::memory_cost * term.loads;
    const int access_cost = tuning::memory_cost * (is_huge ? tuning::huge_value_penalty : 1);
    if ((places - 1) * cost > (places + 1) * access_cost) return true;

    // Broadcast, as a window is over many rows: the extra computations, against one more launch.
    const bool is_broadcast =
        evaluations > tuning::broadcast_ratio * places * static_cast<double>(term.size());
    // The CPU has no tiles, so it would test a padding's bounds again at each tap of a window.
    const bool tests_bounds = !target_.gpu && term.operation.is<kind::Update>() && !is_huge &&
                              !repeats_elements(program_, term.inputs[1]);
    const int arithmetic = term.arithmetic + (tests_bounds ? tuning::cheap_arithmetic : 0);
    if (!is_broadcast || arithmetic < cheap) return false;
    // A value made from a row's reduction is computed only once a row. But `tanh(matmul(a, b))` may
    // go along the rows of the next product. Its sums are then stored anyway, and it can take their
    // place.
    if (term.row_hint.count == term.size()) return is_read_along_row;
    const double launch_cost =
        target_.gpu ? tuning::launch_cost_on_gpu : tuning::launch_cost_on_cpu;
    return evaluations * arithmetic > launch_cost;
  }

  /// Sees to it that a term gets into memory.
  void store(TermId id) {
    switch (program_[id].operation.fusion()) {
      case Fusion::memory:
        return;
      case Fusion::reshape:
        return share_memory(id, demands_[id].earliest_from_memory);
      case Fusion::alias:
        return share_memory(id, demands_[id].earliest_task);
      case Fusion::library:
        return call_library(id);
      case Fusion::hand_written:
        return add_hand_written(id);
      case Fusion::combining_store:
        if (!join_patch(id)) open_combining_kernel(id);
        return;
      case Fusion::source:
      case Fusion::view:
      case Fusion::pointwise:
      case Fusion::block_read:
      case Fusion::phase:
        return store_from_kernel(id);
      case Fusion::decomposed:
        LAZULI_UNREACHABLE();
    }
  }

  /// Has the input stored in this term's place, in time for `task`.
  void share_memory(TermId id, int task) {
    const RoutedTerm& term = program_[id];
    fused_.owner[id] = term.inputs[0];
    need_in_memory(term.inputs[0], task, term.reason);
    program_[term.inputs[0]].marks |= term.marks & (requested | kept);
  }

  void need_in_memory(TermId id, int task, Reason reason) {
    program_.store(id, reason);
    Demand& demand = demands_[id];
    demand.earliest_task = std::max(demand.earliest_task, task);
    demand.earliest_from_memory = std::max(demand.earliest_from_memory, task);
  }

  /// Notes that a kernel reads a term, which it will either compute or load.
  void need(TermId id, int task, const Read& read) {
    Demand& demand = demands_[id];
    demand.earliest_task = std::max(demand.earliest_task, task);
    std::vector<Read>& reads = demand.reads[task];
    for (Read& earlier : reads) {
      if (earlier.position == read.position) {
        earlier.context |= read.context;
        return;
      }
    }
    reads.push_back(read);
    const RoutedTerm& term = program_[id];
    // A further load of an array needs no pointer, but a number for each axis.
    const int load_weight = reads.size() == 1 ? tuning::access_weight : term.operation.rank();
    tasks_[task].weight += term.is_stored() ? load_weight : term.operation.cost().weight;
  }

  /// Makes a term part of a kernel, and passes the read on to its inputs.
  void compute(int task, TermId id, const Read& read) {
    const RoutedTerm& term = program_[id];
    Space& space = tasks_[task].space;
    tasks_[task].terms.push_back(id);
    if (term.inputs.empty()) return;
    if (term.is_phase()) {
      const VariableSet scanned = term.operation.is_phase(Phase::Row::in_order) ? under_scan : 0;
      for (int i = 0; i < std::ssize(term.inputs); ++i) {
        const Position at = space.phase_input(program_, id, read.position, i);
        need(term.inputs[i], task, {at, read.context | space.indices.variables(at) | scanned});
      }
      return;
    }
    const std::vector<Position> positions =
        input_positions(space.indices, program_, id, read.position);
    for (std::size_t i = 0; i < term.inputs.size(); ++i) {
      const TermId input = term.inputs[i];
      if (term.operation.fusion() == Fusion::block_read) {
        need_in_memory(input, task, program_[input].reason);
        tasks_[task].loads.push_back({input, positions[i]});
      } else {
        need(input, task, {positions[i], read.context});
      }
    }
  }

  int most_weight() const { return tuning::most_weight * target_.weight_factor; }
  int newest() const { return static_cast<int>(tasks_.size()) - 1; }

  void call_library(TermId id) {
    Operands operands(program_, id);
    Task& task = tasks_.emplace_back();
    task.call = ask<LibraryCall>(program_[id].operation,
                                 [&](const HasCall auto& kind) { return kind.call(operands); });
    task.loads = std::move(operands.loads);
    task.terms = {id};
    task.stores = {{id}};
    for (const Access& load : task.loads)
      need_in_memory(load.term, newest(), Reason::library_input);
  }

  void add_hand_written(TermId id) {
    Task& task = tasks_.emplace_back();
    task.terms = {id};
    task.stores = {{id}};
    for (const TermId input : program_[id].inputs) {
      task.loads.push_back({input});
      need_in_memory(input, newest(), Reason::sort_input);
    }
  }

  /// A new kernel over `shape`, and the read that walks through it.
  Read open_kernel(const Shape& shape, const RowHint& hint,
                   std::span<const MergedAxis> merged = {}) {
    Space& space = (tasks_.emplace_back().space = Space(shape, hint.count, merged));
    const Position position = space.walks(shape).front();
    return {position, space.indices.variables(position)};
  }

  void store_in(int task, TermId id, const Read& read) {
    tasks_[task].stores.push_back({id, read.position});
    tasks_[task].weight += tuning::access_weight;
    compute(task, id, read);
  }

  void store_from_kernel(TermId id) {
    const RoutedTerm& term = program_[id];
    const bool may_join = term.operation.has(may_fuse) && term.reason != Reason::kernel_full &&
                          term.reason != Reason::transform_step;
    if (may_join && (join_reader(id) || join_sibling(id))) return;
    const Read read = open_kernel(term.operation.shape, term.is_phase() ? RowHint{} : term.row_hint,
                                  term.row_hint.merged);
    tasks_.back().is_open = term.operation.has(may_fuse);
    if (term.is_phase()) tasks_.back().space.admit(program_, id, {&read, 1}, target_);
    store_in(newest(), id, read);
  }

  /// The kernel loops over what the store takes in, and not over the store's own elements.
  void open_combining_kernel(TermId id) {
    const RoutedTerm& term = program_[id];
    const RoutedTerm& value = program_[term.inputs.back()];
    const bool has_base = term.operation.updates_base();
    const Read read = open_kernel(value.operation.shape, has_base ? value.row_hint : RowHint{});
    GrowingTask& task = tasks_.back();
    task.terms.push_back(id);
    task.stores.push_back({id, read.position});
    task.has_run_of_patches = follows_like_patch(program_, term, readers_);
    task.is_open = !has_base || task.has_run_of_patches;
    if (has_base) {
      need_in_memory(term.inputs[0], newest(), Reason::patched);
    } else {
      const IndexId along = read.position[value.operation.rank() - 1];
      task.space.make_outer(read.context & ~task.space.indices[along].variables, INT64_MAX);
    }
    for (const TermId input : std::span(term.inputs).subspan(has_base ? 1 : 0))
      need(input, newest(), read);
  }

  /// Writes a patch from the kernel of the next one.
  bool join_patch(TermId id) {
    RoutedTerm& term = program_[id];
    const int which = demands_[id].earliest_from_memory;
    if (which == none) return false;
    GrowingTask& task = tasks_[which];
    const RoutedTerm& next = fused_.first_patch(task);
    if (!task.has_run_of_patches || !task.is_open || next.inputs[0] != id ||
        !follows_like_patch(program_, next, readers_) || task.weight > tuning::segment_weight ||
        task.earlier_patches.size() + 1 == tuning::most_joined_patches)
      return false;
    term.reason = Reason::not_stored;
    task.earlier_patches.push_back(id);
    task.terms.push_back(id);
    task.weight += tuning::access_weight;
    const Position position = task.stores.front().position;
    need_in_memory(term.inputs[0], which, Reason::patched);
    need(term.inputs[1], which, {position, task.space.indices.variables(position)});
    return true;
  }

  /// Stores a value from the first kernel that reads it, which then need not load it.
  bool join_reader(TermId id) {
    Demand& demand = demands_[id];
    const int task = demand.earliest_task;
    if (task == demand.earliest_from_memory || !tasks_[task].is_open ||
        tasks_[task].weight > most_weight())
      return false;
    // This value may read the base that the kernel writes.
    if (tasks_[task].has_run_of_patches && program_[id].reason == Reason::patched) return false;
    const std::vector<Read> reads = demand.reads[task];
    IndexTable& indices = tasks_[task].space.indices;
    const auto own = std::ranges::find_if(reads, [&](const Read& read) {
      return indices.is_one_to_one(read.position, program_.shape(id));
    });
    // A stencil computes its neighbours' values again, as the electric field does the magnetic.
    if (own == reads.end() ||
        (reads.size() > 1 && (program_[id].operation.fusion() != Fusion::pointwise ||
                              !(join_stencil(id) || join_small_reduction(id, task)))) ||
        !try_to_fit(task, id, *own))
      return false;
    demand.reads.erase(task);
    for (auto read = reads.begin(); read != reads.end(); ++read) {
      if (read != own) compute(task, id, *read);
    }
    store_in(task, id, {own->position, own->context | indices.variables(own->position)});
    return true;
  }

  /// Stores a value from another kernel over the same elements, as `min(x)` beside `max(x)`.
  bool join_sibling(TermId id) {
    const RoutedTerm& term = program_[id];
    const bool is_reduction = term.operation.is_phase(Phase::Row::reduced);
    const int oldest = std::max(demands_[id].earliest_task + 1, newest() - tuning::join_window);
    for (int task = newest(); task >= oldest; --task) {
      Space& space = tasks_[task].space;
      if (!tasks_[task].is_open || tasks_[task].weight > most_weight() / 2 ||
          !space.suits(term.row_hint))
        continue;
      for (Position position : space.walks(program_.shape(is_reduction ? term.inputs[0] : id))) {
        for (int axis = 0; axis < term.operation.rank(); ++axis) {
          if (term.operation.shape[axis] == 1) position[axis] = 0;
        }
        const Read read{position, space.indices.variables(position)};
        if (!try_to_fit(task, id, read)) continue;
        store_in(task, id, read);
        return true;
      }
    }
    return false;
  }

  /// Whether a kernel can compute and store a term at one place. If so, it has made room for it.
  bool try_to_fit(int task, TermId id, const Read& read) {
    const RoutedTerm& term = program_[id];
    const RowHint& hint = term.row_hint;
    Space& space = tasks_[task].space;
    if (!space.covers_once(read.position, term.operation.shape) ||
        (!may_have_rows(tasks_[task]) && (term.is_phase() || hint.count != 0)))
      return false;
    if (term.operation.is_phase(Phase::Row::reduced))
      return space.admit(program_, id, {&read, 1}, target_);
    // A value with one element for each row, such as a mean, makes its own variables outer.
    if (hint.count == term.size() && hint.count != space.extent(space.outer())) {
      space.make_outer(space.indices.variables(read.position),
                       longest_resident_row(target_, term.operation.dtype, hint.is_contiguous));
    }
    if (!space.can_store(read.position, term.operation.shape)) return false;
    return !term.is_phase() || space.admit(program_, id, {&read, 1}, target_);
  }

  FusedProgram& fused_;
  RoutedProgram& program_;
  const Target& target_;
  bool joins_stencils_;
  std::vector<Demand> demands_;  // by term
  std::vector<int> readers_;     // by term: how many
  std::deque<GrowingTask> tasks_;
  std::size_t first_open_ = 0;  // the tasks before it are of later segments
};

/// A kernel may loop over a merged axis, or keep a history, for the sake of a transform that then
/// stays out. This drops from `program` the hints that led to that, and tells whether any did.
bool drop_vain_hints(const FusedProgram& trial, RoutedProgram& program) {
  const auto is_transform = [&](TermId id) { return program[id].operation.is<kind::Fft>(); };
  bool has_dropped = false;
  for (const Task& task : trial.tasks) {
    const auto& history = task.space.history();
    if (!history && trial.root(task).row_hint.merged.empty()) continue;
    if (std::ranges::any_of(task.terms, is_transform)) continue;
    if (history) {
      program[history->term].row_hint.spread = 0;
    } else {
      program[task.stores.front().term].row_hint.merged.clear();
    }
    has_dropped = true;
  }
  return has_dropped;
}

}  // namespace

std::vector<TermId> FusedProgram::inputs_of(const Task& task) const {
  std::vector<TermId> terms;
  for (const Access& load : task.loads) terms.push_back(owner[load.term]);
  if (const TermId base = base_of(task); base != none) terms.push_back(base);
  return terms;
}

FusedProgram fuse(RoutedProgram program, const Target& target, InnerStencils inner) {
  const auto has_hint = [](const RoutedTerm& term) {
    return term.row_hint.spread != 0 || !term.row_hint.merged.empty();
  };
  while (std::ranges::any_of(program.terms, has_hint)) {
    FusedProgram trial{program, {}, {}};
    Fuser(trial, target, inner).run();
    if (!drop_vain_hints(trial, program)) return checked("fuse", std::move(trial));
  }
  FusedProgram fused{std::move(program), {}, {}};
  Fuser(fused, target, inner).run();
  return checked("fuse", std::move(fused));
}

}  // namespace lazuli::graph
