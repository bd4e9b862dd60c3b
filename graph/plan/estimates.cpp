#include "graph/plan/estimates.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace lazuli::graph {
namespace {

constexpr int highest_estimate = 1 << 12;  // estimates count paths, which multiply
constexpr int draw_cost = 24;
constexpr int transform_cost = 100;

/// The axis of a view that runs along `axis` of its input, if exactly one does.
int follow_axis(const Operation& view, const Shape& input, int axis) {
  if (!view.is(ViewOp::strided) && !view.is(ViewOp::reshape)) return axis;
  const PerAxis from = dense_strides(input);
  const PerAxis to = dense_strides(view.shape);
  int found = none;
  for (int candidate = 0; candidate < view.rank(); ++candidate) {
    const bool matches = view.is(ViewOp::strided)
                             ? view.source[candidate] == axis
                             : to[candidate] == from[axis] && view.shape[candidate] == input[axis];
    if (matches && found != none) return none;
    if (matches) found = candidate;
  }
  return found;
}

Lead inherited_lead(const Operation& operation, const Term& input) {
  Lead lead = input.lead;
  if (lead.axis == none) return lead;
  if (operation.kind == Kind::view) {
    lead.axis = follow_axis(operation, input.operation.shape, lead.axis);
  } else if (operation.kind == Kind::gather) {
    lead.axis = none;
  } else {
    lead.axis += operation.rank() - input.operation.rank();
  }
  return lead;
}

Lead own_lead(const Term& phase, const Program& program, const Target& target) {
  const Operation& operation = phase.operation;
  const Shape& input = program.shape(phase.inputs[0]);
  const std::int64_t length = extent_of(input, operation.axes);
  if (length > longest_resident_row(target, phase, program)) return {};
  return {.rows = element_count(input) / length,
          .elements = std::max(element_count(input), phase.size()),
          .axis = operation.kind == Kind::reduce ? none : std::countr_zero(operation.axes),
          .is_contiguous = are_trailing(input, operation.axes)};
}

}  // namespace

void estimate(Term& term, const Program& program, const Target& target) {
  const Operation& operation = term.operation;
  term.arithmetic = operation.kind == Kind::map      ? info(operation.as<Op>()).cost
                    : operation.kind == Kind::random ? draw_cost
                                                     : 0;
  term.loads = 0;
  term.lead = {};
  if (term.is_phase()) {
    term.lead = own_lead(term, program, target);
    const bool is_computed = operation.kind != Kind::reduce && term.lead.rows != 0;
    term.arithmetic = is_computed ? transform_cost : 0;
    term.loads = 1;
    return;
  }
  for (int i = 0; i < operation.arity; ++i) {
    const Term& input = program[term.inputs[i]];
    if (i > 0 && term.inputs[i] == term.inputs[0]) continue;
    // A much smaller input is broadcast: it stays in cache, and is computed apart if that pays.
    const bool is_streamed = input.size() * 4 > term.size();
    if (input.is_stored()) {
      term.loads += is_streamed ? 1 : 0;
      continue;
    }
    if (is_streamed) {
      term.arithmetic = std::min(term.arithmetic + input.arithmetic, highest_estimate);
      term.loads = std::min(term.loads + input.loads, highest_estimate);
    }
    const Lead lead = inherited_lead(operation, input);
    if (std::tuple(lead.elements, lead.axis != none) >
        std::tuple(term.lead.elements, term.lead.axis != none)) {
      term.lead = lead;
    }
  }
}

std::int64_t extent_of(const Shape& shape, AxisMask axes) {
  std::int64_t product = 1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (has_axis(axes, axis)) product *= shape[axis];
  }
  return product;
}

bool are_trailing(const Shape& shape, AxisMask axes) {
  for (int axis = std::countr_zero(axes); axis < std::ssize(shape); ++axis) {
    if (!has_axis(axes, axis) && shape[axis] > 1) return false;
  }
  return true;
}

std::int64_t longest_resident_row(const Target& target, DType dtype, bool is_contiguous) {
  constexpr std::size_t register_bytes = 128 << 10;  // half of a multiprocessor's
  constexpr std::size_t sector_bytes = 32;
  const std::size_t bytes =
      is_contiguous ? std::max<std::size_t>(itemsize(dtype), 4) : sector_bytes;
  const auto length = static_cast<std::int64_t>(register_bytes / bytes);
  return target.gpu || !is_contiguous ? length : 4 * length;
}

std::int64_t longest_resident_row(const Target& target, const Term& phase, const Program& program) {
  const TermId input = phase.inputs[0];
  // A transform was routed here because it fits, however it is laid out.
  const bool is_contiguous =
      phase.operation.kind == Kind::fft || are_trailing(program.shape(input), phase.operation.axes);
  return longest_resident_row(target, program.dtype(input), is_contiguous);
}

}  // namespace lazuli::graph
