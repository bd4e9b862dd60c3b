// `fori_loop`, `while_loop` and `scan`. Each is a step from one state to the next, which is traced
// and becomes one `Loop` node.
#include <algorithm>

#include "graph/lazy/body.hpp"
#include "graph/lazy/policy.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/loops.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/function.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli {
namespace {

using namespace graph;

struct LoopMaker {
  std::string_view name;
  std::int64_t turns;
  const Arrays& first;
  const LoopStep& step;
  Stacking stacking;

  Arrays run() const {
    if (turns < 0) refuse(name, "the number of turns must be at least 0, but is ", turns);
    if (first.empty()) refuse(name, "the state has no arrays");
    for (const Array& x : first) check_same_device(name, first[0], x);
    for (std::size_t i = 0; i < first.size(); ++i) check_shape(name, result_shape(i));

    std::optional<LoopTrace> trace(first[0].device());
    Arrays state;
    for (const Array& x : first) state.push_back(trace->placeholder(x.shape(), x.dtype()));
    const Array turn = trace->turn();
    Next next = checked_step(turn, state);
    if (trace->has_drawn()) {
      trace->begin_second_trace();
      next = checked_step(turn, state);
    }
    const bool unrolls = trace->must_unroll() && turns > 0;
    const std::vector<LoopTrace::Advance> advances = trace->advances(name, unrolls ? 0 : turns);
    trace.reset();
    for (const auto& [offset, to] : advances) BodyTrace::after_advance(*offset = to);
    return unrolls ? unrolled() : results(turn, state, next);
  }

 private:
  Shape result_shape(std::size_t i) const {
    const Array& state = first[i];
    if (i >= stacking.count) return state.shape();
    checked_new_axis(name, 0, state.shape());
    return spliced(state.shape(), 0, 0, {turns});
  }

  Next checked_step(const Array& turn, const Arrays& state) const {
    Next next = step(turn, state);
    check_next(name, state, next.state);
    return next;
  }

  Arrays unrolled() const {
    const DeviceScope scope(first[0].device());
    Arrays state = first;
    std::vector<Arrays> history(first.size());
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      state = checked_step(constant(turn, int64, first[0].device()), state).state;
      for (std::size_t i = 0; i < stacking.count; ++i) history[i].push_back(state[i]);
    }
    for (std::size_t i = 0; i < stacking.count; ++i) {
      if (stacking.is_reversed) std::ranges::reverse(history[i]);
      state[i] = stack(history[i]);
    }
    return state;
  }

  Arrays results(const Array& turn, const Arrays& state, const Next& next) const {
    const Device device = first[0].device();
    // Arrays with no elements take no part.
    Arrays all;
    std::vector<std::size_t> carried;
    std::vector<ResultType> types;
    for (std::size_t i = 0; i < first.size(); ++i) {
      const Shape shape = result_shape(i);
      const bool is_empty = element_count(shape) == 0;
      all.push_back(is_empty ? buffer(nullptr, shape, first[i].dtype(), device) : first[i]);
      if (is_empty || turns == 0) continue;
      carried.push_back(i);
      types.push_back({first[i].dtype(), shape});
    }
    if (carried.empty()) return all;

    Arrays inputs;
    const auto add = [&](const Arrays& arrays) {
      for (const std::size_t i : carried) inputs.push_back(arrays[i]);
    };
    add(first);
    add(state);
    inputs.push_back(turn);
    add(next.state);
    if (next.goes_on) inputs.push_back(*next.goes_on);

    const std::vector<std::size_t> offsets = packed_offsets(types);
    const ResultType own = types.size() == 1 ? types[0] : ResultType{uint8, {offsets.back()}};
    const std::int64_t stacked =
        std::ranges::lower_bound(carried, stacking.count) - carried.begin();
    const kind::Loop kind{std::ssize(carried), stacked, stacked != 0 ? turns : 0,
                          stacking.is_reversed, next.goes_on.has_value()};
    const Array loop = make_node_of_all(kind, own.dtype, own.shape, device, inputs, {turns});
    // The loop binds its own placeholders, and stays open only to those of a body round it.
    Node& node = *node_of(loop);
    if (node.open_level >= node_of(turn)->open_level) node.open_level = Node::closed;
    // The lazy policy passed over it while it was open. Several results are each a new node.
    if (types.size() == 1 && !node.is_open()) {
      if (may_need_limiting(node)) limit_growth(node);
      limit_chain(node);
    }
    for (std::size_t i = 0; i < types.size(); ++i) {
      all[carried[i]] = types.size() == 1 ? loop
                                          : make_node(kind::Result{i, offsets[i]}, types[i].dtype,
                                                      types[i].shape, device, {&loop});
    }
    return all;
  }

 public:
  static void check_next(std::string_view name, const Arrays& state, const Arrays& next) {
    if (next.size() != state.size()) {
      refuse(name, "the state has ", state.size(), " arrays, but the body gives ", next.size());
    }
    for (std::size_t i = 0; i < state.size(); ++i) {
      check_same_device(name, state[i], next[i]);
      if (next[i].shape() == state[i].shape() && next[i].dtype() == state[i].dtype()) continue;
      refuse(name, "state ", i, " is ", state[i].dtype(), " ", state[i].shape(),
             ", but the body gives ", next[i].dtype(), " ", next[i].shape());
    }
  }
};

Array condition(const std::function<Array(const Arrays&)>& of_state, const Arrays& state) {
  const std::int64_t draws = BodyTrace::draws();
  Array goes_on = of_state(state);
  // What has stopped could otherwise start again.
  if (BodyTrace::draws() != draws)
    refuse("while_loop",
           "the condition may not draw: draw in the body, and keep that in the state");
  if (goes_on.dtype() != boolean)
    refuse("while_loop", "the condition must be a boolean, but is ", goes_on.dtype());
  check_same_device("while_loop", goes_on, state[0]);
  for (std::size_t i = 0; goes_on.ndim() != 0 && i < state.size(); ++i) {
    if (state[i].shape() == goes_on.shape()) continue;
    refuse("while_loop", "the condition is ", goes_on.shape(), " and state ", i, " is ",
           state[i].shape(), ": it must have no axes, or the shape of every state");
  }
  return goes_on;
}

}  // namespace

Arrays graph::make_loop(std::string_view name, std::int64_t turns, const Arrays& first,
                        const LoopStep& step, Stacking stacking) {
  return LoopMaker{name, turns, first, step, stacking}.run();
}

Array graph::slice_at(const Array& x, int axis, const Array& position) {
  return without_axes(gather(x, with_unit_axes(position, 0, x.ndim()), axis), axis_bit(axis));
}

Arrays fori_loop(std::int64_t turns, const Arrays& state,
                 const std::function<Arrays(const Array& turn, const Arrays& state)>& body) {
  if (!body) refuse("fori_loop", "the body is empty");
  const auto step = [&](const Array& turn, const Arrays& now) { return Next{body(turn, now)}; };
  return make_loop("fori_loop", turns, state, step);
}

Arrays while_loop(const std::function<Array(const Arrays&)>& goes_on, const Arrays& state,
                  const Body& body, std::int64_t most_turns) {
  if (!goes_on || !body) refuse("while_loop", body ? "the condition" : "the body", " is empty");
  // What has stopped keeps its state, so turns past the end do no harm.
  const auto step = [&](const Array& /*turn*/, const Arrays& now) {
    const Array is_active = condition(goes_on, now);
    Arrays next = body(now);
    LoopMaker::check_next("while_loop", now, next);
    for (std::size_t i = 0; i < now.size(); ++i) rebind(next[i], where(is_active, next[i], now[i]));
    return Next{next, is_active};
  };
  return make_loop("while_loop", most_turns, state, step);
}

Arrays scan(const std::function<Arrays(const Arrays& state, const Arrays& slices)>& step,
            const Arrays& state, const Arrays& inputs, ScanOptions options) {
  if (!step) refuse("scan", "the step is empty");
  if (inputs.empty()) refuse("scan", "needs an input to step along; fori_loop takes none");
  const auto axis_of = [&](const Array& x) {
    return checked_axis("scan", options.axis, x.shape());
  };
  const std::int64_t length = inputs[0].shape(axis_of(inputs[0]));
  for (const Array& x : inputs) {
    if (!state.empty()) check_same_device("scan", state[0], x);
    if (x.shape(axis_of(x)) == length) continue;
    refuse("scan", "the inputs ", inputs[0].shape(), " and ", x.shape(), " differ along axis ",
           options.axis);
  }
  for (const Array& x : state) checked_new_axis("scan", options.axis, x.shape());

  const auto turn_step = [&](const Array& turn, const Arrays& now) {
    const Array position = options.reverse ? length - 1 - turn : turn;
    Arrays slices;
    for (const Array& x : inputs) {
      // With no steps the body is still traced, to check it, and needs something to read.
      const Shape shape = with_extent(x.shape(), axis_of(x), 1);
      const Array source = length == 0 ? filled(shape, 0, x.dtype(), x.device()) : x;
      slices.push_back(slice_at(source, axis_of(x), position));
    }
    return Next{step(now, slices)};
  };
  Arrays stacked = make_loop("scan", length, state, turn_step, {state.size(), options.reverse});
  for (Array& x : stacked) rebind(x, moveaxis(x, 0, options.axis));
  return stacked;
}

}  // namespace lazuli
