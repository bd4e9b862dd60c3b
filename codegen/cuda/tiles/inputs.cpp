#include "codegen/cuda/tiles/inputs.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "codegen/cuda/phases/fused_sums.hpp"

namespace lazuli::codegen::cuda {

TiledInputs::TiledInputs(Box& box)
    : box_(box), kernel_(box.kernel), schedule_(box.schedule), printer_(box.printer) {
  Block& out = box.builder.out();
  for (std::size_t i = 0; i < schedule_.tiles.size(); ++i) {
    const Box::Tile& tile = schedule_.tiles[i];
    const DType type = kernel_[schedule_.reused[i]].type;
    const Expr memory = box.builder.reserve_shared(tile.padded_cells * itemsize(type));
    tiles_.push_back(box.shared_array(type, "tile", memory));
    loaded_.push_back(out.array(type_of(type), printer_.new_name("loaded"),
                                tile.cells_per_thread(schedule_.threads())));
  }
  load(out, Changes::never);
  store(out, Changes::never);
}

std::vector<std::size_t> TiledInputs::tiles_that(Changes changes) const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < tiles_.size(); ++i) {
    const Value& value = kernel_[schedule_.reused[i]];
    const Changes own = (value.axes & schedule_.partly_held()) != 0 ? Changes::by_chunk
                        : (value.axes & schedule_.across) != 0      ? Changes::by_box
                                                                    : Changes::never;
    if (own == changes) found.push_back(i);
  }
  return found;
}

/// The cells of a side that come before the one at the origin. Only a flipped window has any.
int TiledInputs::lead(const TileSide& side) const {
  return side.dilation < 0 ? -side.dilation * (box_.share(side.window).length() - 1) : 0;
}

/// The point in the kernel that a cell of a tile stands for.
Place TiledInputs::place_of_cell(const Box::Tile& tile, const Exprs& local) {
  Place place;
  for (std::size_t i = 0; i < local.size(); ++i) {
    const auto [axis, window, step, dilation] = tile.sides[i];
    if (window == none) {
      place[axis] = box_.clamped(axis, local[i], i + 1 == local.size() ? tile.width : 1);
      continue;
    }
    Expr sum = box_.origin.at(axis) * step + box_.origin.at(window) * dilation + local[i] -
               lead(tile.sides[i]);
    const std::int64_t reach = dilation * (kernel_.extent(window) - 1);
    if (box_.overhangs(axis) || box_.overhangs(window)) {
      const std::int64_t last =
          step * (kernel_.extent(axis) - 1) + std::max<std::int64_t>(reach, 0);
      sum = least(sum, printer_.extent(printer_.new_name("last"), last));
      if (reach < 0) sum = -least(-sum, printer_.extent(printer_.new_name("reach"), -reach));
    }
    // The value depends only on that sum, so an axis with a factor of 1 can carry it all.
    const bool window_carries = std::abs(dilation) == 1;
    place[axis] = window_carries ? 0 : sum;
    place[window] = window_carries ? sum * dilation : 0;
  }
  return place;
}

/// All the loads come before the first store, so that they are in flight together.
void TiledInputs::load(Block& out, Changes changes) {
  for (const std::size_t i : tiles_that(changes)) {
    const Value& value = kernel_[schedule_.reused[i]];
    const Box::Tile& tile = schedule_.tiles[i];
    box_.for_each_cell(out, tile, true, [&](Block& body, const Cell& cell) {
      Point point = box_.point(body, place_of_cell(tile, cell.local));
      if (tile.width == 1)
        return body.assign(loaded_[i][cell.turn], point.value(schedule_.reused[i]));
      const Expr memory = printer_.pointer(value.pointer()) + point.value(value.operands[0]);
      body.run(Expr("lz_load").of(tile.width)(loaded_[i] + cell.turn * tile.width, memory));
    });
  }
}

void TiledInputs::store(Block& out, Changes changes) {
  const std::vector<std::size_t> tiles = tiles_that(changes);
  if (tiles.empty()) return;
  if (changes != Changes::never) out.run(Expr("__syncthreads")());
  for (const std::size_t i : tiles) {
    const int width = schedule_.tiles[i].width;
    box_.for_each_cell(out, schedule_.tiles[i], true, [&](Block& body, const Cell& cell) {
      body.when(cell.exists)
          .run(Expr("lz_store").of(width)(tiles_[i] + cell.offset, loaded_[i] + cell.turn * width));
    });
  }
  out.run(Expr("__syncthreads")());
}

States TiledInputs::declare_states(Block& out, const AccumulatorPrinter& fields) {
  States states;
  for (const DType type : fields.types()) {
    states.fields.push_back(
        out.array(type_of(type), printer_.new_name("state"), schedule_.results_per_thread()));
  }
  const Loop each = out.unrolled("e", schedule_.results_per_thread());
  fields.clear(each.body, states.at(each.index));
  return states;
}

/// Takes one element into a reduction. A sum of products may use fused multiply-adds.
void TiledInputs::take_element(Point& point, ValueId phase, const Exprs& state) {
  const ValueIds& operands = kernel_[phase].operands;
  const Value& element = kernel_[operands[0]];
  const bool is_product =
      element.is<Map>() && graph::is_inexact(element.type) && !point.known.contains(operands[0]) &&
      (element.as<Map>().op == graph::Op::multiply || element.as<Map>().op == graph::Op::square);
  if (kernel_[phase].combiner() == Combiner::sum && is_product) {
    const Expr first = point.value(element.operands.front());
    return point.out.assign(
        state[0], Expr("lz_multiply_add")(first, point.value(element.operands.back()), state[0]));
  }
  Exprs values;
  if (info(kernel_[phase].combiner()).fuses_products) {
    const FusedSums sums(kernel_, phase);
    for (const ValueId input : sums.inputs()) values.push_back(point.value(input));
    return sums.add(point.out, state, values);
  }
  for (const ValueId operand : operands) values.push_back(point.value(operand));
  box_.accumulator(phase).append(point.out, state, values);
}

void TiledInputs::take_elements(Block& out, const ValueIds& phases, const Cursor& cursor) {
  const AxisSet outer = kernel_.axes_with(Axis::Role::outer);
  box_.for_each_result(out, outer, [&](Block& body, const Expr& number, Place unrolled) {
    unrolled.insert(cursor.unrolled.begin(), cursor.unrolled.end());
    Point point = box_.point(body, {});
    for (const auto& [axis, origin] : box_.origin) {
      const Expr local = along(cursor.base, axis) + along(unrolled, axis);
      point.coordinates[axis] =
          (outer & set_of(axis)) != 0 ? box_.clamped(axis, local) : origin + local;
    }
    for (std::size_t i = 0; i < tiles_.size(); ++i) {
      const ValueId id = schedule_.reused[i];
      const Expr cell = cursor.pointers[i][offset_in(schedule_.tiles[i], unrolled)];
      point.known[id] =
          body.let(printer_.type(id), printer_.name(id),
                   is_complex(kernel_[id].type) ? Expr("lz_fetch")(address_of(cell)) : cell);
    }
    for (const auto& [phase, states] : states_) point.know_state(phase, states.at(number));
    for (const ValueId phase : phases) take_element(point, phase, states_.at(phase).at(number));
  });
}

TiledInputs::Cursor TiledInputs::moved(Block& out, Cursor cursor, const Place& by) {
  for (const auto& [axis, distance] : by) cursor.base[axis] = along(cursor.base, axis) + distance;
  for (std::size_t i = 0; i < tiles_.size(); ++i) {
    const Expr offset = offset_in(schedule_.tiles[i], by);
    if (offset.is(0)) continue;
    cursor.pointers[i] = out.let(pointer_to(printer_.type(schedule_.reused[i]), true),
                                 printer_.new_name("cursor"), cursor.pointers[i] + offset);
  }
  return cursor;
}

/// The loops along the row's axes from `level` on, over what the tiles hold.
void TiledInputs::walk_row(Block& out, const ValueIds& phases, std::size_t level,
                           const Cursor& cursor) {
  if (level == schedule_.row.size()) return take_elements(out, phases, cursor);
  const AxisId axis = schedule_.row[level];
  const TiledSchedule::Share& own = box_.share(axis);
  const auto unroll = [&](Block& block, const Expr& first, int count) {
    Cursor inner = moved(block, cursor, {{axis, first}});
    const Loop loop = block.unrolled(kernel_.axes[axis].name, count);
    inner.unrolled[axis] = loop.index;
    walk_row(loop.body, phases, level + 1, inner);
  };
  const auto roll = [&](const Expr& begin, const Expr& end, int step) {
    const Loop loop =
        out.loop(int_type(), printer_.new_name("pass"), begin, end, step, "LZ_ROLLED");
    unroll(loop.body, loop.index, step);
  };
  if (box_.overhangs(axis)) {
    const Expr left = printer_.end(axis) - box_.origin[axis] - along(cursor.base, axis);
    const Expr count = box_.let_int(out, "count", cast(int_type(), least(left, own.each)));
    // The row's end goes in ever shorter passes, since single taps would share no reads.
    Expr done = 0;
    for (int pass = own.unrolled;; pass = std::max(pass / 4, 1)) {
      const Expr whole = box_.let_int(out, "whole", select(count < 0, 0, count & -pass));
      roll(std::exchange(done, whole), whole, pass);
      if (pass == 1) break;
    }
    return;
  }
  const int whole = own.each / own.unrolled * own.unrolled;
  whole == own.unrolled ? unroll(out, 0, whole) : roll(0, whole, own.unrolled);
  if (whole < own.each) unroll(out, whole, own.each - whole);
}

void TiledInputs::walk_tiles(Block& out, const ValueIds& phases) {
  Cursor origin{{}, {}, tiles_};
  for (std::size_t i = 0; i < tiles_.size(); ++i) {
    const Box::Tile& tile = schedule_.tiles[i];
    for (std::size_t side = 0; side < tile.sides.size(); ++side)
      origin.pointers[i] = origin.pointers[i] + lead(tile.sides[side]) * tile.strides[side];
  }
  Place start = box_.first_result();
  if (const AxisId axis = schedule_.chunked; axis != none && box_.share(axis).threads > 1)
    start[axis] = box_.slice * box_.share(axis).each;
  walk_row(out, phases, 0, moved(out, origin, start));
}

Block& TiledInputs::open_stepped_loops(Block& out) {
  Block* body = &out;
  for (const AxisId axis : schedule_.row) {
    if (axis == schedule_.chunked) break;
    const Loop loop = body->loop(printer_.index_type(), printer_.new_name("line"), 0,
                                 printer_.end(axis), 1, "LZ_ROLLED");
    box_.origin[axis] = loop.index;
    body = &loop.body;
  }
  return *body;
}

/// In a long row, each chunk is reduced in plain arithmetic, and then joins a total that loses
/// less.
void TiledInputs::reduce_by_chunks(Block& out) {
  const AxisId axis = schedule_.chunked;
  const int length = box_.share(axis).length();
  const bool has_totals = schedule_.has_totals(kernel_);
  const ValueIds& phases = schedule_.loops[0];
  for (const ValueId id : phases)
    states_[id] = declare_states(out, box_.accumulator(id, has_totals));
  const StatesByPhase totals = states_;
  const bool prefetch = schedule_.prefetches;
  Block& line = open_stepped_loops(out);
  box_.origin[axis] = 0;
  if (prefetch) load(line, Changes::by_chunk);

  const Expr end = printer_.end(axis);
  const Loop chunks = line.loop(printer_.index_type(), "chunk", 0, end, length, "LZ_ROLLED");
  box_.origin[axis] = chunks.index;
  if (!prefetch) load(chunks.body, Changes::by_chunk);
  store(chunks.body, Changes::by_chunk);
  box_.origin[axis] = chunks.index + length;
  if (prefetch) load(chunks.body.when(box_.origin[axis] < end), Changes::by_chunk);
  box_.origin[axis] = chunks.index;
  if (!has_totals) return walk_tiles(chunks.body, phases);

  for (const ValueId id : phases) states_[id] = declare_states(chunks.body, box_.accumulator(id));
  walk_tiles(chunks.body, phases);
  for (const ValueId id : phases) {
    const AccumulatorPrinter total = box_.accumulator(id, true);
    const Loop each = chunks.body.unrolled("e", schedule_.results_per_thread());
    total.append(each.body, totals.at(id).at(each.index), states_[id].at(each.index));
    states_[id] = declare_states(out, box_.accumulator(id));
    const Loop last = out.unrolled("e", schedule_.results_per_thread());
    assign_each(last.body, states_[id].at(last.index),
                total.result(last.body, totals.at(id).at(last.index)));
  }
}

const StatesByPhase& TiledInputs::reduce(Block& out) {
  load(out, Changes::by_box);
  store(out, Changes::by_box);
  if (schedule_.chunked != none) {
    reduce_by_chunks(out);
    return states_;
  }
  for (const ValueIds& phases : schedule_.loops) {
    for (const ValueId id : phases) states_[id] = declare_states(out, box_.accumulator(id));
    walk_tiles(out, phases);
  }
  return states_;
}

}  // namespace lazuli::codegen::cuda
