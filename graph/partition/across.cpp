#include "graph/partition/across.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops/apply.hpp"
#include "graph/ops/scaling.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::graph {
namespace {

Array widest(const Array& x) {
  return is_inexact(type_of(x)) ? cast(x, promote(type_of(x), float64)) : x;
}

Arrays partial_reduction(const Cut& cut, const kind::Reduce& how) {
  const Array x = cut.take(0, cut.part);
  const Shape& shape = cut.input_shape(0);
  const auto [axis, begin, end] = cut.part;
  const bool is_lone = extent_of(x.shape(), how.axes) == 1;
  const Array own =
      how.combiner == Combiner::norm && is_lone ? abs(x) : reduce(how.combiner, x, how.axes);
  if (how.combiner == Combiner::mean)
    return {
        scaled(widest(own), static_cast<double>(end - begin) / static_cast<double>(shape[axis]))};
  if (!info(how.combiner).takes_position) return {widest(own)};
  const std::int64_t inner = extent_of(shape, how.axes & static_cast<AxisMask>(0xfe << axis));
  const std::int64_t span = (end - begin) * inner;
  return {floor_divide(own, span) * (shape[axis] * inner) + begin * inner + own % span,
          reduce(how.combiner == Combiner::argmax ? Combiner::max : Combiner::min, x, how.axes)};
}

Array partial_scatter(const Cut& cut, const kind::Scatter& how) {
  const auto own = [&](int i) {
    return cut.input_shape(i)[how.axis] == 1 ? cut.whole(i) : cut.take(i, cut.part);
  };
  const double identity = how.op == ScatterOp::add   ? 0
                          : how.op == ScatterOp::min ? HUGE_VAL
                                                     : -HUGE_VAL;
  const Operation& result = cut.term.operation;
  const Array base =
      cut.part.begin == 0 ? cut.whole(0) : filled(result.shape, identity, result.dtype, cut.device);
  return widest(scattered(how.op, base, own(1), own(2), own(3), how.axis));
}

Arrays better(bool is_max, const Arrays& a, const Arrays& b) {
  const Array is_tie = (a[1] == b[1]) | (isnan(a[1]) & isnan(b[1]));
  const Array wins = where(is_tie, b[0] < a[0], isnan(b[1]) | (is_max ? b[1] > a[1] : b[1] < a[1]));
  return {where(wins, b[0], a[0]), where(wins, b[1], a[1])};
}

}  // namespace

std::vector<Across> ways_across(const Program& program, const Term& term) {
  std::vector<Across> ways;
  const auto add = [&](int input, int axis) {
    ways.push_back({input, {axis, 0, program.shape(term.inputs[input])[axis]}});
  };
  const Operation& operation = term.operation;
  if (const auto* reduction = std::get_if<kind::Reduce>(&operation.kind)) {
    const Combiner how = reduction->combiner;
    const bool merges = merging_op(how) || how == Combiner::mean || how == Combiner::norm ||
                        how == Combiner::argmin || how == Combiner::argmax;
    for (int axis = 0; merges && axis < operation.rank(); ++axis) {
      if (has_axis(reduction->axes, axis)) add(0, axis);
    }
  } else if (operation.is<kind::Gemm>()) {
    add(0, operation.rank() - 1);
    add(1, operation.rank() - 2);
  } else if (const auto* scatter = std::get_if<kind::Scatter>(&operation.kind)) {
    const bool is_extreme = scatter->op == ScatterOp::min || scatter->op == ScatterOp::max;
    if (scatter->op == ScatterOp::add ||
        (is_extreme && !is_complex(operation.dtype) && operation.dtype != boolean)) {
      for (const int input : {1, 3}) {
        if (program.shape(term.inputs[input])[scatter->axis] > 1) add(input, scatter->axis);
      }
    }
  } else if (const auto* view = std::get_if<kind::Strided>(&operation.kind)) {
    const Shape& input = program.shape(term.inputs[0]);
    for (int axis = 0; axis < std::ssize(input); ++axis) {
      const Part read = view->reach(operation.shape, term.values, axis);
      if (read.size() == 1 && input[axis] > 1) ways.push_back({0, read});
    }
  }
  return ways;
}

Arrays partial_result(const Cut& cut, const Across& way) {
  const Operation& operation = cut.term.operation;
  if (operation.is<kind::Reduce>()) return partial_reduction(cut, operation.as<kind::Reduce>());
  if (operation.is<kind::Scatter>()) return {partial_scatter(cut, operation.as<kind::Scatter>())};
  const int axis = cut.part.axis;
  if (operation.is<kind::Gemm>()) {
    const int last = axis + way.input;
    // A part of a sum may overflow a half type where the whole does not.
    const auto operand = [&](int i) {
      return cast(cut.take(i, {last - i, cut.part.begin, cut.part.end}), widened(operation.dtype));
    };
    return {widest(gemm(operand(0), operand(1)))};
  }
  const auto& view = operation.as<kind::Strided>();
  Slicing moved{operation.shape, view.source, view.steps, cut.term.values};
  moved.start[axis] = 0;
  return {strided(cut.take(0, cut.part), moved)};
}

Arrays merged(const Term& term, const Arrays& earlier, const Arrays& later) {
  const Array &a = earlier[0], &b = later[0];
  if (const auto* scatter = std::get_if<kind::Scatter>(&term.operation.kind))
    return {apply(op_of(scatter->op), a, b)};
  if (term.operation.is<kind::Gemm>()) return {a + b};
  const Combiner combiner = term.operation.as<kind::Reduce>().combiner;
  if (info(combiner).takes_position) return better(combiner == Combiner::argmax, earlier, later);
  // hypot would let an infinity hide a NaN.
  if (combiner == Combiner::norm) return {where(isnan(a + b), a + b, hypot(a, b))};
  return {apply(merging_op(combiner).value_or(Op::add), a, b)};
}

Array finished(const Term& term, const Arrays& all) { return cast(all[0], term.operation.dtype); }

}  // namespace lazuli::graph
