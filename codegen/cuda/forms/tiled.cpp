#include "codegen/cuda/forms/tiled.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "codegen/cuda/builder.hpp"
#include "codegen/print/accumulator.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

using Share = TiledSchedule::Share;
using Tile = TiledSchedule::Tile;
/// An expression for each axis.
using Place = std::map<AxisId, Expr>;

/// An axis that a place leaves out is at 0.
Expr along(const Place& place, AxisId axis) { return place.contains(axis) ? place.at(axis) : 0; }

/// Where a thread is in the block's tiles. The part that unrolling makes constant is kept apart, so
/// that each read is a pointer plus a constant. The compiler is then three times as quick to merge
/// equal reads, and to join neighbours into vectors.
struct Cursor {
  Place base, unrolled;
  Exprs pointers;  ///< to `base` in each tile
};

/// The values of a kernel at one point, in one block of code.
struct Point {
  Block& out;
  Place coordinates;
  std::map<ValueId, Expr> known{};
};

/// An array of states: an array for each field.
struct States {
  Exprs fields;

  Exprs at(const Expr& index) const {
    Exprs state;
    for (const Expr& array : fields) state.push_back(array[index]);
    return state;
  }
};

class TiledEmitter {
 public:
  TiledEmitter(const Kernel& kernel, const TiledSchedule& schedule)
      : kernel_(kernel),
        schedule_(schedule),
        builder_(kernel),
        printer_(builder_.printer),
        reductions_(kernel.live<Reduce>()) {}

  GeneratedKernel run() {
    place_block();
    for (std::size_t i = 0; i < schedule_.tiles.size(); ++i) {
      const DType type = kernel_[schedule_.reused[i]].type;
      const Expr memory = builder_.reserve_shared(schedule_.tiles[i].padded_cells * itemsize(type));
      tiles_.push_back(shared_array(type, "tile", memory));
    }
    fill_tiles(builder_.out(), false);
    if (schedule_.chunked != none) {
      reduce_by_chunks();
    } else {
      for (const ValueIds& phases : schedule_.loops) reduce_tiles(builder_.out(), phases);
    }
    store_results();
    const std::int64_t results = kernel_.extent_of(kernel_.axes_with(Axis::Role::outer));
    return builder_.finish({results, schedule_.blocks(kernel_)}, schedule_.threads());
  }

 private:
  const Share& share(AxisId axis) const { return schedule_.shares[axis]; }
  bool overhangs(AxisId axis) const { return kernel_.extent(axis) % share(axis).length() != 0; }
  AccumulatorPrinter accumulator(ValueId id, bool is_long_running = false) {
    return {kernel_, printer_, kernel_[id].combiner(), kernel_[id].operands, is_long_running};
  }
  Expr let_int(Block& out, std::string_view stem, const Expr& value) {
    return value.is(0) ? value : out.let(int_type(), printer_.new_name(stem), value);
  }
  Expr shared_array(DType type, std::string_view stem, const Expr& memory) {
    const Expr pointer = pointer_to(type_of(type));
    return builder_.out().let(pointer, printer_.new_name(stem), cast(pointer, memory));
  }

  void place_block() {
    Block& out = builder_.out();
    Expr block("blockIdx.x");
    Expr thread = KernelBuilder::thread_index();
    for (auto axis = schedule_.outer.rbegin(); axis != schedule_.outer.rend(); ++axis) {
      const std::string& name = kernel_.axes[*axis].name;
      const Share& own = share(*axis);
      thread_[*axis] = own.threads == 1 ? 0 : let_int(out, "thread", thread % own.threads);
      thread = thread / own.threads;
      origin_[*axis] = 0;
      if (own.length() >= kernel_.extent(*axis)) continue;
      Expr box = block;
      if (*axis != schedule_.outer.front()) {
        const Expr count =
            printer_.extent(name + "_boxes", ceil_div(kernel_.extent(*axis), own.length()));
        box = block % cast(Expr("unsigned"), count);
        block = block / cast(Expr("unsigned"), count);
      }
      origin_[*axis] = out.let(printer_.index_type(), name + "_origin",
                               cast(printer_.index_type(), box) * own.length());
    }
    slice_ = schedule_.slices() == 1 ? 0 : let_int(out, "slice", thread);
    for (const AxisId axis : schedule_.row) origin_[axis] = 0;
  }

  Expr value_at(Point& point, ValueId id) {
    const Value& value = kernel_[id];
    if (value.is<Coordinate>()) return point.coordinates.at(value.as<Coordinate>().axis);
    if (value.is<Scalar, Literal>()) return printer_.expression(id, {});
    if (point.known.contains(id)) return point.known[id];
    Exprs operands;
    for (const ValueId operand : value.operands) operands.push_back(value_at(point, operand));
    return point.known[id] = point.out.let(printer_.type(id), printer_.new_name(name_of(value)),
                                           printer_.expression(id, operands));
  }

  /// A coordinate in the kernel from one in the block. Past the end, it repeats the last.
  Expr clamped(AxisId axis, const Expr& local) {
    const Expr coordinate = origin_.at(axis) + local;
    return overhangs(axis) ? least(coordinate, printer_.end(axis) - 1) : coordinate;
  }

  /// Has the block's threads take the cells of a tile in turn. `visit` gets the turn, whether there
  /// is such a cell, its coordinates on each side and its offset.
  using CellVisitor = std::function<void(Block&, const Expr& turn, const Expr& exists, const Exprs&,
                                         const Expr& offset)>;
  void for_each_cell(Block& out, const Tile& tile, bool is_unrolled, const CellVisitor& visit) {
    const int threads = schedule_.threads();
    const std::int64_t turns = ceil_div(tile.cells, threads);
    const Loop loop = is_unrolled ? out.unrolled("u", turns)
                                  : out.loop(int_type(), "u", 0, turns, 1, "LZ_ROLLED");
    const Expr unsigned_type("unsigned");
    Expr rest =
        loop.body.let(unsigned_type, "cell", KernelBuilder::thread_index() + loop.index * threads);
    // The first test is a constant once the loop is unrolled.
    const Expr exists =
        tile.cells % threads == 0 ? Expr(true) : loop.index < turns - 1 || rest < tile.cells;
    if (!exists.is(true)) rest = loop.body.let(unsigned_type, "real_cell", select(exists, rest, 0));
    const Expr cell = rest;
    Exprs coordinates(tile.sides.size());
    Expr offset = 0;
    for (std::size_t i = tile.sides.size(); i-- > 0;) {
      coordinates[i] = tile.lengths[i] == 1
                           ? 0
                           : let_int(loop.body, "side", i == 0 ? rest : rest % tile.lengths[i]);
      rest = rest / tile.lengths[i];
      offset = offset + coordinates[i] * tile.strides[i];
    }
    visit(loop.body, loop.index, exists, coordinates,
          tile.cells == tile.padded_cells ? cell : offset);
  }

  /// The point in the kernel that a cell of a tile stands for.
  Place place_of_cell(const Tile& tile, const Exprs& local) {
    Place place;
    for (std::size_t i = 0; i < local.size(); ++i) {
      const auto [axis, window, step] = tile.sides[i];
      if (window == none) {
        place[axis] = clamped(axis, local[i]);
        continue;
      }
      // The value depends only on the sum of the two, so one of them can carry it all.
      place[axis] = 0;
      place[window] = origin_.at(axis) * step + origin_.at(window) + local[i];
      if (!overhangs(axis) && !overhangs(window)) continue;
      const std::int64_t last = step * (kernel_.extent(axis) - 1) + kernel_.extent(window) - 1;
      place[window] = least(place[window], printer_.extent(printer_.new_name("last"), last));
    }
    return place;
  }

  /// Fills the tiles that change from chunk to chunk, or the others. All the loads come before the
  /// first store, so that they are in flight together.
  void fill_tiles(Block& out, bool of_chunk) {
    Block stores;
    for (std::size_t i = 0; i < tiles_.size(); ++i) {
      const ValueId id = schedule_.reused[i];
      const Tile& tile = schedule_.tiles[i];
      if (kernel_[id].varies(schedule_.chunked) != of_chunk) continue;
      const Expr loaded = out.array(printer_.type(id), printer_.new_name("loaded"),
                                    ceil_div(tile.cells, schedule_.threads()));
      for_each_cell(
          out, tile, true,
          [&](Block& body, const Expr& turn, const Expr&, const Exprs& local, const Expr&) {
            Point point{body, place_of_cell(tile, local)};
            body.assign(loaded[turn], value_at(point, id));
          });
      for_each_cell(
          stores, tile, true,
          [&](Block& body, const Expr& turn, const Expr& exists, const Exprs&, const Expr& offset) {
            body.when(exists).run(Expr("lz_store").of(1)(tiles_[i] + offset, loaded + turn));
          });
    }
    if (stores.empty()) return;
    if (of_chunk) out.run(Expr("__syncthreads")());
    out.splice(stores);
    out.run(Expr("__syncthreads")());
  }

  /// Where the thread's first result lies in the block's box.
  Place first_result() {
    Place first;
    for (const AxisId axis : schedule_.outer)
      first[axis] = thread_[axis] * (share(axis).is_consecutive ? share(axis).each : 1);
    return first;
  }

  /// Calls `visit` in unrolled loops over the thread's results, with a result's number and its
  /// distance from the first.
  void for_each_result(Block& out,
                       const std::function<void(Block&, const Expr&, const Place&)>& visit) {
    Block* body = &out.scope();
    Expr number = 0;
    Place distance;
    for (const AxisId axis : schedule_.outer) {
      const Share& own = share(axis);
      if (own.each == 1) continue;
      const Loop loop = body->unrolled(kernel_.axes[axis].name, own.each);
      body = &loop.body;
      number = number * own.each + loop.index;
      distance[axis] = loop.index * (own.is_consecutive ? 1 : own.threads);
    }
    visit(*body, number, distance);
  }

  States declare_states(Block& out, const AccumulatorPrinter& fields) {
    States states;
    for (const DType type : fields.types())
      states.fields.push_back(
          out.array(type_of(type), printer_.new_name("state"), schedule_.results_per_thread()));
    const Loop each = out.unrolled("e", schedule_.results_per_thread());
    fields.clear(each.body, states.at(each.index));
    return states;
  }

  static Expr offset_in(const Tile& tile, const Place& local) {
    Expr offset = 0;
    for (std::size_t i = 0; i < tile.sides.size(); ++i) {
      const auto [axis, window, step] = tile.sides[i];
      offset = offset + (along(local, axis) * step + along(local, window)) * tile.strides[i];
    }
    return offset;
  }

  void know_fields(Point& point, ValueId phase, const Exprs& state) {
    for (const ValueId id : kernel_.live<Field>()) {
      if (kernel_[id].operands[0] == phase)
        point.known[id] = state[kernel_[id].as<Field>().position];
    }
  }

  /// Takes one element into a reduction. A sum of products may use fused multiply-adds.
  void take_element(Point& point, ValueId phase, const Exprs& state) {
    const ValueIds& operands = kernel_[phase].operands;
    const Value& element = kernel_[operands[0]];
    const bool is_product =
        element.is<Map>() && graph::is_inexact(element.type) &&
        !point.known.contains(operands[0]) &&
        (element.as<Map>().op == graph::Op::multiply || element.as<Map>().op == graph::Op::square);
    if (kernel_[phase].combiner() == Combiner::sum && is_product) {
      const Expr first = value_at(point, element.operands.front());
      return point.out.assign(
          state[0],
          Expr("lz_multiply_add")(first, value_at(point, element.operands.back()), state[0]));
    }
    Exprs values;
    for (const ValueId operand : operands) values.push_back(value_at(point, operand));
    accumulator(phase).append(point.out, state, values);
  }

  void take_elements(Block& out, const ValueIds& phases, const Cursor& cursor) {
    for_each_result(out, [&](Block& body, const Expr& number, Place unrolled) {
      unrolled.insert(cursor.unrolled.begin(), cursor.unrolled.end());
      Point point{body, {}};
      for (const auto& [axis, origin] : origin_) {
        const Expr local = along(cursor.base, axis) + along(unrolled, axis);
        point.coordinates[axis] = thread_.contains(axis) ? clamped(axis, local) : origin + local;
      }
      for (std::size_t i = 0; i < tiles_.size(); ++i) {
        const ValueId id = schedule_.reused[i];
        const Expr cell = cursor.pointers[i][offset_in(schedule_.tiles[i], unrolled)];
        point.known[id] =
            body.let(printer_.type(id), printer_.name(id),
                     is_complex(kernel_[id].type) ? Expr("lz_fetch")(address_of(cell)) : cell);
      }
      for (const auto& [phase, states] : states_) know_fields(point, phase, states.at(number));
      for (const ValueId phase : phases) take_element(point, phase, states_.at(phase).at(number));
    });
  }

  Cursor moved(Block& out, Cursor cursor, const Place& by) {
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
  void walk_row(Block& out, const ValueIds& phases, std::size_t level, const Cursor& cursor) {
    if (level == schedule_.row.size()) return take_elements(out, phases, cursor);
    const AxisId axis = schedule_.row[level];
    const Share& own = share(axis);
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
    if (overhangs(axis)) {
      const Expr left = printer_.end(axis) - origin_[axis] - along(cursor.base, axis);
      const Expr count = let_int(out, "count", cast(int_type(), least(left, own.each)));
      const Expr whole = let_int(out, "whole", select(count < 0, 0, count & -own.unrolled));
      roll(0, whole, own.unrolled);
      if (own.unrolled > 1) roll(whole, count, 1);
      return;
    }
    const int whole = own.each / own.unrolled * own.unrolled;
    whole == own.unrolled ? unroll(out, 0, whole) : roll(0, whole, own.unrolled);
    if (whole < own.each) unroll(out, whole, own.each - whole);
  }

  void reduce_tiles(Block& out, const ValueIds& phases) {
    for (const ValueId id : phases) states_[id] = declare_states(out, accumulator(id));
    Place start = first_result();
    if (schedule_.chunked != none)
      start[schedule_.chunked] = slice_ * share(schedule_.chunked).each;
    walk_row(out, phases, 0, moved(out, {{}, {}, tiles_}, start));
  }

  /// Each chunk is reduced in plain arithmetic, and then joins a total that loses less.
  void reduce_by_chunks() {
    Block& out = builder_.out();
    const AxisId axis = schedule_.chunked;
    std::map<ValueId, States> totals;
    for (const ValueId id : reductions_) totals[id] = declare_states(out, accumulator(id, true));
    const Loop chunks = out.loop(printer_.index_type(), "chunk", 0, printer_.end(axis),
                                 share(axis).length(), "LZ_ROLLED");
    origin_[axis] = chunks.index;
    fill_tiles(chunks.body, true);
    reduce_tiles(chunks.body, reductions_);
    for (const ValueId id : reductions_) {
      const AccumulatorPrinter total = accumulator(id, true);
      const Loop each = chunks.body.unrolled("e", schedule_.results_per_thread());
      total.append(each.body, totals[id].at(each.index), states_[id].at(each.index));
      states_[id] = declare_states(out, accumulator(id));
      const Loop last = out.unrolled("e", schedule_.results_per_thread());
      assign_each(last.body, states_[id].at(last.index),
                  total.result(last.body, totals[id].at(last.index)));
    }
  }

  /// Moves the states from registers to shared memory, over the tiles, a slice after another.
  std::map<ValueId, States> share_states() {
    Block& out = builder_.out();
    const Tile& results = schedule_.results;
    std::map<ValueId, States> shared;
    std::size_t bytes = 0;
    for (const ValueId id : reductions_) {
      for (const DType type : accumulator(id).types()) {
        const std::size_t offset = bytes;
        bytes += graph::round_up(itemsize(type) * results.padded_cells * schedule_.slices());
        shared[id].fields.push_back(
            shared_array(type, "results", builder_.borrow_shared(bytes) + offset));
      }
    }
    out.run(Expr("__syncthreads")());
    const Expr first =
        let_int(out, "first", slice_ * results.padded_cells + offset_in(results, first_result()));
    for_each_result(out, [&](Block& body, const Expr& number, const Place& distance) {
      const Expr offset = first + offset_in(results, distance);
      for (const ValueId id : reductions_) {
        for (std::size_t i = 0; i < shared[id].fields.size(); ++i)
          body.run(Expr("lz_store")
                       .of(1)(shared[id].fields[i] + offset, states_[id].fields[i] + number));
      }
    });
    out.run(Expr("__syncthreads")());
    return shared;
  }

  void store_cell(Point& point, const std::map<ValueId, States>& shared, const Expr& offset) {
    for (const auto& [id, states] : shared) {
      Exprs state;
      for (const DType type : accumulator(id).types()) {
        state.push_back(point.out.variable(type_of(type), printer_.new_name("result")));
        point.out.assign(state.back(), Expr("lz_fetch")(states.fields[state.size() - 1] + offset));
      }
      if (schedule_.slices() > 1) {
        const Loop slices = point.out.unrolled("s", schedule_.slices() - 1);
        accumulator(id).merge(
            slices.body, state,
            states.at((slices.index + 1) * schedule_.results.padded_cells + offset));
      }
      know_fields(point, id, state);
    }
    // All the values come first, since a store may overwrite what another is computed from.
    Block stores;
    for (const Store& store : kernel_.stores) {
      const Expr value = point.out.let(printer_.type(store.value), printer_.new_name("stored"),
                                       value_at(point, store.value));
      stores.run(Expr("lz_store")
                     .of(1)(printer_.pointer(store.pointer) + value_at(point, store.address),
                            address_of(value)));
    }
    point.out.splice(stores);
  }

  void store_results() {
    const std::map<ValueId, States> shared = share_states();
    ValueIds roots;
    for (const Store& store : kernel_.stores) roots.push_back(store.value);
    const auto work =
        std::ssize(kernel_.needs(roots, [this](ValueId id) { return kernel_[id].is<Field>(); }));
    const bool is_unrolled = work * schedule_.results_per_thread() <= tuning::most_unrolled / 4;
    const auto visit = [&](Block& body, const Expr&, Expr exists, const Exprs& local,
                           const Expr& offset) {
      Place place;
      for (std::size_t i = 0; i < local.size(); ++i) {
        const AxisId axis = schedule_.outer[i];
        place[axis] = origin_[axis] + local[i];
        if (overhangs(axis)) exists = exists && place[axis] < printer_.end(axis);
      }
      Point point{body.when(exists), place};
      store_cell(point, shared, offset);
    };
    for_each_cell(builder_.out(), schedule_.results, is_unrolled, visit);
  }

  const Kernel& kernel_;
  const TiledSchedule& schedule_;
  KernelBuilder builder_;
  ValuePrinter& printer_;
  ValueIds reductions_;
  Place origin_;  // of the block's box, and of the present chunk
  Place thread_;  // among the block's threads along each outer axis
  Expr slice_;    // and along the chunked one
  Exprs tiles_;
  std::map<ValueId, States> states_;  // by reduction: one for each of the thread's results
};

}  // namespace

int TiledSchedule::threads() const {
  int count = 1;
  for (const Share& share : shares) count *= share.threads;
  return count;
}

int TiledSchedule::results_per_thread() const {
  int count = 1;
  for (const AxisId axis : outer) count *= shares[axis].each;
  return count;
}

std::int64_t TiledSchedule::blocks(const Kernel& kernel) const {
  std::int64_t count = 1;
  for (const AxisId axis : outer) count *= ceil_div(kernel.extent(axis), shares[axis].length());
  return count;
}

std::string TiledSchedule::name() const {
  return text("inputs in tiles, ", results_per_thread(), " results a thread");
}

std::string TiledSchedule::describe(const Kernel& kernel) const {
  std::string words = text(threads(), " threads");
  for (AxisId axis = 0; axis < std::ssize(shares); ++axis) {
    const Share& share = shares[axis];
    words += text("\n  ", kernel.axes[axis].name, ": ", share.threads, " threads of ", share.each,
                  axis == chunked ? " a chunk" : "",
                  share.unrolled > 1 ? text(", unrolled by ", share.unrolled) : "");
  }
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    words += text("\n  tile of ", name_of(kernel[reused[i]]), ":");
    for (const int length : tiles[i].lengths) words += text(" ", length);
  }
  return words;
}

void TiledSchedule::verify(const Kernel& kernel) const {
  for (const AxisId axis : row) {
    LAZULI_CHECK(
        axis == chunked || (shares[axis].each == kernel.extent(axis) && shares[axis].threads == 1),
        "a tile does not hold all of ", kernel.axes[axis].name);
  }
  LAZULI_CHECK(chunked == none || (chunked == row[0] && loops.size() == 1),
               "a chunk is read twice");
}

GeneratedKernel TiledSchedule::emit(const Kernel& kernel) const {
  return TiledEmitter(kernel, *this).run();
}

}  // namespace lazuli::codegen::cuda
