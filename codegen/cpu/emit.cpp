// A scheduled kernel as C: the loops over a task's outer coordinates and rows, and the states of
// its reductions and scans. chunk.cpp prints what is inside.
#include <bit>

#include "codegen/cpu/chunk.hpp"
#include "codegen/cpu/looped.hpp"
#include "codegen/cpu/schedule.hpp"
#include "codegen/passes/traffic.hpp"
#include "codegen/print/accumulator.hpp"
#include "codegen/print/expression.hpp"

namespace lazuli::codegen::cpu {
namespace {

Exprs at_lane(const Exprs& arrays, const Expr& lane) {
  Exprs entries;
  for (const Expr& array : arrays) entries.push_back(array[lane]);
  return entries;
}

class CpuEmitter {
 public:
  explicit CpuEmitter(const Scheduled& scheduled)
      : kernel_(scheduled.kernel),
        schedule_(scheduled.schedule),
        printer_(kernel_, Dialect::c),
        index_(type_of(int64)),
        chunk_{
            schedule_.lanes_across ? outer_axis : none, {}, schedule_.chunk, {}, {}, Expr("host")} {
    chunk_.scan = [this](Block& out, ValueId id, const Exprs& arrays) { scan(out, id, arrays); };
  }

  GeneratedKernel run(const Turns* turns) {
    const Expr words("arguments");
    Expr task("task");
    Block functions;
    Block& out = functions.function("void lz_kernel",
                                    {{pointer_to(Expr("void"), true), words.code()},
                                     {index_, task.code()},
                                     {pointer_to(Expr("lz_host"), true), chunk_.host.code()}});
    const auto [type, name] = ValuePrinter::arguments();
    out.let(type, name, cast(pointer_to(type, true), words)[0]);
    for (const AxisId row : kernel_.rows()) {
      if (kernel_.parts_of(row) == none) continue;
      const Expr parts = printer_.extent("parts", schedule_.parts);
      part_ = out.let(index_, "part", task % parts);
      chunk_.coordinates[kernel_.parts_of(row)] = part_ + printer_.earlier_parts(row);
      task = task / parts;
    }
    const Expr per_task = printer_.extent("per_task", schedule_.outer_per_task);
    const Expr first = out.let(index_, "first", printer_.begin(outer_axis) + task * per_task);
    const Expr last = out.let(index_, "last", least(first + per_task, printer_.end(outer_axis)));
    Block& body = open_loop(out, outer_axis, first, last, chunk_);
    if (turns != nullptr) {
      print_turns(*turns, printer_, body, chunk_);
    } else {
      for (const RowLoop& loop : schedule_.loops) print(body, loop);
    }
    return printer_.finish(functions);
  }

 private:
  /// Steps by chunks if the lanes of `chunk` run along this axis, and otherwise by ones.
  Block& open_loop(Block& out, AxisId axis, const Expr& begin, const Expr& end, Chunk& chunk) {
    const bool has_lanes = chunk.axis == axis;
    if (has_lanes) chunk.count = out.variable(index_, "n");
    const Loop loop =
        out.loop(index_, kernel_.axes[axis].name, begin, end, has_lanes ? chunk.count : 1);
    chunk.coordinates[axis] = loop.index;
    if (!has_lanes) return loop.body;
    Expr count = least(end - loop.index, schedule_.chunk);
    if (const std::int64_t run = run_length(kernel_, axis); run != 0) {
      const Expr length = printer_.extent(kernel_.axes[axis].name + "_run", run);
      count = least(count, length - loop.index % length);
    }
    loop.body.assign(chunk.count, count);
    return loop.body;
  }

  Block& open_row_loop(Block& out, AxisId row, Chunk& chunk) {
    const Expr begin = printer_.begin(row);
    const Expr end = printer_.end(row);
    if (part_.empty()) return open_loop(out, row, begin, end, chunk);
    const Expr span = printer_.extent("span", schedule_.span);
    return open_loop(out, row, begin + part_ * span, least(begin + part_ * span + span, end),
                     chunk);
  }

  AccumulatorPrinter accumulator(ValueId id) {
    const Value& phase = kernel_[id];
    if (!phase.is<Scan>()) return {kernel_, printer_, phase.combiner(), phase.state(), true};
    const std::vector<DType> fields = graph::types_of(kernel_.as_inputs(phase.state()));
    return {printer_, graph::carry_of(phase.combiner(), fields, true)};
  }

  /// A phase has an accumulator for each row of the chunk, or `along` of them within one row.
  void start_phase(Block& out, ValueId id, int along) {
    Exprs& arrays = states_[id] = {};
    for (const DType type : accumulator(id).types()) {
      arrays.push_back(out.array(type_of(type), printer_.new_name(name_of(kernel_[id])),
                                 schedule_.lanes_across ? schedule_.chunk : along));
    }
    const Loop lanes = lane_loop(out, schedule_.lanes_across ? chunk_.count : along);
    accumulator(id).clear(lanes.body, at_lane(arrays, lanes.index));
  }

  Exprs carry_of(ValueId scan, const Expr& lane) const {
    return at_lane(states_.at(scan), schedule_.lanes_across ? lane : 0);
  }

  void start_scan(Block& out, ValueId id) {
    start_phase(out, id, 1);
    const Value& phase = kernel_[id];
    const ValueIds seed(phase.operands.begin() + std::ssize(phase.state()), phase.operands.end());
    const auto take = [&](Block& block, const Exprs& values, const Expr& lane) {
      accumulator(id).append(block, carry_of(id, lane), values);
    };
    if (!seed.empty()) print_chunk(kernel_, printer_, out.scope(), chunk_, {{seed, take}});
  }

  /// Settles `count` accumulators before their `nth` elements, if that is due. It has a loop of its
  /// own, since a branch would keep the loop that appends from being vectorised.
  void settle_lanes(Block& out, ValueId id, const Expr& count, const Expr& nth) {
    if (!accumulator(id).is_loose()) return;
    const Loop lanes = lane_loop(out.when(is_due_to_settle(nth)), count);
    accumulator(id).settle(lanes.body, at_lane(states_[id], lanes.index));
  }

  void scan(Block& out, ValueId id, const Exprs& arrays) {
    if (schedule_.lanes_across) settle_lanes(out, id, lane_count_, step_);
    const Loop lanes = lane_loop(out, lane_count_);
    const Exprs carry = carry_of(id, lanes.index), element = at_lane(arrays, lanes.index);
    schedule_.lanes_across ? accumulator(id).append_loosely(lanes.body, carry, element)
                           : accumulator(id).append_nth(lanes.body, carry, element, lanes.index);
    assign_each(lanes.body, at_lane(arrays, lanes.index),
                accumulator(id).result(lanes.body, carry));
  }

  /// Across rows, each lane has an accumulator of its own. Along a row, the chunk's states wait in
  /// arrays, and `afterwards` deals them out to a few accumulators.
  Sink reduction_sink(Block& out, ValueId id, Block& afterwards) {
    const ValueIds& operands = kernel_[id].operands;
    if (schedule_.lanes_across) {
      settle_lanes(out, id, lane_count_, step_);
      return {operands, [this, id](Block& block, const Exprs& values, const Expr& lane) {
                accumulator(id).append_loosely(block, at_lane(states_[id], lane), values);
              }};
    }
    Exprs arrays;
    for (const ValueId operand : operands)
      arrays.push_back(
          out.array(printer_.type(operand), printer_.new_name("lanes"), schedule_.chunk));
    const auto deal = [&](Block& block, const Expr& first, const Expr& count,
                          std::string_view hint) {
      settle_lanes(block, id, count, first / tuning::cpu_lanes);
      const Loop lanes = lane_loop(block, count, hint);
      accumulator(id).append_loosely(lanes.body, at_lane(states_[id], lanes.index),
                                     at_lane(arrays, first + lanes.index));
    };
    const Expr whole =
        afterwards.let(index_, printer_.new_name("whole"), lane_count_ & -tuning::cpu_lanes);
    const Loop rounds = afterwards.loop(index_, "k", 0, whole, tuning::cpu_lanes);
    deal(rounds.body, rounds.index, tuning::cpu_lanes, "LZ_VECTOR");
    deal(afterwards, whole, lane_count_ - whole, "");
    return {operands, [arrays](Block& block, const Exprs& values, const Expr& lane) {
              assign_each(block, at_lane(arrays, lane), values);
            }};
  }

  void finish_reduction(Block& out, ValueId id) {
    const Exprs& states = states_[id];
    Exprs results;
    for (const ValueId field : kernel_[id].operands) {
      results.push_back(out.array(printer_.type(field), printer_.new_name("result"),
                                  schedule_.lanes_across ? schedule_.chunk : 1));
    }
    settle_lanes(out, id, schedule_.lanes_across ? chunk_.count : tuning::cpu_lanes, 0);
    if (!schedule_.lanes_across) {
      const Loop levels =
          out.loop(int_type(), "level", 1, std::bit_width(unsigned{tuning::cpu_lanes}));
      const Expr half = Expr(tuning::cpu_lanes) >> levels.index;
      const Loop lanes = lane_loop(levels.body, half);
      accumulator(id).merge(lanes.body, at_lane(states, lanes.index),
                            at_lane(states, lanes.index + half));
    }
    const Loop rows = schedule_.lanes_across ? lane_loop(out, chunk_.count) : Loop{0, out};
    assign_each(rows.body, at_lane(results, rows.index),
                accumulator(id).result(rows.body, at_lane(states, rows.index)));
    for (const ValueId field : kernel_.live<Field>()) {
      if (kernel_[field].operands[0] != id) continue;
      const Expr& array = results[kernel_[field].as<Field>().position];
      chunk_.known[field] = [this, array](const Expr& lane) {
        return array[schedule_.lanes_across ? lane : 0];
      };
    }
  }

  /// Scans are computed afresh in each loop that reads them.
  ValueIds scans_in(const RowLoop& loop) const {
    ValueIds roots = loop.phases;
    for (const Store& store : loop.stores) roots.push_back(store.value);
    ValueIds scans = kernel_.needs(roots, [this](ValueId id) { return chunk_.known.contains(id); });
    std::erase_if(scans, [this](ValueId id) { return !kernel_[id].is<Scan>(); });
    return scans;
  }

  /// Lanes may share an address, so only the loop that computes them can be vectorised.
  void scatter(Block& out, const Store& store) {
    const Expr addresses = out.array(index_, "addresses", schedule_.chunk);
    const Expr values = out.array(printer_.type(store.value), "values", schedule_.chunk);
    const auto keep = [&](Block& block, const Exprs& both, const Expr& lane) {
      assign_each(block, at_lane({addresses, values}, lane), both);
    };
    print_chunk(kernel_, printer_, out, chunk_, {{{store.address, store.value}, keep}});
    const Loop lanes = lane_loop(out, chunk_.count);
    const Expr element = printer_.pointer(store.pointer)[addresses[lanes.index]];
    const DType type = kernel_[store.value].type;
    const std::array operands{Typed{element, type}, Typed{values[lanes.index], type}};
    lanes.body.when(Expr(0) <= addresses[lanes.index])
        .assign(element, store.scatter == graph::ScatterOp::replace
                             ? values[lanes.index]
                             : expression(graph::op_of(*store.scatter), type, operands));
  }

  void print(Block& out, const RowLoop& loop) {
    if (kernel_.stores[0].scatter) return scatter(out.scope(), kernel_.stores[0]);
    std::vector<Sink> sinks;
    for (const Store& store : loop.stores) {
      sinks.push_back({{store.value, store.address},
                       [this, store](Block& block, const Exprs& values, const Expr& /*lane*/) {
                         block.assign(printer_.pointer(store.pointer)[values[1]], values[0]);
                       }});
    }
    if (loop.row == outer_axis) return print_chunk(kernel_, printer_, out.scope(), chunk_, sinks);

    for (const ValueId id : loop.phases) start_phase(out, id, tuning::cpu_lanes);
    Block& own = out.scope();
    for (const ValueId id : scans_in(loop)) start_scan(own, id);
    Chunk chunk = chunk_;
    if (!schedule_.lanes_across) chunk.axis = loop.row;
    Block& body = open_row_loop(own, loop.row, chunk);
    lane_count_ = chunk.count;
    step_ = chunk.coordinates.at(loop.row);
    Block afterwards;
    for (const ValueId id : loop.phases) sinks.push_back(reduction_sink(body, id, afterwards));
    print_chunk(kernel_, printer_, body, chunk, sinks);
    body.splice(afterwards);
    for (const ValueId id : loop.phases) finish_reduction(out, id);
  }

  const Kernel& kernel_;
  const Schedule& schedule_;
  ValuePrinter printer_;
  Expr index_;                       // the type
  Chunk chunk_;                      // outside any loop along a row
  Expr lane_count_;                  // inside the present one
  Expr step_;                        // the coordinate along that row
  Expr part_;                        // of a split row, in this launch
  std::map<ValueId, Exprs> states_;  // by phase: an array for each field
};

}  // namespace

GeneratedKernel emit(const Scheduled& scheduled) {
  GeneratedKernel generated = CpuEmitter(scheduled).run(nullptr);
  generated.grid = {scheduled.schedule.outer_per_task, scheduled.schedule.parts};
  generated.form = scheduled.name();
  return generated;
}

GeneratedKernel emit_looped(const Turns& turns, const graph::Target& target) {
  Scheduled scheduled(turns.kernel, target);
  scheduled.schedule.outer_per_task = tuning::cpu_looped_task_elements;
  GeneratedKernel generated = CpuEmitter(scheduled).run(&turns);
  generated.grid = {scheduled.schedule.outer_per_task};
  return generated;
}

}  // namespace lazuli::codegen::cpu
