// Decides what is stored, and so what each kernel holds.
//
// Terms are visited last to first, so that by a term's turn every place that reads it is known. It
// is then either computed in those places or stored, and its own reads pass to its inputs. Tasks
// come into being in the reverse of the order in which they run, so a task may take in a result
// only if it is no older than that result's every reader.
#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "graph/lazy/tape.hpp"
#include "graph/plan/estimates.hpp"
#include "graph/plan/plan.hpp"
#include "graph/plan/views.hpp"

namespace lazuli::graph {
namespace {

// A kernel's weight is about its count of operations.
constexpr int most_weight = 400;
constexpr int load_weight = 8;
constexpr int phase_weight = 16;
constexpr int transform_weight = 80;
/// How many of the newest tasks a result tries to join.
constexpr int join_window = 8;
/// The instructions that one more launch is worth.
constexpr double launch_cost_on_gpu = 2e8;
constexpr double launch_cost_on_cpu = 2e5;

/// Where a term is read.
struct Demand {
  std::map<int, std::vector<Read>> reads;  ///< by task
  int newest_task = none;                  ///< counting those that need it in memory
  int newest_in_memory = none;
};

class StorageChooser {
 public:
  StorageChooser(Plan& plan, const Target& target)
      : plan_(plan), program_(plan.program), target_(target), demands_(program_.terms.size()) {}

  void run() {
    plan_.home.resize(program_.terms.size());
    std::iota(plan_.home.begin(), plan_.home.end(), 0);
    for (auto id = static_cast<TermId>(program_.terms.size()); id-- > 0;) visit(id);
    for (TermId& home : plan_.home) home = plan_.home[home];
    plan_.tasks.assign(std::make_move_iterator(tasks_.rbegin()),
                       std::make_move_iterator(tasks_.rend()));
  }

 private:
  void visit(TermId id) {
    Term& term = program_[id];
    Demand& demand = demands_[id];
    if (demand.newest_task == none && (term.marks & (requested | kept)) == 0) {
      if (term.reason != Reason::input) term.reason = Reason::not_stored;
      return;
    }
    if (!term.is_stored()) term.reason = reason_to_store(id);
    const bool is_reshape = term.operation.is(ViewOp::reshape);
    if (term.is_stored() && (is_reshape || term.operation.is(ViewOp::bitcast))) {
      share_memory(id);
    } else if (term.is_stored() && term.reason != Reason::input) {
      give_a_task(id);
    }
    for (const auto& [task, reads] : demand.reads) {
      for (const Read& read : reads) {
        if (term.is_stored() && !is_reshape) {
          tasks_[task].loads.push_back({id, read.position});
        } else {
          compute(task, id, read);
        }
      }
    }
    demand = {};
  }

  /// The one place that decides whether a value that need not be stored should be.
  Reason reason_to_store(TermId id) {
    const Term& term = program_[id];
    const Kind kind = term.operation.kind;
    const auto& reads = demands_[id].reads;
    if (kind == Kind::scalar || kind == Kind::iota || kind == Kind::blank)
      return Reason::not_stored;
    if (kind != Kind::view && !term.operation.has(may_fuse)) return Reason::unfused;

    const bool is_full = std::any_of(reads.begin(), reads.end(), [this](const auto& entry) {
      return tasks_[entry.first].weight > most_weight;
    });
    if (kind == Kind::view) {
      const Term& input = program_[term.inputs[0]];
      const bool shortens = !input.is_stored() && input.size() >= term.size();
      return is_full && shortens ? Reason::kernel_full : Reason::not_stored;
    }
    if (is_full) return Reason::kernel_full;
    if (!term.is_phase()) return is_dear_to_repeat(id) ? Reason::recomputed : Reason::not_stored;
    if (reads.size() > 1) return Reason::outside_row;
    const auto& [task, places] = *reads.begin();
    return tasks_[task].space.admit(program_, id, places, target_) ? Reason::not_stored
                                                                   : Reason::outside_row;
  }

  bool is_dear_to_repeat(TermId id) {
    const Term& term = program_[id];
    int places = 0;
    double evaluations = 0;
    for (const auto& [task, reads] : demands_[id].reads) {
      const Space& space = tasks_[task].space;
      for (const Read& read : reads) {
        const VariableSet variables = space.indices.variables(read.position);
        ++places;
        evaluations += variables == 0 ? 1 : static_cast<double>(space.evaluations(variables));
      }
    }
    // Monte Carlo draws may be far larger than the memory, and are cheap to make again.
    const bool is_vast = byte_count(term.operation) > target_.memory_bytes / 16 && term.loads == 0;
    const int cost = term.arithmetic + memory_cost * term.loads;
    if ((places - 1) * cost > (places + 1) * memory_cost * (is_vast ? 8 : 1)) return true;

    // A value made from a row's reduction is computed once a row, however it is broadcast.
    if (term.lead.rows == term.size() || term.arithmetic < 8) return false;
    const auto size = static_cast<double>(term.size());
    return evaluations > 4 * places * size &&
           evaluations * term.arithmetic > (target_.gpu ? launch_cost_on_gpu : launch_cost_on_cpu);
  }

  void share_memory(TermId id) {
    const Term& term = program_[id];
    const Demand& demand = demands_[id];
    const bool is_reshape = term.operation.is(ViewOp::reshape);
    plan_.home[id] = term.inputs[0];
    need_in_memory(term.inputs[0], is_reshape ? demand.newest_in_memory : demand.newest_task,
                   term.reason);
    program_[term.inputs[0]].marks |= term.marks & (requested | kept);
  }

  void need_in_memory(TermId id, int task, Reason reason) {
    program_.store(id, reason);
    Demand& demand = demands_[id];
    demand.newest_task = std::max(demand.newest_task, task);
    demand.newest_in_memory = std::max(demand.newest_in_memory, task);
  }

  void need(TermId id, int task, const Read& read) {
    Demand& demand = demands_[id];
    demand.newest_task = std::max(demand.newest_task, task);
    std::vector<Read>& reads = demand.reads[task];
    for (Read& earlier : reads) {
      if (earlier.position == read.position) {
        earlier.context |= read.context;
        return;
      }
    }
    reads.push_back(read);
    tasks_[task].weight += weight(program_[id]);
  }

  static int weight(const Term& term) {
    if (term.is_stored()) return load_weight;
    if (term.operation.kind == Kind::fft) return transform_weight;
    if (term.operation.kind == Kind::dot) return most_weight / 2;
    if (term.is_phase()) return phase_weight;
    return term.operation.kind == Kind::view || term.operation.kind == Kind::update ? 2 : 1;
  }

  /// Makes a term part of a kernel.
  void compute(int task, TermId id, const Read& read) {
    const Term& term = program_[id];
    Space& space = tasks_[task].space;
    tasks_[task].terms.push_back(id);
    if (term.is_phase()) {
      const Position input = space.phase_input(program_, id, read.position);
      const VariableSet scanned = term.operation.kind == Kind::scan ? under_scan : 0;
      need(term.inputs[0], task, {input, read.context | space.indices.variables(input) | scanned});
    } else if (term.operation.kind == Kind::random && term.operation.arity == 1) {
      need_in_memory(term.inputs[0], task, Reason::library_result);
      tasks_[task].loads.push_back({term.inputs[0]});
    } else if (term.operation.kind == Kind::dot) {
      for (int i = 0; i < 2; ++i) {
        need_in_memory(term.inputs[i], task, Reason::product_input);
        tasks_[task].loads.push_back({term.inputs[i], {read.position[i]}});
      }
    } else {
      const InputPositions positions = input_positions(space.indices, program_, id, read.position);
      for (int i = 0; i < term.operation.arity; ++i)
        need(term.inputs[i], task, {positions[i], read.context});
    }
  }

  int newest() const { return static_cast<int>(tasks_.size()) - 1; }

  /// A new kernel over `shape`, and the read that walks through it.
  Read open_kernel(const Shape& shape, const Lead& lead) {
    Space& space = (tasks_.emplace_back().space = Space(shape, lead.rows));
    const Position position = space.walks(shape).front();
    return {position, space.indices.variables(position)};
  }

  void store_in(int task, TermId id, const Read& read) {
    tasks_[task].stores.push_back({id, read.position});
    tasks_[task].weight += load_weight;
    compute(task, id, read);
  }

  void give_a_task(TermId id) {
    const Term& term = program_[id];
    const Operation& operation = term.operation;
    if (term.is_library_call) {
      tasks_.push_back(library_task(program_, id));
      for (const Access& load : tasks_.back().loads)
        need_in_memory(load.term, newest(), Reason::library_input);
    } else if (operation.kind == Kind::patch || operation.kind == Kind::fold) {
      open_accumulating_kernel(id);
    } else if (operation.kind == Kind::blank) {
      return;
    } else if (!operation.has(may_fuse) || term.reason == Reason::kernel_full ||
               !(join_reader(id) || join_sibling(id))) {
      const Read read = open_kernel(operation.shape, term.is_phase() ? Lead{} : term.lead);
      tasks_.back().is_open = operation.has(may_fuse);
      if (term.is_phase()) tasks_.back().space.admit(program_, id, {&read, 1}, target_);
      store_in(newest(), id, read);
    }
  }

  /// A patch or a fold loops over the input that it takes in, and not over its own elements.
  void open_accumulating_kernel(TermId id) {
    const Term& term = program_[id];
    const bool is_patch = term.operation.kind == Kind::patch;
    const TermId input = term.inputs[is_patch ? 1 : 0];
    const Read read = open_kernel(program_.shape(input), is_patch ? program_[input].lead : Lead{});
    Task& task = tasks_.back();
    task.terms.push_back(id);
    task.stores.push_back({id, read.position});
    task.is_open = !is_patch;
    if (is_patch) {
      need_in_memory(term.inputs[0], newest(), Reason::patched);
    } else {
      const IndexId along = read.position[program_[input].operation.rank() - 1];
      task.space.claim(read.context & ~task.space.indices[along].variables, INT64_MAX);
    }
    need(input, newest(), read);
  }

  /// Stores a value from the first kernel that reads it.
  bool join_reader(TermId id) {
    Demand& demand = demands_[id];
    const int task = demand.newest_task;
    if (task == demand.newest_in_memory || !tasks_[task].is_open ||
        tasks_[task].weight > most_weight)
      return false;
    const std::vector<Read>& reads = demand.reads[task];
    if (reads.size() != 1 || !fit(task, id, reads[0])) return false;
    const Read read = reads[0];
    demand.reads.erase(task);
    store_in(task, id,
             {read.position, read.context | tasks_[task].space.indices.variables(read.position)});
    return true;
  }

  /// Stores a value from another kernel over the same elements.
  bool join_sibling(TermId id) {
    const Term& term = program_[id];
    const bool is_reduce = term.operation.kind == Kind::reduce;
    const int oldest = std::max(demands_[id].newest_task + 1, newest() - join_window);
    for (int task = newest(); task >= oldest; --task) {
      Space& space = tasks_[task].space;
      if (!tasks_[task].is_open || tasks_[task].weight > most_weight / 2 || !space.suits(term.lead))
        continue;
      for (Position position : space.walks(program_.shape(is_reduce ? term.inputs[0] : id))) {
        for (int axis = 0; axis < term.operation.rank(); ++axis) {
          if (term.operation.shape[axis] == 1) position[axis] = 0;
        }
        const Read read{position, space.indices.variables(position)};
        if (!fit(task, id, read)) continue;
        store_in(task, id, read);
        return true;
      }
    }
    return false;
  }

  /// Whether a kernel can compute and store a term at one place. If so, it has made room for it.
  bool fit(int task, TermId id, const Read& read) {
    const Term& term = program_[id];
    Space& space = tasks_[task].space;
    if (!space.indices.is_one_to_one(read.position, term.operation.shape)) return false;
    if (term.operation.kind == Kind::reduce) return space.admit(program_, id, {&read, 1}, target_);
    if (term.lead.rows == term.size() && term.lead.rows != space.extent(space.outer())) {
      space.claim(space.indices.variables(read.position),
                  longest_resident_row(target_, term.operation.dtype, term.lead.is_contiguous));
    }
    if (!space.can_store(read.position, term.operation.shape)) return false;
    return !term.is_phase() || space.admit(program_, id, {&read, 1}, target_);
  }

  Plan& plan_;
  Program& program_;
  const Target& target_;
  std::vector<Demand> demands_;
  std::deque<Task> tasks_;
};

}  // namespace

void choose_storage(Plan& plan, const Target& target) { StorageChooser(plan, target).run(); }

}  // namespace lazuli::graph
