#include "graph/kinds/views.hpp"

#include <numeric>
#include "graph/partition/cut.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/reads.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph::kind {
namespace {

/// The one axis of `shape` that passes a test; `none` if several do, or none does.
template <class Test>
int only_axis(const Shape& shape, Test test) {
  int found = none;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!test(axis)) continue;
    if (found != none) return none;
    found = axis;
  }
  return found;
}

/// Complex numbers of this shape, from their interleaved real and imaginary parts.
Array paired(const Array& parts, const Shape& shape) {
  const std::int64_t length = shape[-1];
  const Array rows = reshaped(parts, {element_count(shape) / length, 2 * length});
  return make_complex(reshaped(sliced(rows, 1, 0, length, 2), shape),
                      reshaped(sliced(rows, 1, 1, length, 2), shape));
}

}  // namespace

std::vector<Position> Strided::reads(const ReadSite& site) const {
  const Shape& input = site.input(0);
  Position position{};
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    const bool is_started = has_axis(started, axis);
    IndexExpr::Parts parts{{is_started ? site.start(axis, input[axis]) : 0, 1}};
    std::int64_t fixed_start = 0;  // a view that spans an axis backwards starts at its end
    for (int own = 0; own < std::ssize(site.shape()); ++own) {
      if (source[own] != axis) continue;
      parts.emplace_back(site.at[own], steps[own]);
      if (steps[own] < 0) fixed_start -= steps[own] * (site.shape()[own] - 1);
    }
    position[axis] = site.indices.sum(parts, is_started ? 0 : fixed_start);
  }
  return {position};
}

int Strided::follow_axis(const Shape& shape, const Shape& /*input*/, int axis) const {
  return only_axis(shape, [&](int own) { return source[own] == axis; });
}

// Works through the shortest runs of axes with equal sizes, so that an axis that the reshape leaves
// alone keeps its index: (6, 5) read as (2, 3, 5) at [i, j, k] is read at [3 * i + j, k].
std::vector<Position> Reshape::reads(const ReadSite& site) {
  const Shape& shape = site.shape();
  const Shape& input = site.input(0);
  Position position{};
  int from = 0;
  int to = 0;
  while (from < std::ssize(shape) && to < std::ssize(input)) {
    if (shape[from] == 1 || input[to] == 1) {
      ++(shape[from] == 1 ? from : to);
      continue;
    }
    const int first_from = from;
    const int first_to = to;
    std::int64_t from_size = shape[from++];
    std::int64_t to_size = input[to++];
    while (from_size != to_size) {
      if (from_size < to_size) {
        from_size *= shape[from++];
      } else {
        to_size *= input[to++];
      }
    }
    IndexId rest = site.indices.offset(site.at, shape, first_from, from);
    for (int axis = to - 1; axis > first_to; --axis) {
      position[axis] = site.indices.modulo(rest, input[axis]);
      rest = site.indices.divide(rest, input[axis]);
    }
    position[first_to] = rest;
  }
  return {position};
}

int Reshape::follow_axis(const Shape& shape, const Shape& input, int axis) {
  const std::int64_t stride = dense_strides(input)[axis];
  const PerAxis strides = dense_strides(shape);
  return only_axis(shape,
                   [&](int own) { return strides[own] == stride && shape[own] == input[axis]; });
}

TermId Bitcast::route(Router& router) {
  const RoutedProgram& routed = router.routed();
  TermId origin = router.input(0);
  while (routed[origin].operation.shares_memory()) origin = routed[origin].inputs[0];

  // Lazy I/Q samples are paired where they are read, so that they need not be stored.
  const DType dtype = router.dtype();
  if (is_complex(dtype) && real_type(dtype) == routed.dtype(router.input(0)) &&
      router.shape().size() > 0 && !routed[origin].is_stored()) {
    return router.term_of(paired(router.operand(0), router.shape()));
  }
  // The caller's memory may be aligned for its own type and for no wider one.
  if (routed[origin].reason != Reason::input || routed[origin].has(aligned)) return keep(router);
  return router.term_of(router.add(Bitcast{}, dtype, router.shape(), {copied(router.operand(0))}));
}

std::vector<Position> Extend::reads(const ReadSite& site) const {
  const std::int64_t extent = site.input(0)[axis];
  Position position = site.at;
  const IndexId shifted = site.indices.sum({{position[axis], 1}, {site.start(axis, extent), 1}});
  position[axis] = site.indices.bound(shifted, border, extent);
  return {position};
}

std::optional<Array> Strided::piece(const Cut& cut) const {
  const int axis = cut.part.axis;
  const std::int8_t from = source[axis];
  Slicing view{cut.shape(), source, steps, cut.term.values};
  if (from == no_axis) return strided(cut.whole(0), view);
  view.start[from] += steps[axis] * cut.part.begin;
  const Part read = reach(view.shape, view.start, from);
  view.start[from] -= read.begin;
  return strided(cut.take(0, read), view);
}

Part Strided::reach(const Shape& shape, const Values& starts, int from) const {
  Part read{from, starts[from], starts[from] + 1};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (source[axis] == from)
      (steps[axis] < 0 ? read.begin : read.end) += steps[axis] * (shape[axis] - 1);
  }
  return read;
}

std::optional<Array> Reshape::piece(const Cut& cut) {
  // It takes an input axis with as many elements before it, so that both lead the same rows.
  const Shape &shape = cut.term.operation.shape, &input = cut.input_shape(0);
  const std::int64_t rows = element_count(axes_between(shape, 0, cut.part.axis));
  int axis = 0;
  while (axis < std::ssize(input) && element_count(axes_between(input, 0, axis + 1)) <= rows)
    ++axis;
  if (axis == std::ssize(input) || element_count(axes_between(input, 0, axis)) != rows) return {};
  const std::int64_t own = dense_strides(shape)[cut.part.axis], unit = dense_strides(input)[axis];
  const std::int64_t begin = cut.part.begin * own, end = cut.part.end * own;
  const Array x = cut.take(0, {axis, begin / unit, (end + unit - 1) / unit});
  if (begin % unit == 0 && end % unit == 0) return reshaped(x, cut.shape());
  return reshaped(sliced(reshaped(x, {rows, x.size() / rows}), 1, begin % unit, end - begin),
                  cut.shape());
}

std::optional<Array> Bitcast::piece(const Cut& cut) {
  const Shape &shape = cut.term.operation.shape, &input = cut.input_shape(0);
  const auto [axis, begin, end] = cut.part;
  if (axis >= std::ssize(input) || axes_between(shape, 0, axis) != axes_between(input, 0, axis))
    return {};
  // The axis whose elements change size: so many of its own are made from so many of the input's.
  const std::int64_t common = std::gcd(shape[axis], input[axis]);
  const std::int64_t own = shape[axis] / common, given = input[axis] / common;
  const std::int64_t first = begin / own, last = (end + own - 1) / own;
  const Array x = bitcast(cut.take(0, {axis, first * given, last * given}),
                          cut.term.operation.dtype, with_extent(shape, axis, (last - first) * own));
  return sliced(x, axis, begin - first * own, end - begin);
}

std::optional<Array> Extend::piece(const Cut& cut) const {
  if (cut.part.axis != axis) return aligned_piece(cut);
  const std::int64_t extent = cut.input_shape(0)[axis], start = cut.term.values[axis];
  if (extent == 1 || cut.part.size() > 3 * extent)
    return extended(cut.take(0, {axis, 0, extent}), axis, start + cut.part.begin, cut.part.size(),
                    border);
  // Runs of neighbouring elements: forwards, backwards, or one end repeated.
  Arrays runs;
  for (std::int64_t at = start + cut.part.begin, end = start + cut.part.end; at < end;
       at += runs.back().shape(axis)) {
    const std::int64_t repeat = period(extent), left = end - at;
    const std::int64_t phase = border == Border::clamp ? at : (at % repeat + repeat) % repeat;
    if (phase >= 0 && phase < extent) {
      runs.push_back(cut.take(0, {axis, phase, std::min(phase + left, extent)}));
    } else if (border == Border::clamp) {
      const Array edge = cut.take(0, at < 0 ? Part{axis, 0, 1} : Part{axis, extent - 1, extent});
      runs.push_back(
          broadcast(edge, with_extent(edge.shape(), axis, at < 0 ? std::min(-at, left) : left)));
    } else {
      const std::int64_t top = repeat / 2 + extent - phase;
      runs.push_back(flip(cut.take(0, {axis, top - std::min(left, repeat - phase), top}), axis));
    }
  }
  return runs.size() == 1 ? runs[0] : concatenate(runs, axis);
}

}  // namespace lazuli::graph::kind
