#include "graph/plan/views.hpp"

#include <bit>

namespace lazuli::graph {
namespace {

IndexId start_of(IndexTable& indices, const Term& term, int axis, std::int64_t extent) {
  if (!has_axis(term.operation.axes, axis)) return 0;
  return term.origin == none ? indices.sum({}, term.values[axis])
                             : indices.start(term.origin, axis, extent);
}

Position broadcast(const Position& at, int rank, const Shape& input) {
  Position position{};
  const int missing = rank - static_cast<int>(input.size());
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    position[axis] = input[axis] == 1 ? 0 : at[axis + missing];
  }
  return position;
}

Position strided(IndexTable& indices, const Term& view, const Shape& input, const Position& at) {
  const Operation& operation = view.operation;
  Position position{};
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    IndexExpr::Parts parts{{start_of(indices, view, axis, input[axis]), 1}};
    std::int64_t implied_start = 0;
    for (int walker = 0; walker < operation.rank(); ++walker) {
      if (operation.source[walker] != axis) continue;
      const std::int64_t step = operation.steps[walker];
      parts.emplace_back(at[walker], step);
      if (step < 0) implied_start -= step * (operation.shape[walker] - 1);
    }
    position[axis] = indices.sum(parts, has_axis(operation.axes, axis) ? 0 : implied_start);
  }
  return position;
}

/// Works through the shortest runs of axes with equal sizes, so that an axis that the reshape
/// leaves alone keeps its index.
Position reshaped(IndexTable& indices, const Shape& shape, const Shape& input, const Position& at) {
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
    IndexId rest = indices.offset(at, shape, first_from, from);
    for (int axis = to - 1; axis > first_to; --axis) {
      position[axis] = indices.modulo(rest, input[axis]);
      rest = indices.divide(rest, input[axis]);
    }
    position[first_to] = rest;
  }
  return position;
}

Position extended(IndexTable& indices, const Term& view, const Shape& input, Position at) {
  const int axis = std::countr_zero(view.operation.axes);
  const IndexId shifted =
      indices.sum({{at[axis], 1}, {start_of(indices, view, axis, input[axis]), 1}});
  at[axis] = indices.bound(shifted, view.operation.as<ViewOp>(), input[axis]);
  return at;
}

Position position_in_value(IndexTable& indices, const Term& update, const Shape& value,
                           Position at) {
  const Operation& operation = update.operation;
  for (int axis = 0; axis < operation.rank(); ++axis) {
    if (!has_axis(operation.axes, axis)) continue;
    const std::int64_t step = operation.steps[axis];
    const IndexId past_start =
        indices.sum({{at[axis], 1}, {start_of(indices, update, axis, operation.shape[axis]), -1}});
    at[axis] = indices.divide(
        indices.bound(past_start, ViewOp::clamp, (value[axis] - 1) * step + 1), step);
  }
  return at;
}

}  // namespace

InputPositions input_positions(IndexTable& indices, const Program& program, TermId id,
                               const Position& at) {
  const Term& term = program[id];
  const Operation& operation = term.operation;
  const auto input = [&](int i) -> const Shape& { return program.shape(term.inputs[i]); };
  if (operation.is(ViewOp::strided)) return {strided(indices, term, input(0), at)};
  if (operation.is(ViewOp::reshape)) return {reshaped(indices, operation.shape, input(0), at)};
  if (operation.kind == Kind::view) return {extended(indices, term, input(0), at)};
  if (operation.kind == Kind::update) return {at, position_in_value(indices, term, input(1), at)};

  InputPositions positions{};
  for (int i = 0; i < operation.arity; ++i)
    positions[i] = broadcast(at, operation.rank(), input(i));
  if (operation.kind == Kind::gather) {
    const int axis = std::countr_zero(operation.axes);
    positions[0][axis] = indices.loaded(term.inputs[1], positions[1], input(0)[axis]);
  }
  return positions;
}

Position position_in_base(IndexTable& indices, const Term& update, const Position& at) {
  const Operation& operation = update.operation;
  Position position{};
  for (int axis = 0; axis < operation.rank(); ++axis) {
    position[axis] = indices.sum({{at[axis], operation.steps[axis]},
                                  {start_of(indices, update, axis, operation.shape[axis]), 1}});
  }
  return position;
}

}  // namespace lazuli::graph
