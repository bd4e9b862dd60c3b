// Reductions and scans along a row. A thread works through its own elements, and the prelude's
// templates combine the threads of the row.

#include "codegen/cuda/frame.hpp"
#include "codegen/expression.hpp"
#include "codegen/reducer.hpp"
#include "graph/dtypes.hpp"

namespace lazuli::codegen::cuda {
namespace {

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

/// The narrow integer that a sum's elements are widened from, if there is one.
ValueId narrow_source(const Kernel& kernel, ValueId id) {
  const Value& element = kernel[kernel[id].operands[0]];
  const bool is_widened = element.code == Code::map && element.as<graph::Op>() == graph::Op::cast &&
                          (element.type == int64 || element.type == uint64);
  if (kernel[id].as<graph::ReduceOp>() != graph::ReduceOp::sum || !is_widened) return none;
  const DType source = kernel[element.operands[0]].type;
  return !graph::is_inexact(source) && itemsize(source) <= 2 ? element.operands[0] : none;
}

/// A careful or a 64-bit sum is slow, so it takes in a step's elements as one plain partial sum.
Sink reduction_sink(Frame& frame, ValueId id, Lines& afterwards) {
  const Reducer reducer = reducer_of(frame, id);
  const Reducer::State state = state_of(frame, id);
  const ValueId narrow = narrow_source(frame.kernel, id);
  if (!reducer.is_careful() && narrow == none) {
    const auto absorb = [reducer, state](const Element& element) {
      return element.if_valid + reducer.absorb(state, element.values[0], element.values.back());
    };
    return {frame.kernel[id].operands, absorb, true};
  }
  const std::string part = frame.printer.name(id) + "_part";
  const std::string own = text(part, frame.schedule.outer_width > 1 ? "[l]" : "[0]");
  frame.out.add(narrow == none ? frame.printer.type(id) : "int", " ", part, "[",
                frame.schedule.outer_width, "] = {};");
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

/// With room to line the rows up with the vectors of their destination.
std::size_t staging_bytes(const Frame& frame, const Store& store) {
  const int elements = frame.schedule.threads() * frame.schedule.layouts.at(store.row).size();
  return static_cast<std::size_t>(elements) * itemsize(frame.kernel.ports[store.port].type) + 16;
}

/// Whether a store would write many parts of sectors, each of which costs the cache as much as a
/// whole one, although the block's rows lie end to end.
bool is_worth_staging(const Frame& frame, const Store& store) {
  constexpr std::size_t most_bytes = 48 << 10;
  const Schedule& schedule = frame.schedule;
  const Kernel& kernel = frame.kernel;
  if (schedule.form != Form::resident || schedule.is_strided || !schedule.transforms.empty() ||
      kernel.fold.rows != 0 || store.row == 0 || !is_row_major(kernel, store.address, store.row))
    return false;
  const Layout layout = schedule.layouts.at(store.row);
  const auto bytes = static_cast<int>(itemsize(kernel.ports[store.port].type));
  const bool is_short = layout.groups > 1 && schedule.along * layout.width * bytes <= 64;
  return (is_short || store.row % layout.width != 0) && staging_bytes(frame, store) <= most_bytes;
}

Sink staging_sink(Frame& frame, const Store& store, const Sweep& sweep, Lines& afterwards) {
  Printer& printer = frame.printer;
  const std::string array = text("staged_", store.port);
  const std::string length = printer.end(store.row);
  frame.need_shared(staging_bytes(frame, store));
  afterwards.add("lz_store_rows<rows, ", sweep.layout.groups, ", ", sweep.layout.width, ">(",
                 printer.pointer(store.port), " + (wanted - across) * ", length, ", (int)lz_least(",
                 printer.end(0), " - (wanted - across), rows::row_count), (int)", length, ", ",
                 array, ", shared);");
  return frame.sweeps.collect(sweep, store.value, array);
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
                            : reduction_sink(frame, id, afterwards));
  }
  std::vector<Store> direct;
  for (const Store& store : pass.stores) {
    if (is_worth_staging(frame, store)) {
      sinks.push_back(staging_sink(frame, store, sweep, afterwards));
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
