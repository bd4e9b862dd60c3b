// The derivative of a view puts each element back where it was read, and adds those that meet.
#include <algorithm>
#include <numeric>

#include "graph/gradient/pullback.hpp"
#include "graph/kinds/views.hpp"
#include "graph/kinds/windowed.hpp"
#include "graph/ops/overlap_add.hpp"
#include "graph/ops/spectrum.hpp"
#include "lazuli/creation.hpp"

namespace lazuli::graph {
namespace kind {
namespace {

/// `x` with `step - 1` zeros between its elements along the last axis.
Array spread_out(const Array& x, std::int64_t step) {
  PerAxis steps;
  steps.fill(1);
  steps[x.ndim() - 1] = step;
  const Shape shape = with_extent(x.shape(), -1, (x.shape(-1) - 1) * step + 1);
  return update(filled(shape, 0, type_of(x), device_of(x)), x, {}, steps);
}

/// What `overlap_added` would add, with the terms of each sum along the last axis.
Array overlap_terms(const Array& frames, std::int64_t hop) {
  const Array terms = hops_that_meet(frames, hop);
  const int time = frames.ndim() - 2;
  const Array signal = reshaped(terms, spliced(terms.shape(), time, 2, {terms.shape(time) * hop}));
  return sliced(signal, time, 0, (frames.shape(time) - 1) * hop + frames.shape(-1));
}

/// Brings together two axes of `x` that walk one input axis with positive steps. The first then
/// has the places that they reach, with the step that this gives. The second has the elements that
/// meet at each place or, if it `adds`, their sum.
std::int64_t merge_windows(Array& x, int first, std::int64_t first_step, int second,
                           std::int64_t second_step, bool adds) {
  const std::int64_t unit = std::gcd(first_step, second_step);
  const bool is_window_first =
      std::pair(first_step, x.shape(first)) < std::pair(second_step, x.shape(second));
  Array frames = moveaxis(moveaxis(x, second, -1), first, -2);
  if (is_window_first) rebind(frames, swapaxes(frames, -1, -2));
  const auto [step, hop] = std::minmax(first_step, second_step);
  rebind(frames, spread_out(frames, step / unit));
  const Array met =
      adds ? with_unit_axes(cast(overlap_added(frames, hop / unit), type_of(x)), x.ndim() - 1)
           : overlap_terms(frames, hop / unit);
  rebind(x, moveaxis(moveaxis(met, -2, first), -1, second));
  return unit;
}

/// Adds up the elements that are a multiple of `period` apart. The first is at position `start`.
Array folded(const Array& x, int axis, std::int64_t start, std::int64_t period) {
  const std::int64_t before = (start % period + period) % period, extent = x.shape(axis);
  if (extent <= period) return roll(resized(x, axis, period), {before}, axis);
  const std::int64_t periods = (before + extent + period - 1) / period;
  const Array whole = pad(x, {{before, periods * period - before - extent}}, {.axes = axis});
  const Array rows = reshaped(whole, spliced(x.shape(), axis, 1, {periods, period}));
  return cast(sum(rows, axis), type_of(x));
}

Array clamped_back(const Array& x, int axis, std::int64_t start, std::int64_t extent) {
  const std::int64_t before = std::clamp<std::int64_t>(-start, 0, x.shape(axis));
  const std::int64_t end = std::clamp(extent - start, before, x.shape(axis));
  const auto at_end = [&](std::int64_t from, std::int64_t to, std::int64_t place) {
    const Array total = sum(sliced(x, axis, from, to - from), axis, {.keepdims = true});
    return pad(total, {{place, extent - 1 - place}}, {.axes = axis});
  };
  const std::int64_t first = std::clamp<std::int64_t>(start, 0, extent);
  const Array inside = pad(sliced(x, axis, before, end - before),
                           {{first, extent - first - (end - before)}}, {.axes = axis});
  return inside + at_end(0, before, 0) + at_end(end, x.shape(axis), extent - 1);
}

}  // namespace

void Strided::pull_back(const Pullback& at) const {
  const Array& input = at.inputs[0];
  Shape walked = at.result().shape();
  for (int axis = 0; axis < std::ssize(walked); ++axis) {
    if (source[axis] == no_axis) walked.set(axis, 1);
  }
  Array g = summed_to(at.cotangent(), walked);
  // Sums along one axis after another would store arrays several times as large as the input.
  const bool is_one_sum = window_axes(at.term) > 1 && g.ndim() < max_rank;
  AxisMask taps = 0;
  PerAxis start = at.term.values, step;
  step.fill(1);
  std::vector<int> walker(static_cast<std::size_t>(input.ndim()), none);
  for (int axis = 0; axis < std::ssize(walked); ++axis) {
    const std::int8_t from = source[axis];
    if (from == no_axis) continue;
    if (steps[axis] < 0) {
      rebind(g, flip(g, axis));
      start[from] += steps[axis] * (walked[axis] - 1);
    }
    const std::int64_t own = std::abs(steps[axis]);
    if (walker[from] == none) {
      walker[from] = axis;
      step[from] = own;
    } else {
      step[from] = merge_windows(g, walker[from], step[from], axis, own, !is_one_sum);
      taps |= axis_bit(axis);
    }
  }
  if (is_one_sum)
    rebind(g, cast(reduce(Combiner::sum, cast(g, widened(type_of(g))), taps), type_of(g)));
  Slicing back;
  for (const int axis : walker) back.add_axis(axis == none ? 1 : g.shape(axis), axis);
  at.add(0, update(zeros_like(input), strided(g, back), start, step));
}

void Reshape::pull_back(const Pullback& at) {
  at.add(0, reshaped(at.cotangent(), at.inputs[0].shape()));
}

void Bitcast::pull_back(const Pullback& at) {
  const Array& input = at.inputs[0];
  if (real_type(type_of(input)) != real_type(type_of(at.result()))) refuse_gradient("view");
  at.add(0, bitcast(at.cotangent(), type_of(input), input.shape()));
}

void Extend::pull_back(const Pullback& at) const {
  const Array& g = at.cotangent();
  const std::int64_t start = at.term.values[axis], extent = at.inputs[0].shape(axis);
  if (extent == 1) return at.add(0, g);
  if (border == Border::clamp) return at.add(0, clamped_back(g, axis, start, extent));
  const std::int64_t repeat = period(extent);
  const Array once = folded(g, axis, start, repeat);
  if (repeat == extent) return at.add(0, once);
  const Array mirrored = sliced(once, axis, repeat - 1, repeat - extent, -1);
  at.add(0,
         sliced(once, axis, 0, extent) + pad(mirrored, (2 * extent - repeat) / 2, {.axes = axis}));
}

}  // namespace kind

namespace {

/// Whether a term is only multiplied or summed, so that its cotangent does not read it again.
bool is_only_weighted(const Program& program, TermId id) {
  return std::ranges::all_of(program.terms, [id](const Term& term) {
    if (std::ranges::count(term.inputs, id) == 0) return true;
    if (const auto* map = std::get_if<kind::Map>(&term.operation.kind))
      return map->op == Op::multiply || map->op == Op::scale || map->op == Op::cast;
    const auto* reduction = std::get_if<kind::Reduce>(&term.operation.kind);
    return reduction == nullptr || reduction->combiner == Combiner::sum ||
           reduction->combiner == Combiner::mean;
  });
}

}  // namespace

std::optional<Term> joined_windows(const Program& program, TermId id) {
  const Term& outer = program[id];
  if (window_axes(outer) == 0 || window_axes(program[outer.inputs[0]]) == 0 ||
      !is_only_weighted(program, id))
    return {};
  Term joined = outer;
  auto& view = std::get<kind::Strided>(joined.operation.kind);
  while (window_axes(program[joined.inputs[0]]) > 0) {
    const Term& inner = program[joined.inputs[0]];
    const auto& windows = inner.operation.as<kind::Strided>();
    Values start = inner.values;
    for (int axis = 0; axis < inner.operation.rank(); ++axis) {
      if (windows.source[axis] != no_axis)
        start[windows.source[axis]] += joined.values[axis] * windows.steps[axis];
    }
    for (int axis = 0; axis < outer.operation.rank(); ++axis) {
      if (view.source[axis] == no_axis) continue;
      view.steps[axis] *= windows.steps[view.source[axis]];
      view.source[axis] = windows.source[view.source[axis]];
    }
    joined.values = start;
    joined.inputs = inner.inputs;
  }
  const bool is_stencil =
      outer.size() / tuning::most_stencil_overlap <= program[joined.inputs[0]].size();
  const bool hops =
      std::ranges::any_of(view.steps, [](std::int64_t by) { return std::abs(by) > 1; });
  if (is_stencil || hops || outer.operation.rank() == max_rank) return {};
  return joined;
}

}  // namespace lazuli::graph
