#include "runtime/exec/loop.hpp"

#include <algorithm>
#include <array>

#include "graph/passes/loops.hpp"
#include "graph/plan/join_steps.hpp"
#include "runtime/exec/context.hpp"

namespace lazuli::runtime {
namespace {

using graph::round_up;
namespace tuning = graph::tuning;

constexpr bool keeps_alignment(std::size_t bytes) { return bytes % graph::gpu::vector_bytes == 0; }

/// Whether a call's operand is on a 16-byte boundary in every run.
bool is_aligned(const graph::Plan& plan, const graph::Access& load, DType dtype) {
  const graph::RoutedTerm& owner = plan.program[plan.owner[load.term]];
  const bool is_callers = owner.reason == graph::Reason::input || owner.has(graph::external);
  return load.offset.parts.empty() && (!is_callers || owner.has(graph::aligned)) &&
         keeps_alignment(static_cast<std::size_t>(load.offset.constant) * itemsize(dtype));
}

}  // namespace

/// One run of a loop, turn by turn.
class Loop::Replay {
 public:
  Replay(Loop& loop, Context& context, std::int64_t turns, std::vector<std::byte*> inputs,
         std::byte* result, std::byte* work, const ValueSource& values, const Queue& queue)
      : loop_(loop),
        body_(*loop.body_),
        context_(context),
        queue_(queue),
        result_(result),
        work_(work),
        values_(values),
        turn_{0, turns},
        first_(std::move(inputs)) {
    values_.turn = &turn_;
  }

  void run() {
    const std::int64_t turns = turn_[1];
    if (!loop_.joined_.empty()) return run_joined();
    const std::int64_t stride = turns_together();
    const bool turns_differ = loop_.kind_.stacked != 0 || body_.reads_turn();
    if (turns_differ && can_replay_whole()) return replay_whole();
    take(0);
    for (std::int64_t turn = 1; turn < turns;) {
      const std::int64_t count = std::min(stride, turns - turn);
      if (count == stride && !turns_differ) {
        const std::array pair{call_of(turn), call_of(turn + 1)};
        body_.run_as_one(context_, pair, stride / 2, queue_);
      } else {
        for (std::int64_t i = 0; i < count; ++i) take(turn + i);
      }
      turn += count;
      if (turn < turns && has_stopped()) return;
    }
  }

 private:
  /// The states change places after each call, so here a call counts as one turn.
  void run_joined() {
    std::vector<std::pair<Procedure*, std::int64_t>> calls;
    std::int64_t left = std::exchange(turn_[1], 0);
    const auto add = [&](Procedure& body, int turns) {
      turn_[1] += calls.emplace_back(&body, left / turns).second;
      left %= turns;
    };
    for (auto& [turns, body] : loop_.joined_) add(body, turns);
    add(body_, 1);
    for (const auto& [body, count] : calls) {
      for (std::int64_t i = 0; i < count; ++i) body->run(context_, call_of(turn_[0]++), queue_);
    }
  }

  /// Turns that differ share no graph, but the whole loop may come round again.
  bool can_replay_whole() const {
    return !loop_.kind_.may_stop && !queue_.is_recorded && turn_[1] > 2 &&
           turn_[1] <= tuning::most_whole_loop_launches /
                           std::max<std::int64_t>(body_.executable().launches, 1) &&
           std::ranges::none_of(loop_.states_, &State::is_copied_to_stack);
  }

  void replay_whole() {
    const std::array ends{call_of(0), call_of(1)};
    body_.replay(context_, ends, turn_[1], queue_, [this](const Queue& to) {
      for (turn_[0] = 0; turn_[0] < turn_[1]; ++turn_[0])
        body_.run(context_, call_of(turn_[0]), to);
    });
  }

  /// An even number, so that each group has the same addresses.
  std::int64_t turns_together() const {
    const Executable& body = body_.executable();
    if (body.is_long_running || !context_.target.gpu) return tuning::long_turns_between_looks;
    const std::int64_t pairs =
        tuning::loop_graph_launches / (2 * std::max<std::int64_t>(body.launches, 1));
    return 2 * std::clamp<std::int64_t>(pairs, 1,
                                        (loop_.kind_.may_stop ? tuning::turns_between_looks
                                                              : tuning::loop_graph_launches) /
                                            2);
  }

  std::byte* in_stack(const State& state, std::int64_t turn) const {
    const std::int64_t place = loop_.kind_.is_reversed ? turn_[1] - 1 - turn : turn;
    return result_ + state.offset + static_cast<std::size_t>(place) * state.bytes;
  }

  std::byte* after(const State& state, std::int64_t turn) const {
    if (!state.is_stacked)
      return (turn_[1] - 1 - turn) % 2 == 0 ? result_ + state.offset : work_ + state.spares;
    if (!state.is_copied_to_stack) return in_stack(state, turn);
    return work_ + state.spares + static_cast<std::size_t>(turn % 2) * round_up(state.bytes);
  }

  /// It stays good until the second call after this.
  Call call_of(std::int64_t turn) {
    auto& [inputs, outputs] = addresses_.at(static_cast<std::size_t>(turn % 2));
    inputs = first_;
    outputs.clear();
    for (const State& state : loop_.states_) {
      if (turn > 0) inputs[outputs.size()] = after(state, turn - 1);
      outputs.push_back(after(state, turn));
    }
    outputs.push_back(work_ + loop_.flag_offset_);
    return {inputs, outputs, work_, values_};
  }

  void take(std::int64_t turn) {
    turn_[0] = turn;
    body_.run(context_, call_of(turn), queue_);
    for (const State& state : loop_.states_) {
      if (state.is_copied_to_stack)
        context_.backend->copy(in_stack(state, turn), after(state, turn), state.bytes,
                               queue_.stream);
    }
  }

  /// Waits only for the group of turns before the latest, so the device always has work. The flag
  /// may be that of a later turn, and says as much: once it is false, both copies of the state are
  /// final, or will be when the queued turns end.
  bool has_stopped() {
    if (!loop_.kind_.may_stop || queue_.is_recorded) return false;
    Backend& backend = *context_.backend;
    const Event earlier = std::exchange(latest_, backend.record(queue_.stream, false));
    if (latest_ != nullptr) {
      if (earlier == nullptr) return false;
      backend.wait_on_host(earlier);
    }
    std::uint8_t goes_on = 0;
    backend.download(&goes_on, work_ + loop_.flag_offset_, 1);
    return goes_on == 0;
  }

  Loop& loop_;
  Procedure& body_;
  Context& context_;
  const Queue& queue_;
  std::byte *result_, *work_;
  ValueSource values_;
  graph::Values turn_;
  std::vector<std::byte*> first_;
  std::array<std::pair<std::vector<std::byte*>, std::vector<std::byte*>>, 2> addresses_;
  Event latest_;
};

Loop::Loop(Context& context, const graph::Plan& plan, const graph::Task& task,
           Concessions concessions)
    : kind_(plan.root(task).operation.as<graph::kind::Loop>()) {
  const graph::Term& term = plan.root(task);
  graph::Program body = *term.body;
  for (graph::Term& input : body.terms) {
    if (input.operation.is<graph::kind::Buffer>() &&
        is_aligned(plan, task.loads[input.origin], input.operation.dtype))
      input.marks |= graph::aligned;
  }
  std::size_t offset = 0;
  for (graph::TermId state = 0; state < kind_.states; ++state) {
    const std::size_t bytes = byte_count(body[state].operation);
    const bool is_stacked = state < kind_.stacked;
    states_.push_back({bytes, offset, is_stacked, is_stacked && !keeps_alignment(bytes)});
    offset += round_up(bytes * static_cast<std::size_t>(is_stacked ? kind_.height : 1));
  }
  plan_body(context, body, concessions);
  if (!is_one_kernel_) lay_out_work_area();
}

void Loop::plan_body(Context& context, const graph::Program& body, Concessions concessions) {
  if (const std::optional<graph::Program> turn = graph::body_for_kernel(body, kind_)) {
    std::vector<bool> is_single;
    for (graph::TermId state = 0; state < kind_.states; ++state)
      is_single.push_back(body[state].size() == 1);
    graph::Target roomy = context.target;
    roomy.weight_factor = tuning::looped_weight_factor;
    graph::Plan plan = plan_with(*turn, roomy, concessions);
    auto code = codegen::generate_loop(plan, kind_, is_single, context.target);
    if (code &&
        code->arguments.size() * sizeof(std::uint64_t) <= graph::gpu::most_parameter_bytes) {
      body_.emplace(make_executable(context, std::move(plan), std::move(*code)));
      is_one_kernel_ = true;
      return;
    }
  }
  body_.emplace(make_executable(context, graph::body_for_replay(body, kind_), concessions));
  if (context.target.gpu) plan_joined_turns(context, body, concessions);
}

void Loop::plan_joined_turns(Context& context, const graph::Program& body,
                             Concessions concessions) {
  double least = graph::traffic(body_->executable().plan);
  for (const int turns : tuning::joined_turns) {
    const std::optional<graph::Program> several =
        graph::repeated_stencil(body, kind_, turns, context.target);
    if (!several) return;
    const auto executable =
        make_executable(context, graph::body_for_replay(*several, kind_), concessions);
    const double each = graph::traffic(executable->plan) / turns;
    if (each * tuning::least_joining_gain > least) continue;
    least = each;
    joined_.emplace(turns, executable);
  }
}

std::vector<Executable*> Loop::bodies() const {
  std::vector<Executable*> all{&body()};
  for (const auto& [turns, joined] : joined_) all.push_back(&joined.executable());
  return all;
}

void Loop::lay_out_work_area() {
  for (const Executable* own : bodies()) work_bytes_ = std::max(work_bytes_, own->scratch_bytes);
  for (State& state : states_) {
    const std::size_t copies = !state.is_stacked ? 1 : state.is_copied_to_stack ? 2 : 0;
    state.spares = work_bytes_;
    work_bytes_ += copies * round_up(state.bytes);
  }
  flag_offset_ = work_bytes_;
  if (kind_.may_stop) work_bytes_ += round_up(1);
}

void Loop::run(Context& context, std::int64_t turns, std::vector<std::byte*> inputs,
               std::byte* result, std::byte* work, ValueSource values, const Queue& queue) {
  if (!is_one_kernel_)
    return Replay(*this, context, turns, std::move(inputs), result, work, values, queue).run();
  std::vector<std::byte*> outputs;
  for (const State& state : states_) outputs.push_back(result + state.offset);
  outputs.push_back(nullptr);  // the kernel keeps to itself whether it goes on
  const graph::Values turn{0, turns};
  values.turn = &turn;
  body_->run(context, {inputs, outputs, work, values}, queue);
}

}  // namespace lazuli::runtime
