#include "graph/partition/carry.hpp"

#include "graph/ops/apply.hpp"
#include "graph/ops/spectrum.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::graph {
namespace {

int scanned_axis(const Term& term) {
  if (const auto* how = std::get_if<kind::Scan>(&term.operation.kind))
    return merging_op(how->combiner) ? how->axis : none;
  const auto* how = std::get_if<kind::Recurrence>(&term.operation.kind);
  return how != nullptr ? how->axis : none;
}

std::size_t order_of(const Term& term) {
  const auto* how = std::get_if<kind::Recurrence>(&term.operation.kind);
  return how != nullptr ? static_cast<std::size_t>(how->order) : 1;
}

}  // namespace

bool carries_along(const Term& term, int axis) {
  return axis != none && scanned_axis(term) == axis;
}

std::size_t own_component(const Term& term) {
  const auto* how = std::get_if<kind::Recurrence>(&term.operation.kind);
  return how != nullptr ? static_cast<std::size_t>(how->component) : 0;
}

Arrays continued(const Term& term, Arrays inputs, const Arrays& carry) {
  const int axis = scanned_axis(term);
  if (term.operation.is<kind::Scan>())
    return applied(term, {scan(term.operation.as<kind::Scan>().combiner, inputs[0], axis)}, carry);
  const Arrays first = applied(term, inputs, carry);
  for (std::size_t i = 0; i < carry.size(); ++i) {
    Array& b = inputs[carry.size() * carry.size() + i];
    rebind(b, where(positions(b, axis) == 0, first[i], b));
  }
  return recurrence(inputs, axis);
}

Arrays carry_after(const Term& term, const Arrays& states, std::int64_t last) {
  Arrays carry;
  for (const Array& x : states) carry.push_back(copied(sliced(x, scanned_axis(term), last, 1)));
  return carry;
}

// For a recurrence, that is one step with the same effect: a matrix, row by row, and a vector.
Arrays effect_of(const Term& term, const Arrays& inputs) {
  const std::int64_t last = inputs[0].shape(scanned_axis(term)) - 1;
  Arrays from_zero = carry_after(term, continued(term, inputs, {}), last);
  if (term.operation.is<kind::Scan>()) return from_zero;
  const std::size_t n = order_of(term);
  Arrays undriven = inputs, effect(n * n);
  for (std::size_t i = 0; i < n; ++i) rebind(undriven[n * n + i], zeros_like(inputs[0]));
  for (std::size_t column = 0; column < n; ++column) {
    Arrays unit(n, zeros_like(from_zero[0]));
    rebind(unit[column], ones_like(from_zero[0]));
    const Arrays ends = carry_after(term, continued(term, undriven, unit), last);
    for (std::size_t row = 0; row < n; ++row) effect[row * n + column] = ends[row];
  }
  effect.insert(effect.end(), from_zero.begin(), from_zero.end());
  return effect;
}

Arrays applied(const Term& term, const Arrays& effect, const Arrays& carry) {
  const std::size_t n = order_of(term);
  Arrays next(effect.end() - static_cast<std::ptrdiff_t>(n), effect.end());
  if (const auto* how = std::get_if<kind::Scan>(&term.operation.kind);
      how != nullptr && !carry.empty())
    return {apply(merging_op(how->combiner).value(), carry[0], effect[0])};
  for (std::size_t row = 0; row < carry.size(); ++row) {
    for (std::size_t k = 0; k < n; ++k)
      rebind(next[row], next[row] + where(carry[k] == 0, 0, effect[row * n + k] * carry[k]));
  }
  return next;
}

}  // namespace lazuli::graph
