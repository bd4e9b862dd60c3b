#include "codegen/cpu/chunk.hpp"

#include <algorithm>

#include "codegen/passes/traffic.hpp"
#include "codegen/print/expression.hpp"

namespace lazuli::codegen::cpu {
namespace {

bool calls_libm(const Value& value) {
  return value.is<Map>() && graph::info(value.as<Map>().op).is_libm &&
         (value.type == float32 || value.type == float64);
}

Held held_in(const Expr& array) {
  return [array](const Expr& lane) { return array[lane]; };
}

ValueIds values_of(const std::vector<Sink>& sinks) {
  ValueIds all;
  for (const Sink& sink : sinks) all.insert(all.end(), sink.values.begin(), sink.values.end());
  return all;
}

class ChunkPrinter {
 public:
  ChunkPrinter(const Kernel& kernel, ValuePrinter& printer, Block& out, Chunk chunk)
      : kernel_(kernel),
        printer_(printer),
        out_(out),
        readers_(kernel),
        chunk_(std::move(chunk)),
        known_(chunk_.known) {}

  void run(const std::vector<Sink>& sinks) {
    const auto is_at_hand = [this](ValueId id) { return known_.contains(id) || !varies(id); };
    std::map<ValueId, Exprs> scanned;
    for (const ValueId id : kernel_.needs(values_of(sinks), is_at_hand)) {
      const Value& value = kernel_[id];
      if (const ValueId bound = extension_of(id); bound != none) fetch(id, bound);
      if (value.is<Scan>()) chunk_.scan(out_, id, scanned[id] = arrays_of(value.state()));
      if (value.is<Field>())
        known_[id] = held_in(scanned.at(value.operands[0])[value.as<Field>().position]);
      if (!is_call(id)) continue;
      const Exprs operands = arrays_of(value.operands);
      const Expr results = out_.array(printer_.type(id), printer_.name(id), chunk_.capacity);
      call(id, results, operands, chunk_.count);
      known_[id] = held_in(results);
    }
    loop(sinks);
  }

 private:
  /// Whether a value differs from lane to lane.
  bool varies(ValueId id) {
    if (const auto found = varies_.find(id); found != varies_.end()) return found->second;
    const Value& value = kernel_[id];
    bool result = value.varies(chunk_.axis);
    if (value.is<Division>() && kernel_[value.operands[0]].is<Coordinate>()) {
      result &= value.as<Division>().gives_remainder;
    } else if (result && !value.is<Coordinate>() && !value.is_phase()) {
      result =
          std::ranges::any_of(value.operands, [this](ValueId operand) { return varies(operand); });
    }
    return varies_[id] = result;
  }

  bool is_call(ValueId id) const { return kernel_[id].is<Draw>() || calls_libm(kernel_[id]); }

  /// Whether an index goes up by one with each lane: the coordinate, or a remainder of it.
  bool counts_lanes(ValueId id) {
    const Value& value = kernel_[id];
    return kernel_[value.is<Division>() ? value.operands[0] : id].is<Coordinate>() && varies(id);
  }

  /// An index without what all the lanes add to it.
  ValueId moving_part(ValueId index) {
    const Value& value = kernel_[index];
    const auto moves = [this](ValueId operand) { return varies(operand); };
    if (!value.is<Affine>() || std::ranges::count_if(value.operands, moves) != 1) return index;
    const auto part = std::ranges::find_if(value.operands, moves);
    return value.as<Affine>().factors[part - value.operands.begin()] == 1 ? moving_part(*part)
                                                                          : index;
  }

  /// For a load whose lanes walk along a rolled or padded row in memory, the `Bound`; else `none`.
  ValueId extension_of(ValueId id) {
    if (!kernel_[id].is<Load>()) return none;
    const ValueId part = moving_part(kernel_[id].operands[0]);
    const Value& bound = kernel_[part];
    if (!bound.is<Bound>() || !counts_lanes(moving_part(bound.operands[0]))) return none;
    const std::int64_t lanes =
        std::min(longest_run(kernel_, chunk_.axis), bound.as<Bound>().extent);
    return lanes >= tuning::cpu_fewest_fetched ? part : none;
  }

  /// An index in the first lane, with 0 for a `Bound` that moves with the lanes.
  Expr at_origin(ValueId index) {
    const Value& value = kernel_[index];
    if (!varies(index) || counts_lanes(index)) return in_first_lane(index);
    if (value.is<Bound>()) return 0;
    Exprs operands;
    for (const ValueId operand : value.operands) operands.push_back(at_origin(operand));
    return printer_.expression(index, operands);
  }

  void fetch(ValueId load, ValueId bound) {
    const Value& value = kernel_[load];
    const std::string& name = printer_.name(load);
    const Expr row = at_origin(value.operands[0]);
    const Expr first = at_origin(kernel_[bound].operands[0]);
    const Expr memory = printer_.pointer(value.pointer()) + row;
    const auto [rule, extent] = kernel_[bound].as<Bound>();
    const Expr spare = out_.array(printer_.type(load), name + "_spare", chunk_.capacity);
    const Expr fetched =
        host("fetch")(static_cast<int>(rule), itemsize(value.type), spare, memory,
                      printer_.extent(name + "_extent", extent), first, chunk_.count);
    known_[load] = held_in(out_.let(pointer_to(printer_.type(load), true), name, fetched));
  }

  Expr host(std::string_view function) const { return chunk_.host[0].member(function); }

  void call(ValueId id, const Expr& results, const Exprs& operands, const Expr& count) {
    const Value& value = kernel_[id];
    if (const auto* draw = std::get_if<Draw>(&value.what)) {
      const Expr further = operands.size() > 1 ? operands[1][0] : 0;
      out_.run(
          host("draw").call({static_cast<int>(draw->op), itemsize(value.type), results, operands[0],
                             count, printer_.seed(id), printer_.first_block(id) + further,
                             draw->pointer == none ? 0 : printer_.pointer(draw->pointer)}));
      return;
    }
    const auto function = static_cast<int>(value.as<Map>().op);
    out_.run(host(text("map_", type_name(value.type)))(
        function, results, operands[0], operands.size() > 1 ? operands[1] : 0, count));
  }

  /// Computed ahead of the loops.
  Expr in_first_lane(ValueId id) {
    const Value& value = kernel_[id];
    if (value.is<Coordinate>()) return chunk_.coordinates.at(value.as<Coordinate>().axis);
    if (value.is<Scalar, Literal>()) return printer_.expression(id, {});
    if (known_.contains(id)) return known_[id](0);
    if (first_lane_.contains(id)) return first_lane_[id];

    Exprs operands;
    for (const ValueId operand : value.operands) operands.push_back(in_first_lane(operand));
    if (!is_call(id))
      return first_lane_[id] =
                 out_.let(printer_.type(id), printer_.name(id), printer_.expression(id, operands));
    for (std::size_t i = 0; i < operands.size(); ++i)
      operands[i] = address_of(cast(printer_.type(value.operands[i]), braces({operands[i]})));
    const Expr result = out_.variable(printer_.type(id), printer_.name(id));
    call(id, address_of(result), operands, 1);
    return first_lane_[id] = result;
  }

  Expr in_lane(ValueId id, const Loop& lanes, std::map<ValueId, Expr>& local) {
    if (!varies(id)) return in_first_lane(id);
    if (counts_lanes(id)) return in_first_lane(id) + lanes.index;
    if (known_.contains(id)) return known_[id](lanes.index);
    if (local.contains(id)) return local[id];
    Exprs operands;
    for (const ValueId operand : kernel_[id].operands)
      operands.push_back(in_lane(operand, lanes, local));
    return local[id] = lanes.body.let(printer_.type(id), printer_.name(id),
                                      printer_.expression(id, operands));
  }

  void loop(const std::vector<Sink>& sinks) {
    Block own;  // joins `out_` last, after whatever the loop turns out to need ahead of it
    const Loop lanes =
        chunk_.axis == none ? Loop{0, own.scope()} : lane_loop(own, chunk_.count, "LZ_INDEPENDENT");
    std::map<ValueId, Expr> local;
    Block effects;  // stores come after every load that they could overwrite
    for (const Sink& sink : sinks) {
      Exprs values;
      for (const ValueId id : sink.values) values.push_back(in_lane(id, lanes, local));
      sink.take(effects, values, lanes.index);
    }
    ValueIds computed;
    for (const auto& entry : local) computed.push_back(entry.first);
    const ValueIds results = values_of(sinks);
    for (const ValueId id : computed) {
      if (!kernel_[id].is<Map>() || !readers_.is_read_later(id, computed, results)) continue;
      const Expr kept = out_.array(printer_.type(id), "kept_" + printer_.name(id), chunk_.capacity);
      lanes.body.assign(kept[lanes.index], local[id]);
      known_[id] = held_in(kept);
    }
    lanes.body.splice(effects);
    out_.splice(own);
  }

  Exprs arrays_of(const ValueIds& ids) {
    Exprs arrays;
    for (const ValueId id : ids) {
      const Expr array = out_.array(printer_.type(id), printer_.new_name("lanes"), chunk_.capacity);
      loop({{{id}, [&](Block& out, const Exprs& values, const Expr& lane) {
               out.assign(array[lane], values[0]);
             }}});
      arrays.push_back(array);
    }
    return arrays;
  }

  const Kernel& kernel_;
  ValuePrinter& printer_;
  Block& out_;
  Readers readers_;
  Chunk chunk_;
  std::map<ValueId, Held>& known_;
  std::map<ValueId, Expr> first_lane_;
  std::map<ValueId, bool> varies_;
};

}  // namespace

Loop lane_loop(Block& out, const Expr& count, std::string_view hint) {
  return out.loop(type_of(int64), "l", 0, count, 1, hint);
}

void print_chunk(const Kernel& kernel, ValuePrinter& printer, Block& out, Chunk chunk,
                 const std::vector<Sink>& sinks) {
  ChunkPrinter(kernel, printer, out, std::move(chunk)).run(sinks);
}

}  // namespace lazuli::codegen::cpu
