#include "runtime/exec/evaluate.hpp"

#include <algorithm>

#include "graph/base/options.hpp"
#include "graph/lazy/readers.hpp"
#include "lazuli/inspect.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/destinations.hpp"
#include "runtime/exec/halves.hpp"
#include "runtime/pieces/pieces.hpp"

namespace lazuli::runtime {
namespace {

using graph::Buffer;
using graph::Node;

/// Halving the default budget this often leaves one transform a call.
constexpr int most_halvings = 40;

std::int64_t total_turns(const graph::Plan& plan) {
  std::int64_t turns = 0;
  for (const graph::Stage& stage : plan.stages) turns += stage.turns() - 1;
  return turns;
}

class Evaluation {
 public:
  Evaluation(const Request& request, bool is_part)
      : request_(request),
        roots_(request.roots),
        trigger_(request.trigger),
        may_add_readers_(!is_part && trigger_ != graph::Trigger::eval_into),
        context_(context_of(request.roots[0]->device)),
        tape_(context_.tape),
        lock_(context_.evaluation, std::defer_lock) {}

  std::shared_ptr<Executable> run() {
    while (true) {
      lock_.lock();
      record();
      if (tape_.entries().empty() || destination_overlaps_input()) return nullptr;
      // A plan of this thread's making stays good even if the cache drops it at once.
      const bool is_ready = executable_ != nullptr && std::ranges::equal(key_, tape_.key());
      if (!is_ready) look_up();
      if (executable_ != nullptr && request_.stops_before_running) return executable_;
      if (is_ready && !last_resort_.empty()) {
        evaluate_half(std::exchange(last_resort_, {}));
      } else if (executable_ != nullptr && !executable_->first_half.empty()) {
        evaluate_half(executable_->first_half);
      } else if (executable_ != nullptr && (is_ready || try_allocate())) {
        launch();
        publish();
        return std::move(executable_);
      } else {
        take_slow_path();
      }
    }
  }

 private:
  /// Values are stored because something holds them. Where they are large, the holders may be
  /// smaller, and are then evaluated instead.
  void record() {
    tape_.record(roots_, trigger_);
    const auto [count, bytes] = tape_.large_values_kept();
    if (may_add_readers_) graph::note_kept_values(count, request_.trigger);
    if (count == 0 || !may_add_readers_) return;
    std::size_t& recent = context_.recently_kept_bytes;
    recent += bytes;
    if (trigger_ == graph::Trigger::user && recent < graph::pinned_limit() / 2) return;
    recent = 0;
    // The policy stores the end of a chain at once, and so none of its links.
    if (count >= graph::tuning::many_kept_values) trigger_ = graph::Trigger::policy;
    add_readers();
  }

  /// Tells whether there were any.
  bool add_readers() {
    may_add_readers_ = false;
    const std::size_t earlier = readers_.size();
    for (Array& x : graph::held_readers(tape_)) readers_.push_back(std::move(x));
    widened_roots_ = graph::nodes_of(readers_);
    widened_roots_.insert(widened_roots_.end(), request_.roots.begin(), request_.roots.end());
    roots_ = widened_roots_;
    tape_.record(roots_, trigger_);
    return readers_.size() > earlier;
  }

  /// Releases the lock. A half stores all that is held, so what holds it must be on the tape first.
  void evaluate_half(const std::vector<int>& entries) {
    if (may_add_readers_ && add_readers()) return lock_.unlock();
    evaluate_first(entries, false);
  }

  /// Releases the lock, and evaluates some entries of the tape.
  void evaluate_first(const std::vector<int>& entries, bool one_by_one) {
    std::vector<Array> held;
    std::vector<Node*> nodes;
    for (const int entry : entries)
      held.push_back(detail::Access::share(nodes.emplace_back(tape_.entries()[entry].node)));
    lock_.unlock();
    blocks_.clear();
    executable_ = nullptr;
    const std::size_t count = one_by_one ? 1 : nodes.size();
    for (std::size_t first = 0; first < nodes.size(); first += count) {
      Evaluation(
          {.roots = std::span(nodes).subspan(first, count), .trigger = graph::Trigger::policy},
          true)
          .run();
      held[first] = detail::Access::own(nullptr);
    }
  }

  /// For a tape with no plan, or whose plan has not got its memory. Releases the lock.
  void take_slow_path() {
    blocks_.clear();
    if (executable_ == nullptr && !request_.stops_before_running && request_.timings == nullptr) {
      if (context_.irregular_loops.should_step(tape_, request_.trigger)) {
        // Every statement is stored, so the work that readers bring needs its own readers too.
        for (bool may_find = may_add_readers_ || !readers_.empty(); may_find;)
          may_find = add_readers();
        return evaluate_first(graph::steps_of(tape_), true);
      }
    }
    const graph::Program program = tape_.program();
    if (executable_ != nullptr) {
      const std::vector<int> half = first_half(program, *executable_);
      if (!half.empty()) return evaluate_half(half);
    }
    key_.assign(tape_.key().begin(), tape_.key().end());
    lock_.unlock();
    get_ready(program);
  }

  std::vector<int> first_half(const graph::Program& program, const Executable& executable) const {
    if (request_.stops_before_running) return {};
    return half_that_saves_memory(program, executable, context_.pool.bytes_free());
  }

  std::shared_ptr<Executable> build(const graph::Program& program, Concessions concessions) {
    return make_executable(context_, program, concessions, [&](Executable& executable) {
      if (concessions.scratch_halvings == 0)
        executable.first_half = first_half(program, executable);
      if (executable.first_half.empty()) load_kernels(context_, executable);
    });
  }

  bool destination_overlaps_input() const {
    if (request_.destinations.empty()) return false;
    return std::any_of(
        tape_.entries().begin(), tape_.entries().end(), [this](const graph::Tape::Entry& entry) {
          if (!entry.is_leaf) return false;
          const auto* begin = static_cast<const std::byte*>(entry.node->memory->data);
          return std::ranges::any_of(request_.destinations, [&](std::span<std::byte> to) {
            return overlap(to, {begin, entry.node->memory->bytes});
          });
        });
  }

  void look_up() {
    last_resort_.clear();
    blocks_.clear();
    if (executable_ != nullptr) dropped_.push_back(std::move(executable_));
    executable_ = context_.plans.find(tape_.key());
    while (executable_ != nullptr && executable_->low_memory_variant != nullptr &&
           exceeds_limit(*executable_))
      executable_ = executable_->low_memory_variant;
  }

  bool exceeds_limit(const Executable& executable) const {
    return executable.peak_bytes > context_.pool.bytes_free();
  }

  /// A block for each output, in order, then one for scratch.
  template <class Allocate>
  bool allocate(Allocate from_pool) {
    blocks_.clear();
    const auto add = [&](std::size_t bytes) {
      return blocks_.emplace_back(from_pool(bytes)) != nullptr;
    };
    for (const Buffer& buffer : executable_->plan.buffers) {
      if (buffer.place == Buffer::Place::output && !add(buffer.bytes)) return false;
    }
    return executable_->scratch_bytes == 0 || add(executable_->scratch_bytes);
  }

  bool try_allocate() {
    return allocate([this](std::size_t bytes) { return context_.pool.try_allocate(bytes); });
  }

  /// Plans, compiles and allocates, with no lock held.
  void get_ready(const graph::Program& program) {
    for (bool has_cleared = false;;) {
      try {
        if (executable_ == nullptr) {
          executable_ = build(program, {});
          const std::scoped_lock lock(context_.evaluation);
          for (auto& plan : context_.plans.insert(key_, executable_, executable_->weight()))
            dropped_.push_back(std::move(plan));
        }
        if (!request_.stops_before_running && executable_->first_half.empty())
          allocate([this](std::size_t bytes) { return context_.pool.allocate(bytes); });
        return;
      } catch (const OutOfMemory&) {
        blocks_.clear();
        if (shrink_sub_batches(program)) continue;
        if (executable_ != nullptr) last_resort_ = half_as_last_resort(program, *executable_);
        if (!last_resort_.empty()) return;
        if (std::exchange(has_cleared, true)) throw;
        // Library plans and loaded kernels hold device memory that the pool does not see.
        clear_caches();
      }
    }
  }

  /// Moves to a plan with smaller sub-batches, if there is one.
  bool shrink_sub_batches(const graph::Program& program) {
    if (executable_ == nullptr) return false;
    const auto is_transform = [](const graph::Term& term) {
      return term.operation.is<graph::kind::LibraryFft>();
    };
    // An expanded transform holds its whole batch between passes, and the library need not.
    const auto is_expanded = [](const graph::Term& term) {
      const auto* fft = std::get_if<graph::kind::Fft>(&term.operation.kind);
      return fft != nullptr && fft->role != graph::FftRole::whole;
    };
    const auto& terms = executable_->plan.program.terms;
    const bool has_expanded = std::ranges::any_of(terms, is_expanded);
    if (!has_expanded && std::ranges::none_of(terms, is_transform)) return false;
    for (Concessions next = executable_->concessions; ++next.scratch_halvings <= most_halvings;) {
      const graph::Plan plan = plan_with(program, context_.target, next);
      if (!has_expanded && total_turns(plan) <= total_turns(executable_->plan)) continue;
      std::shared_ptr<Executable> smaller = build(program, next);
      const std::scoped_lock lock(context_.evaluation);
      dropped_.push_back(std::exchange(executable_->low_memory_variant, smaller));
      dropped_.push_back(std::exchange(executable_, smaller));
      return true;
    }
    return false;
  }

  std::byte* destination_of(int entry) const {
    const auto root =
        std::find(request_.roots.begin(), request_.roots.end(), tape_.entries()[entry].node);
    return request_.destinations[root - request_.roots.begin()].data();
  }

  void launch() {
    const std::vector<Buffer>& buffers = executable_->plan.buffers;
    Work work(context_.streams, executable_->is_long_running);
    for (const std::shared_ptr<Storage>& block : blocks_) work.writes(*block);
    auto* const scratch =
        executable_->scratch_bytes == 0 ? nullptr : static_cast<std::byte*>(blocks_.back()->data);

    std::vector<std::byte*>& addresses = context_.addresses;
    addresses.clear();
    auto block = blocks_.begin();
    for (const Buffer& buffer : buffers) {
      if (buffer.place == Buffer::Place::input) {
        Storage& storage = storage_of(*tape_.entries()[buffer.entry].node->memory);
        buffer.is_written ? work.writes(storage) : work.reads(storage);
        addresses.push_back(static_cast<std::byte*>(storage.data));
      } else if (buffer.place == Buffer::Place::output) {
        addresses.push_back(static_cast<std::byte*>((*block++)->data));
      } else {
        addresses.push_back(buffer.place == Buffer::Place::scratch ? scratch + buffer.offset
                                                                   : destination_of(buffer.entry));
      }
    }
    runtime::run(context_, *executable_,
                 {{tape_.entries()}, addresses, scratch, {work.stream(), &context_.counters}},
                 request_.timings);
  }

  std::shared_ptr<graph::Memory> memory_of(int which) const {
    const std::vector<Buffer>& buffers = executable_->plan.buffers;
    if (buffers[which].place == Buffer::Place::input)
      return tape_.entries()[buffers[which].entry].node->memory;
    const auto is_output = [](const Buffer& buffer) {
      return buffer.place == Buffer::Place::output;
    };
    return blocks_[std::count_if(buffers.begin(), buffers.begin() + which, is_output)];
  }

  /// Leaves on the results what `explain` needs to say how much of a loop has run.
  void count_forced_operations() {
    const std::int64_t count =
        forced_operations(tape_) +
        std::ranges::count(tape_.entries(), false, &graph::Tape::Entry::is_leaf);
    for (const graph::Output& output : executable_->plan.program.outputs) {
      tape_.entries()[output.entry].node->forced_operations =
          static_cast<std::int32_t>(std::min<std::int64_t>(count, INT32_MAX));
    }
  }

  void publish() {
    const graph::Plan& plan = executable_->plan;
    if (request_.trigger == graph::Trigger::policy) count_forced_operations();
    for (const graph::Tape::Entry& entry : tape_.entries()) entry.node->computed = true;
    // Inputs are released last, since a later output may share the memory of one.
    std::vector<Node*>& inputs = context_.former_inputs;
    inputs.clear();
    for (const graph::Output& output : plan.program.outputs) {
      const graph::Tape::Entry& entry = tape_.entries()[output.entry];
      if ((entry.marks & graph::external) != 0) continue;
      for (Node* input : entry.node->inputs) inputs.push_back(input);
    }
    // Nothing from here on can fail.
    for (const graph::Output& output : plan.program.outputs) {
      const graph::Tape::Entry& entry = tape_.entries()[output.entry];
      if ((entry.marks & graph::external) == 0)
        graph::fill(*entry.node, memory_of(plan.buffer_of(output.term)));
    }
    blocks_.clear();
    for (Node* input : inputs) graph::release(input);
  }

  const Request& request_;
  std::span<Node* const> roots_;
  graph::Trigger trigger_;
  bool may_add_readers_;
  Context& context_;
  graph::Tape& tape_;
  // Freeing a plan may wait, so these outlive the lock.
  PlanCache::Dropped dropped_;
  std::shared_ptr<Executable> executable_;
  std::unique_lock<std::mutex> lock_;
  std::vector<std::uint64_t> key_;
  std::vector<int> last_resort_;  // entries to evaluate first, since memory has run out
  std::vector<Array> readers_;
  std::vector<Node*> widened_roots_;  // those, and then the request's
  std::vector<std::shared_ptr<Storage>> blocks_;
};

}  // namespace

std::shared_ptr<Executable> evaluate(const Request& request) {
  if (std::ranges::any_of(request.roots, &Node::is_open)) graph::kind::refuse_traced_value();
  MemoryPool& pool = context_of(request.roots[0]->device).pool;
  const bool gives_values = !request.stops_before_running && request.destinations.empty();
  if (std::ranges::any_of(request.roots, &Node::reads_file)) {
    if (gives_values) evaluate_in_pieces(request.roots, true);
    return nullptr;
  }
  std::shared_ptr<Executable> executable;
  try {
    executable = Evaluation(request, false).run();
  } catch (const OutOfMemory&) {
    const auto fits = [&](const Node* root) {
      return byte_count(root->operation) <= pool.bytes_free();
    };
    if (!gives_values || is_in_pieces() || !std::ranges::all_of(request.roots, fits) ||
        !evaluate_in_pieces(request.roots, false))
      throw;
  }
  pool.collect();
  return executable;
}

std::int32_t forced_operations(const graph::Tape& tape) {
  // The arrays of one loop share their past, so a sum would count it many times.
  std::int32_t most = 0;
  for (const graph::Tape::Entry& entry : tape.entries())
    most = std::max(most, entry.node->forced_operations);
  return most;
}

std::vector<std::vector<Node*>> roots_by_device(std::span<const Array> arrays) {
  std::vector<std::vector<Node*>> groups;
  for (const Array& x : arrays) {
    Node* node = graph::node_of(x);
    if (node->is_evaluated()) continue;
    const auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& roots) {
      return roots[0]->device == node->device;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(node);
  }
  // Fusion does best with work in the order in which it was written, as a loss before its gradient.
  for (std::vector<Node*>& roots : groups) std::ranges::stable_sort(roots, {}, &Node::made_at);
  return groups;
}

}  // namespace lazuli::runtime
