#include "codegen/cuda/sweep.hpp"

#include <algorithm>
#include <utility>

namespace lazuli::codegen::cuda {
namespace {

constexpr std::string_view group_name = "u", lane_name = "l", element_name = "e";
constexpr std::string_view version_name = "is_whole";
constexpr int philox_bytes = 16;

}  // namespace

/// Whether a thread's lanes are neighbouring rows, while its groups go along them.
bool SweepPrinter::lanes_are_outer() const {
  return sweep_->lanes && sweep_->lanes->axis != sweep_->axis;
}

bool SweepPrinter::is_invariant(ValueId id) const {
  const bool outer_moves = sweep_->axis == outer_axis || lanes_are_outer();
  return !kernel_.varies_along_row(id) && !(outer_moves && kernel_[id].varies(outer_axis));
}

bool SweepPrinter::is_uniform(ValueId id) const {
  return sweep_->layout.width > 1 && analysis_->lanes(id) == Lanes::uniform;
}

bool SweepPrinter::is_vector(ValueId address) const {
  return sweep_->layout.width > 1 && analysis_->lanes(address) == Lanes::consecutive;
}

bool SweepPrinter::is_aligned_vector(ValueId address, int pointer) const {
  return is_vector(address) && analysis_->is_aligned(address) &&
         (pointer == none || kernel_.pointers[pointer].is_aligned);
}

Expr SweepPrinter::lane() const { return sweep_->layout.width == 1 ? 0 : Expr(lane_name); }

Expr SweepPrinter::element() const {
  return Expr(sweep_->layout.width == 1 ? group_name : element_name);
}

Expr SweepPrinter::read(const Held& held) const {
  if (held.per == Held::Per::thread) return held.variable;
  const Expr entry = held.variable[held.per == Held::Per::lane ? lane() : element()];
  return held.member.empty() ? entry : entry.member(held.member);
}

Expr SweepPrinter::coordinate_in_lane() const {
  const Expr moved = (lanes_are_outer() ? coordinates.at(outer_axis) : loop_.coordinate) + lane();
  return sweep_->is_ragged ? least(moved, sweep_->end - 1) : moved;
}

Expr SweepPrinter::validity(bool of_lane) const {
  if (sweep_->end.empty()) return true;
  return loop_.position + (of_lane && sweep_->is_ragged ? lane() : 0) < sweep_->end;
}

Expr SweepPrinter::lanes_left() const {
  return sweep_->is_ragged ? sweep_->end - loop_.coordinate : sweep_->layout.width;
}

/// The 16 bytes of random values that hold element `index` of a draw.
Expr SweepPrinter::philox_block(ValueId draw, const Expr& index) {
  const auto& [op, entry, pointer] = kernel_[draw].as<Draw>();
  const Expr block = cast(type_of(uint64), index) / (philox_bytes / itemsize(kernel_[draw].type));
  Expr words;
  if (pointer != none) {
    words = cast(pointer_to(Expr("lz_block"), true), printer_.pointer(pointer))[block];
  } else {
    const Expr seed = printer_.seed(draw);
    const ValueIds& operands = kernel_[draw].operands;
    const Expr further = operands.size() > 1 ? invariant(operands[1]) : 0;
    words = Expr("lz_philox")(seed, printer_.first_block(draw) + further + block);
  }
  if (op == graph::RandomOp::words) return words;
  return Expr(op == graph::RandomOp::normal32 ? "lz_normal32" : "lz_normal64")(words);
}

Expr SweepPrinter::define(ValueId id, const Exprs& operands, Block& block, std::string_view name) {
  const Expr type = printer_.type(id);
  return block.let(type, name,
                   kernel_[id].is<Draw>()
                       ? Expr("lz_drawn").of(type)(philox_block(id, operands[0]), operands[0])
                       : printer_.expression(id, operands));
}

Expr SweepPrinter::invariant(ValueId id) {
  const Value& value = kernel_[id];
  if (value.is<Coordinate>()) return coordinates.at(value.as<Coordinate>().axis);
  if (value.is<Scalar, Literal>()) return printer_.expression(id, {});
  if (!known.contains(id)) {
    Exprs operands;
    for (const ValueId operand : value.operands) operands.push_back(invariant(operand));
    known[id] = {define(id, operands, *out_, printer_.name(id))};
  }
  return read(known[id]);
}

/// The value in the group's first lane.
Expr SweepPrinter::in_group(ValueId id) {
  const Value& value = kernel_[id];
  if (is_invariant(id)) return invariant(id);
  if (value.is_coordinate(sweep_->axis)) return loop_.coordinate;
  if (value.is<Coordinate>()) return invariant(id);
  if (loop_.place.indices.contains(id)) return loop_.place.indices[id];
  if (loop_.in_group.contains(id)) return loop_.in_group[id];
  Exprs operands;
  for (const ValueId operand : value.operands) operands.push_back(in_group(operand));
  return loop_.in_group[id] = define(id, operands, loop_.group, printer_.name(id) + "_first");
}

Expr SweepPrinter::in_lane(ValueId id) {
  const Value& value = kernel_[id];
  const bool is_given = sweep_->layout.width == 1 && loop_.place.indices.contains(id);
  if (is_given || is_invariant(id) || is_uniform(id)) return in_group(id);
  if (loop_.place.data.contains(id)) return read(loop_.place.data[id]);
  if (known.contains(id)) return read(known[id]);
  if (loop_.in_lane.contains(id)) return loop_.in_lane[id];
  if (value.is<Coordinate>()) return coordinate_in_lane();
  if (is_vector(id) && !sweep_->is_ragged) return in_group(id) + lane();
  Exprs operands;
  for (const ValueId operand : value.operands) operands.push_back(in_lane(operand));
  return loop_.in_lane[id] = define(id, operands, loop_.lane, printer_.name(id));
}

Held SweepPrinter::declare_array(ValueId id) {
  const Expr array = out_->array(printer_.type(id), printer_.new_name(name_of(kernel_[id])),
                                 sweep_->layout.size());
  // Later sweeps have other groups, but a row's own values keep their lanes.
  const bool is_of_row = lanes_are_outer() && !kernel_.varies_along_row(id);
  return {array, is_of_row ? Held::Per::lane : Held::Per::element};
}

Expr SweepPrinter::collect(const Sweep& sweep, ValueId id, std::string_view stem,
                           std::vector<Sink>& sinks) {
  const Expr array = out_->array(printer_.type(id), printer_.new_name(stem), sweep.layout.size());
  sinks.push_back({{id}, [array](Block& out, const Element& element) {
                     out.assign(array[element.index], element.values[0]);
                   }});
  return array;
}

void SweepPrinter::open_loop() {
  loop_ = {};
  loop_.place = sweep_->place(loop_.start, Expr(group_name));
  if (sweep_->axis == none) return;
  const std::string& name = kernel_.axes[sweep_->axis].name;
  const bool is_clamped = !sweep_->end.empty();
  loop_.position = loop_.coordinate =
      loop_.start.let(printer_.index_type(), is_clamped ? "at" : name, loop_.place.position);
  if (!is_clamped) return;
  Expr last = sweep_->end - 1;
  if (sweep_->layout.width > 1 && !lanes_are_outer()) last = last & -sweep_->layout.width;
  loop_.coordinate = loop_.start.let(printer_.index_type(), name, least(loop_.position, last));
}

void SweepPrinter::close_loop() {
  if (loop_.group.empty() && loop_.lane.empty()) return;
  const Layout& layout = sweep_->layout;
  const Loop groups = out_->unrolled(group_name, layout.groups);
  groups.body.splice(loop_.start);
  groups.body.splice(loop_.group);
  if (layout.width == 1 || loop_.lane.empty()) return groups.body.splice(loop_.lane);

  Block& versions =
      loop_.has_two_versions ? groups.body.unrolled(version_name, 2).body : groups.body;
  const Loop lanes = versions.when(loop_.lanes_run).unrolled(lane_name, layout.width);
  lanes.body.let(int_type(), element_name, groups.index * layout.width + lanes.index);
  lanes.body.splice(loop_.lane);
}

/// A gather through indices that this sweep loads must wait for them.
bool SweepPrinter::can_load_early(ValueId id) const {
  const Value& value = kernel_[id];
  if (is_uniform(id) || !value.is<Load, Draw>()) return false;
  if (value.is<Draw>()) {
    // A group must lie within one Philox block, and use all of one that it reads from memory.
    const auto per_block = static_cast<int>(philox_bytes / itemsize(value.type));
    const int width = sweep_->layout.width;
    if (!is_aligned_vector(value.operands[0], none) || width > per_block ||
        (value.pointer() != none && width < per_block))
      return false;
  }
  const ValueIds parts = kernel_.needs(
      value.operands, [this](ValueId part) { return is_invariant(part) || is_uniform(part); });
  return std::ranges::all_of(parts, [this](ValueId part) { return kernel_[part].is_index(); });
}

void SweepPrinter::load_early(ValueId id) {
  const Value& value = kernel_[id];
  const ValueId address = value.operands[0];
  const int width = sweep_->layout.width;
  const Held held = declare_array(id);
  const Expr lanes = held.variable + Expr(group_name) * width;
  if (!is_vector(address)) {
    const Expr loaded = printer_.expression(id, {in_lane(address)});
    loop_.lane.assign(held.variable[element()], loaded);
  } else if (const Expr first = in_group(address); value.is<Draw>()) {
    loop_.group.run(Expr("lz_draw").of(width)(lanes, philox_block(id, first), first));
  } else {
    const Expr memory = printer_.pointer(value.pointer()) + first;
    const bool is_aligned = is_aligned_vector(address, value.pointer());
    const auto item = static_cast<int>(itemsize(value.type));
    const bool shifts = !is_aligned && item < 4 && item * width >= 4;
    loop_.group.run(is_aligned && !sweep_->is_ragged
                        ? Expr("lz_load").of(width)(lanes, memory)
                        : Expr(shifts ? "lz_load_shifted" : "lz_load_any")
                              .of(width)(lanes, memory, lanes_left()));
  }
  known[id] = held;
}

void SweepPrinter::compute(const std::vector<Sink>& sinks, const ValueIds& roots) {
  for (const ValueId id : roots) in_lane(id);
  ValueIds computed;
  for (const auto& entry : loop_.in_lane) computed.push_back(entry.first);
  std::map<ValueId, Held> kept;
  for (const ValueId id : computed) {
    if (kernel_[id].is_index() || !readers_.is_read_later(id, computed, roots)) continue;
    kept[id] = declare_array(id);
    loop_.lane.assign(kept[id].variable[element()], loop_.in_lane[id]);
  }

  // Where nothing is wanted of elements past the end, one test serves a whole group. The one
  // ragged group then takes a second version of the loop, if it is wide enough to be worth that.
  const int width = sweep_->layout.width;
  Expr is_valid = validity(true);
  if (width > 1 && kept.empty() && std::ranges::all_of(sinks, &Sink::wants_only_valid)) {
    if (!sweep_->is_ragged) {
      loop_.lanes_run = std::exchange(is_valid, true);
    } else if (width >= 8) {
      const Expr is_whole(version_name);
      const Expr past = loop_.position + width;
      loop_.has_two_versions = true;
      loop_.lanes_run =
          select(is_whole, past <= sweep_->end, validity(false) && sweep_->end < past);
      is_valid = is_whole || is_valid;
    }
  }
  for (const Sink& sink : sinks) {
    Element each{{}, Expr(group_name), lane(), element(), {}, is_valid};
    if (sweep_->axis != none) each.coordinate = coordinate_in_lane();
    for (const ValueId id : sink.values) each.values.push_back(in_lane(id));
    sink.take(loop_.lane, each);
  }
  known.merge(kept);
}

void SweepPrinter::store(const Store& store, const Expr& array) {
  const int width = sweep_->layout.width;
  const Expr pointer = printer_.pointer(store.pointer);
  if (!is_vector(store.address) || store.guard != none) {
    const Expr is_wanted = store.guard == none ? true : in_lane(store.guard);
    const Expr call = Expr("lz_store").of(1)(pointer + in_lane(store.address), array + element());
    loop_.lane.when(loop_.place.guard && validity(true) && is_wanted).run(call);
    return;
  }
  const Expr memory = pointer + in_group(store.address);
  const Expr lanes = array + Expr(group_name) * width;
  const bool is_whole = is_aligned_vector(store.address, store.pointer) && !sweep_->is_ragged;
  loop_.group.when(loop_.place.guard && validity(false))
      .run(is_whole ? Expr("lz_store").of(width)(memory, lanes)
                    : Expr("lz_store_any").of(width)(memory, lanes, lanes_left()));
}

void SweepPrinter::run(const Sweep& sweep, std::vector<Sink> sinks,
                       const std::vector<Store>& stores) {
  sweep_ = &sweep;
  analysis_.emplace(kernel_, sweep.lanes.value_or(LaneGroup{sweep.axis, sweep.layout.width}));
  Exprs results;
  for (const Store& result : stores)
    results.push_back(collect(sweep, result.value, "result", sinks));
  ValueIds roots;
  for (const Sink& sink : sinks) roots.insert(roots.end(), sink.values.begin(), sink.values.end());

  open_loop();
  const auto is_at_hand = [this](ValueId id) {
    return known.contains(id) || loop_.place.data.contains(id) || is_invariant(id);
  };
  for (const ValueId id : kernel_.needs(roots, is_at_hand)) {
    if (can_load_early(id)) load_early(id);
  }
  close_loop();

  open_loop();
  compute(sinks, roots);
  close_loop();

  open_loop();
  for (std::size_t i = 0; i < stores.size(); ++i) store(stores[i], results[i]);
  close_loop();
}

}  // namespace lazuli::codegen::cuda
