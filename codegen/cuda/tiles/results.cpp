#include "codegen/cuda/tiles/results.hpp"

#include <bit>

namespace lazuli::codegen::cuda {
namespace {

void put(Block& out, const States& arrays, const Expr& offset, const Exprs& state) {
  for (std::size_t i = 0; i < state.size(); ++i)
    out.run(Expr("lz_store").of(1)(arrays.fields[i] + offset, address_of(state[i])));
}

}  // namespace

TiledResults::TiledResults(Box& box)
    : box_(box),
      kernel_(box.kernel),
      schedule_(box.schedule),
      is_nested_(schedule_.across != 0),
      phases_(kernel_.reductions_along(is_nested_ ? Axis::Role::outer : Axis::Role::row)) {
  declare_arrays();
  if (!is_nested_) return;
  for_each_slot(box.builder.out(), [&](Block& body, const Expr&, const Place&, const Expr& offset) {
    for (const ValueId id : phases_) accumulator(id).clear(body, shared_[id].at(offset));
  });
}

/// States that are written only at the end take the place of the tiles.
void TiledResults::declare_arrays() {
  std::size_t used = 0;
  for (const ValueId id : phases_) {
    for (const DType type : accumulator(id).types()) {
      const std::size_t bytes =
          graph::round_up(itemsize(type) * schedule_.slice_stride() * schedule_.slices());
      const Expr memory = is_nested_ ? box_.builder.reserve_shared(bytes)
                                     : box_.builder.borrow_shared(used + bytes) + used;
      used += bytes;
      shared_[id].fields.push_back(box_.shared_array(type, "results", memory));
    }
  }
}

void TiledResults::for_each_slot(
    Block& out, const std::function<void(Block&, const Expr&, const Place&, const Expr&)>& visit) {
  const Box::Tile& tile = schedule_.results;
  const Expr first = box_.let_int(
      out, "first", box_.slice * schedule_.slice_stride() + offset_in(tile, box_.first_result()));
  box_.for_each_result(out, schedule_.kept(),
                       [&](Block& body, const Expr& number, const Place& distance) {
                         visit(body, number, distance, first + offset_in(tile, distance));
                       });
}

void TiledResults::take(Block& out, const StatesByPhase& states) {
  if (!is_nested_) out.run(Expr("__syncthreads")());
  for_each_slot(out,
                [&](Block& body, const Expr& number, const Place& distance, const Expr& offset) {
                  if (is_nested_) return reduce_across(body, states, number, distance, offset);
                  for (const ValueId id : phases_)
                    put(body, shared_[id], offset, states.at(id).at(number));
                });
}

/// Reduces the thread's results that share their kept coordinates, and adds that to its own slot.
void TiledResults::reduce_across(Block& out, const StatesByPhase& inner, const Expr& kept_number,
                                 const Place& kept_distance, const Expr& offset) {
  std::map<ValueId, Exprs> own;
  for (const ValueId id : phases_) {
    const AccumulatorPrinter plain = box_.accumulator(id);
    for (const DType type : plain.types())
      own[id].push_back(out.variable(type_of(type), box_.printer.new_name("own")));
    plain.clear(out, own[id]);
  }
  box_.for_each_result(out, schedule_.across, [&](Block& body, const Expr& number, Place distance) {
    distance.insert(kept_distance.begin(), kept_distance.end());
    Point point = box_.point(body, {});
    Expr exists = true;
    for (const auto& [axis, first] : box_.first_result()) {
      const Expr local = first + along(distance, axis);
      point.coordinates[axis] = box_.clamped(axis, local);
      if ((schedule_.across & set_of(axis)) != 0 && box_.overhangs(axis))
        exists = exists && box_.origin[axis] + local < box_.printer.end(axis);
    }
    // The axes that are reduced across are the last.
    const Expr among_all = kept_number * schedule_.each_of(schedule_.across) + number;
    for (const auto& [id, states] : inner) point.know_state(id, states.at(among_all));
    for (const ValueId id : phases_) {
      Exprs element;
      for (const ValueId field : kernel_[id].operands) element.push_back(point.value(field));
      box_.accumulator(id).append(body.when(exists), own[id], element);
    }
  });
  for (const ValueId id : phases_) {
    const Exprs total = fetch(out, id, offset);
    accumulator(id).append(out, total, own[id]);
    put(out, shared_[id], offset, total);
  }
}

Exprs TiledResults::fetch(Block& out, ValueId id, const Expr& offset) {
  Exprs state;
  for (const DType type : accumulator(id).types()) {
    const Expr memory = shared_[id].fields[state.size()] + offset;
    state.push_back(out.variable(type_of(type), box_.printer.new_name("result")));
    out.assign(state.back(), Expr("lz_fetch")(memory));
  }
  return state;
}

void TiledResults::store_cell(Block& out, const Cell& cell) {
  Place place;
  Expr exists = cell.exists;
  for (std::size_t i = 0; i < cell.local.size(); ++i) {
    const AxisId axis = schedule_.results.sides[i].axis;
    place[axis] = box_.origin[axis] + cell.local[i];
    if (box_.overhangs(axis)) exists = exists && place[axis] < box_.printer.end(axis);
  }
  if (is_nested_) place[std::countr_zero(kernel_.axes_with(Axis::Role::part))] = box_.part;
  Point point = box_.point(out.when(exists), place);
  for (const ValueId id : phases_) {
    const Exprs state = fetch(point.out, id, cell.offset);
    if (const int slices = schedule_.slices(); slices > 1) {
      const Loop others = point.out.loop(int_type(), "s", 1, slices, 1, "LZ_UNROLLED_BY_16");
      accumulator(id).merge(others.body, state,
                            shared_[id].at(others.index * schedule_.slice_stride() + cell.offset));
    }
    point.know_state(id, accumulator(id).result(point.out, state));
  }
  point.run_stores();
}

void TiledResults::store() {
  Block& out = box_.builder.out();
  out.run(Expr("__syncthreads")());
  ValueIds roots;
  for (const Store& store : kernel_.stores) roots.push_back(store.value);
  const auto work =
      std::ssize(kernel_.needs(roots, [this](ValueId id) { return kernel_[id].is<Field>(); }));
  const bool is_unrolled =
      !is_nested_ && work * schedule_.results_per_thread() <= tuning::most_unrolled / 4;
  box_.for_each_cell(out, schedule_.results, is_unrolled,
                     [this](Block& body, const Cell& cell) { store_cell(body, cell); });
}

}  // namespace lazuli::codegen::cuda
