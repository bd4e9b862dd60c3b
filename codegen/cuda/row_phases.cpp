// Reductions and scans along a row. A thread works through its own elements, and the prelude's
// templates combine the threads of the row.

#include "codegen/cuda/frame.hpp"
#include "codegen/expression.hpp"
#include "codegen/reducer.hpp"
#include "graph/base/dtypes.hpp"

namespace lazuli::codegen::cuda {
namespace {

using graph::Combiner;

Reducer::State members_of(std::string object) {
  return [object = std::move(object)](std::string_view field) { return text(object, ".", field); };
}

/// The phase's state, which has an entry for each row that the thread holds.
Reducer::State state_of(Frame& frame, ValueId id) {
  return members_of(
      text(frame.printer.name(id), "_state[", frame.schedule.outer_width > 1 ? "l" : "0", "]"));
}

Reducer reducer_of(const Frame& frame, ValueId id) {
  return {frame.kernel, id, frame.schedule.form == Form::streamed};
}

std::string for_each_row(const Frame& frame) {
  return frame.schedule.outer_width > 1 ? text("LZ_UNROLLED(l, ", frame.schedule.outer_width, ") ")
                                        : "";
}

void need_exchange(Frame& frame, std::size_t bytes_per_warp, std::size_t bytes_per_thread) {
  const auto threads = static_cast<std::size_t>(frame.schedule.threads());
  if (frame.schedule.along <= (frame.schedule.can_shuffle() ? 32 : 1)) return;
  frame.need_shared(frame.schedule.can_shuffle() ? threads / 32 * bytes_per_warp
                                                 : threads * bytes_per_thread);
}

bool is_narrow_integer(DType type) { return !graph::is_inexact(type) && itemsize(type) <= 2; }

/// The narrow integer that a sum's elements are widened from, if there is one.
ValueId narrow_source(const Kernel& kernel, ValueId id) {
  const Value& element = kernel[kernel[id].operands[0]];
  const bool is_widened = element.code == Code::map && element.as<graph::Op>() == graph::Op::cast &&
                          (element.type == int64 || element.type == uint64);
  if (kernel[id].as<Combiner>() != Combiner::sum || !is_widened) return none;
  return is_narrow_integer(kernel[element.operands[0]].type) ? element.operands[0] : none;
}

/// Declares a result of one step for each row that the thread holds, and gives the current row's.
std::string declare_part(Frame& frame, ValueId id, std::string_view type,
                         std::string_view initial) {
  const std::string part = frame.printer.name(id) + "_part";
  const std::string own = text(part, frame.schedule.outer_width > 1 ? "[l]" : "[0]");
  frame.out.add(type, " ", part, "[", frame.schedule.outer_width, "];");
  frame.out.add(for_each_row(frame), own, " = ", initial, ";");
  return own;
}

/// The low bits of a key, which hold an element's distance from the thread's first in the step.
constexpr int distance_bits = 15;

bool suits_keys(const Frame& frame, ValueId id, const Sweep& sweep) {
  const Kernel& kernel = frame.kernel;
  const std::vector<ValueId>& operands = kernel[id].operands;
  return kernel[id].as<Combiner>() >= Combiner::min &&
         is_narrow_integer(kernel[operands[0]].type) &&
         (operands.size() == 1 || kernel[operands[1]].code == Code::coordinate) &&
         frame.schedule.along * sweep.layout.size() <= 1 << distance_bits;
}

/// Narrow integers come faster than they can be compared one by one with a state. So a step finds
/// the extreme of plain `int` keys, each a value above its position.
Sink key_sink(Frame& frame, ValueId id, const Sweep& sweep, Lines& afterwards) {
  const auto op = frame.kernel[id].as<Combiner>();
  const bool is_max = op == Combiner::max || op == Combiner::argmax;
  const Reducer reducer = reducer_of(frame, id);
  const Reducer::State state = state_of(frame, id);
  const std::string extreme = is_max ? "lz_most(" : "lz_least(";
  if (op < Combiner::argmin) {
    const std::string own = declare_part(frame, id, "int", state("value"));
    afterwards.add(for_each_row(frame), state("value"), " = ", own, ";");
    const auto compare = [=](const Element& element) {
      return text(element.if_valid, own, " = ", extreme, own, ", (int)", element.values[0], ");");
    };
    return {{frame.kernel[id].operands[0]}, compare, true};
  }

  // Of equal values, the earlier must win.
  constexpr int mask = (1 << distance_bits) - 1;
  const int flip = is_max ? mask : 0;
  const int width = sweep.lanes_are_outer ? 1 : sweep.layout.width;
  const std::string own = declare_part(frame, id, "int", is_max ? "-0x7fffffff - 1" : "0x7fffffff");
  const std::string position =
      text("(", frame.schedule.form == Form::streamed ? "next + " : "", "along * ", width, " + ((",
           own, " & ", mask, ") ^ ", flip, "))");
  afterwards.add(for_each_row(frame),
                 reducer.absorb(state, text("(", own, " >> ", distance_bits, ")"), position));
  const std::string distance =
      text("((u * ", frame.schedule.along * width, width > 1 ? " + l" : "", ") ^ ", flip, ")");
  const auto compare = [=](const Element& element) {
    return text(element.if_valid, own, " = ", extreme, own, ", ", element.values[0], " * ",
                mask + 1, " + ", distance, ");");
  };
  return {{frame.kernel[id].operands[0]}, compare, true};
}

/// A careful or a 64-bit sum is slow, so it takes in a step's elements as one plain partial sum.
Sink reduction_sink(Frame& frame, ValueId id, const Sweep& sweep, Lines& afterwards) {
  if (suits_keys(frame, id, sweep)) return key_sink(frame, id, sweep, afterwards);
  const Reducer reducer = reducer_of(frame, id);
  const Reducer::State state = state_of(frame, id);
  const ValueId narrow = narrow_source(frame.kernel, id);
  if (!reducer.is_careful() && narrow == none) {
    const auto absorb = [reducer, state](const Element& element) {
      return element.if_valid + reducer.absorb(state, element.values[0], element.values.back());
    };
    return {frame.kernel[id].operands, absorb, true};
  }
  const std::string own =
      declare_part(frame, id, narrow == none ? frame.printer.type(id) : "int", "{}");
  afterwards.add(for_each_row(frame), reducer.absorb(state, own));
  const auto add = [reducer, own, narrow](const Element& element) {
    if (narrow != none) return text(element.if_valid, own, " += ", element.values[1], ";");
    return text(element.if_valid, own, " = ", reducer.combine(own, element.values[0]), ";");
  };
  const ValueId element = frame.kernel[id].operands[0];
  return {narrow == none ? std::vector{element} : std::vector{element, narrow}, add, true};
}

Sink scan_sink(Frame& frame, ValueId id, const Sweep& sweep, Lines& afterwards) {
  const Reducer reducer = reducer_of(frame, id);
  const Reducer::State carry = state_of(frame, id);
  const std::string array = frame.printer.name(id);
  Sink sink = frame.sweeps.collect(sweep, frame.kernel[id].operands[0], array);
  if (frame.schedule.along == 1) {
    sink.statement = [=](const Element& element) {
      return text(reducer.absorb(carry, element.values[0]), " ", array,
                  "[e] = ", reducer.result(carry), ";");
    };
    return sink;
  }
  const std::string type = frame.printer.type(id);
  const std::size_t bytes = itemsize(frame.kernel[id].type);
  need_exchange(frame, bytes * static_cast<std::size_t>(sweep.layout.groups), bytes);
  afterwards.add("const ", type, " ", array, "_total = lz_scan_row<rows, ", sweep.layout.groups,
                 ", ", sweep.layout.width, ", ", type, ">(", array, ", ", reducer.result(carry),
                 ", ", Reducer(frame.kernel, id, false).fields()[0].initial, ", [](", type, " x, ",
                 type, " y) { return ", reducer.combine("x", "y"), "; }, shared);");
  if (frame.schedule.form == Form::streamed)
    afterwards.add(reducer.absorb(carry, array + "_total"));
  return sink;
}

}  // namespace

void start_phase(Frame& frame, ValueId id) {
  const Reducer reducer = reducer_of(frame, id);
  const Value& phase = frame.kernel[id];
  const std::string name = frame.printer.name(id);
  std::string members;
  for (const Reducer::Field& field : reducer.fields())
    members += text(type_name(field.type), " ", field.name, "; ");
  frame.out.add("struct ", name, "_type { ", members, "} ", name, "_state[",
                frame.schedule.outer_width, "];");
  for (const Reducer::Field& field : reducer.fields())
    frame.out.add(for_each_row(frame), state_of(frame, id)(field.name), " = ", field.initial, ";");
  if (phase.code == Code::scan && phase.operands.size() > 1) {
    const auto seed = [&](const Element& element) {
      return "if (slot > 0) " + reducer.absorb(state_of(frame, id), element.values[0]);
    };
    frame.sweeps.run(frame.outer_sweep(), {{{phase.operands[1]}, seed}});
  }
}

void print_step(Frame& frame, const Pass& pass) {
  const Sweep sweep = pass.row == 0 ? frame.outer_sweep() : frame.row_sweep(pass.row);
  std::vector<Sink> sinks;
  Lines afterwards;
  for (const ValueId id : pass.phases) {
    const bool is_scan = frame.kernel[id].code == Code::scan;
    sinks.push_back(is_scan ? scan_sink(frame, id, sweep, afterwards)
                            : reduction_sink(frame, id, sweep, afterwards));
  }
  std::vector<Store> direct;
  for (const Store& store : pass.stores) {
    if (const auto sink = staging_sink(frame, store, sweep, afterwards)) {
      sinks.push_back(*sink);
    } else {
      direct.push_back(store);
    }
  }
  frame.sweeps.run(sweep, sinks, direct);
  frame.out.append(afterwards);
  for (const ValueId id : pass.phases) {
    if (frame.kernel[id].code == Code::scan)
      frame.sweeps.known[id] = frame.printer.name(id) + "[e]";
  }
}

void finish_phase(Frame& frame, ValueId id) {
  if (frame.kernel[id].code != Code::reduce) return;
  const Reducer reducer = reducer_of(frame, id);
  const std::string name = frame.printer.name(id);
  const std::string own = frame.schedule.outer_width > 1 ? "[l]" : "[0]";
  std::size_t widest = 0;
  for (const Reducer::Field& field : reducer.fields())
    widest = std::max(widest, itemsize(field.type));
  need_exchange(frame, widest * reducer.fields().size(), widest * reducer.fields().size());

  frame.out.add(frame.printer.type(id), " ", name, "[", frame.schedule.outer_width, "];");
  frame.out.add(for_each_row(frame), "{");
  frame.out.add("const auto all = lz_reduce_row<rows>(", name, "_state", own, ", [](", name,
                "_type x, ", name, "_type y) {");
  frame.out.add(reducer.merge(members_of("x"), members_of("y")));
  frame.out.add("return x;");
  frame.out.add("}, shared);");
  frame.out.add(name, own, " = ", reducer.result(members_of("all")), ";");
  frame.out.add("}");
  frame.sweeps.known[id] = name + own;
}

}  // namespace lazuli::codegen::cuda
