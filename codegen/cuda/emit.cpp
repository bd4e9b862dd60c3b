#include "codegen/cuda/emit.hpp"

#include <algorithm>

#include "codegen/cuda/frame.hpp"
#include "codegen/expression.hpp"

namespace lazuli::codegen::cuda {
namespace {

std::string plus(const std::string& begin, const std::string& offset) {
  return begin == "0" ? offset : text(begin, " + ", offset);
}

Grid print_elementwise(Frame& frame) {
  const Layout layout = frame.schedule.layouts.at(0);
  const int threads = frame.schedule.threads();
  const std::string offset = text(frame.block_index(), " * ", threads * layout.size(),
                                  " + (int)threadIdx.x * ", layout.width);
  frame.out.add("const ", frame.printer.index_type(),
                " first = ", plus(frame.printer.begin(0), offset), ";");
  frame.sweeps.run({.layout = layout,
                    .row = 0,
                    .position = text("first + u * ", threads * layout.width),
                    .end = frame.printer.end(0),
                    .is_ragged = frame.kernel.outer % layout.width != 0},
                   {}, frame.kernel.stores);
  return {std::int64_t{threads} * layout.size()};
}

void place_threads(Frame& frame) {
  const Schedule& schedule = frame.schedule;
  frame.out.add("using rows = lz_rows<", schedule.along, ", ", schedule.across, ", ",
                schedule.is_strided ? "true" : "false", ">;");
  frame.out.add("const int along = rows::along(), across = rows::across();");
}

void place_row(Frame& frame, const std::string& wanted, const std::string& end) {
  const int width = frame.schedule.outer_width;
  frame.out.add("const ", frame.printer.index_type(), " wanted = ", wanted,
                ", o = lz_least(wanted, ", end, " - ", width, ");");
  frame.out.add("const bool is_row = wanted < ", end, ";");
}

/// Block `block` takes the rows from that many blocks' worth on.
Grid place_rows(Frame& frame, const std::string& block) {
  const Schedule& schedule = frame.schedule;
  std::string offset = text(block, " * ", schedule.across, " + across");
  if (schedule.outer_width > 1) offset = text("(", offset, ") * ", schedule.outer_width);
  place_row(frame, plus(frame.printer.begin(0), offset), frame.printer.end(0));
  return {std::int64_t{schedule.across} * schedule.outer_width, schedule.slots};
}

void print_resident_pass(Frame& frame, const Pass& pass) {
  if (!pass.phases.empty() && frame.kernel[pass.phases[0]].code == Code::fft) {
    print_transform(frame, pass.phases[0]);
    return;
  }
  for (const ValueId id : pass.phases) start_phase(frame, id);
  print_step(frame, pass);
  for (const ValueId id : pass.phases) finish_phase(frame, id);
}

Grid print_resident(Frame& frame) {
  place_threads(frame);
  const Grid grid = place_rows(frame, frame.block_index());
  for (const Pass& pass : order_passes(frame.kernel, false)) print_resident_pass(frame, pass);
  return grid;
}

/// A block takes one group of rows, `across` at a time, and keeps their sum in registers.
Grid print_folded(Frame& frame) {
  const Kernel& kernel = frame.kernel;
  const Fold& fold = kernel.fold;
  Printer& printer = frame.printer;
  const Store folded = *std::find_if(kernel.stores.begin(), kernel.stores.end(),
                                     [](const Store& store) { return store.address == none; });
  const Layout layout = frame.schedule.layouts.at(folded.row);
  const DType type = kernel.ports[folded.port].type;
  const std::string add =
      expression(graph::Op::add, type, std::array{TypedName{"x", type}, TypedName{"y", type}});

  place_threads(frame);
  const std::string groups = printer.extent("groups", fold.groups);
  frame.out.add("const ", printer.index_type(), " set = ", frame.block_index(), " / ", groups,
                " * ", printer.extent("rows", fold.rows), ";");
  frame.out.add("const ", printer.index_type(), " first = set + ", frame.block_index(), " % ",
                groups, " * ", printer.extent("group", fold.group), ";");
  frame.out.add("const ", printer.index_type(), " last = lz_least(first + a.group, set + a.rows);");
  frame.out.add("const auto add = [](", type_name(type), " x, ", type_name(type), " y) { return ",
                add, "; };");
  frame.out.add(type_name(type), " folded[", layout.size(), "] = {};");
  frame.out.add("LZ_ROLLED for (", printer.index_type(),
                " next = first; next < last; next += ", frame.schedule.across, ") {");
  place_row(frame, "next + across", "last");
  for (Pass pass : order_passes(kernel, false)) {
    if (std::erase_if(pass.stores, [](const Store& store) { return store.address == none; }) == 0) {
      print_resident_pass(frame, pass);
      continue;
    }
    const auto absorb = [](const Element& element) {
      return text("if (is_row) folded[e] = add(folded[e], ", element.values[0], ");");
    };
    frame.sweeps.run(frame.row_sweep(folded.row), {{{folded.value}, absorb}}, pass.stores);
  }
  frame.out.add("}");
  if (frame.schedule.across > 1)
    frame.need_shared(static_cast<std::size_t>(frame.schedule.threads() * layout.size()) *
                      itemsize(type));
  const std::string length = printer.end(folded.row);
  frame.out.add("lz_store_folded<rows, ", layout.groups, ", ", layout.width, ">(",
                printer.pointer(folded.port), " + ", frame.block_index(), " * ", length, ", ",
                length, ", folded, add, shared);");
  return {kernel.outer, kernel.outer / fold.rows * fold.groups};
}

void share_vectors(Frame& frame) {
  constexpr std::size_t most_bytes = 48 << 10;
  for (const ValueId id : frame.kernel.live(Code::vector)) {
    const Value& vector = frame.kernel[id];
    const Port& port = frame.kernel.ports[vector.port];
    const std::size_t bytes =
        graph::round_up(static_cast<std::size_t>(port.count) * itemsize(port.type));
    if (vector.has_outer || frame.shared_bytes + bytes > most_bytes) continue;
    const std::string copy = frame.printer.name(id) + "_rows";
    frame.out.add("const auto* const ", copy, " = lz_share<", frame.schedule.threads(),
                  ">(shared + ", frame.shared_bytes, ", ", frame.printer.pointer(vector.port), ", ",
                  frame.printer.extent(copy + "_count", port.count), ");");
    frame.printer.redirect(vector.port, copy);
    frame.shared_bytes += bytes;
  }
}

/// Computes ahead of the loop what a row's elements share. The compiler will not move loads there.
void hoist_row_values(Frame& frame) {
  const Kernel& kernel = frame.kernel;
  const Sweep sweep = frame.outer_sweep();
  std::set<ValueId> shared;
  for (const ValueId id : kernel.live()) {
    for (const ValueId operand : kernel[id].operands) {
      const Value& value = kernel[operand];
      if (kernel[id].row != 0 && value.row == 0 && value.has_outer && !value.is_index())
        shared.insert(operand);
    }
  }
  for (const ValueId id : shared) {
    if (!sweep.lanes_are_outer) {
      frame.sweeps.invariant(id);
      continue;
    }
    const std::string array = frame.printer.name(id) + "_of_row";
    frame.sweeps.run(sweep, {frame.sweeps.collect(sweep, id, array)});
    frame.sweeps.known[id] = array + "[l]";
  }
}

Grid print_streamed(Frame& frame) {
  const Schedule& schedule = frame.schedule;
  Printer& printer = frame.printer;
  const std::int64_t row = schedule.layouts.begin()->first;
  const std::string index = printer.index_type();
  std::string begin = printer.begin(row);
  std::string end = printer.end(row);
  place_threads(frame);
  std::string block = frame.block_index();
  if (schedule.slots > 1 || frame.kernel.is_batched(row)) {
    frame.out.add("const unsigned blocks = gridDim.x / (unsigned)",
                  printer.extent("slots", schedule.slots), ";");
    frame.out.add("const ", index, " part = blockIdx.x / blocks, slot = part",
                  printer.earlier_slots(schedule.slots), ";");
    block = text("(", index, ")(blockIdx.x % blocks)");
    begin = plus(begin, "part * " + printer.extent("span", schedule.span));
    end = text("lz_least(begin + a.span, ", end, ")");
  }
  const Grid grid = place_rows(frame, block);
  frame.out.add("const ", index, " begin = ", begin, ", end = ", end, ";");

  std::vector<Pass> passes = order_passes(frame.kernel, false);
  const auto per_row =
      std::find_if(passes.begin(), passes.end(), [](const Pass& pass) { return pass.row == 0; });
  const auto each_phase = [&](auto print) {
    for (const Pass& pass : passes) {
      for (const ValueId id : pass.phases) print(frame, id);
    }
  };
  each_phase(start_phase);
  hoist_row_values(frame);
  if (schedule.shares_vectors) share_vectors(frame);
  const SweepPrinter::Names outside = frame.sweeps.known;
  frame.out.add("LZ_ROLLED for (", index, " next = begin; next < end; next += ",
                schedule.along * schedule.layouts.at(row).size(), ") {");
  std::for_each(passes.begin(), per_row, [&](const Pass& pass) { print_step(frame, pass); });
  frame.out.add("}");
  frame.sweeps.known = outside;
  each_phase(finish_phase);
  if (per_row != passes.end()) print_step(frame, *per_row);
  return grid;
}

Grid print_body(Frame& frame) {
  switch (frame.schedule.form) {
    case Form::elementwise:
      return print_elementwise(frame);
    case Form::tiled:
      return print_tiled(frame);
    case Form::streamed:
      return print_streamed(frame);
    default:
      return frame.kernel.fold.rows != 0 ? print_folded(frame) : print_resident(frame);
  }
}

std::string describe(const Schedule& schedule) {
  if (schedule.form == Form::elementwise) return "elementwise";
  if (schedule.form == Form::tiled)
    return text("tiles of ", schedule.tile.lines, " x ", schedule.tile.columns);
  return text(schedule.is_strided ? "strided rows " : "rows ",
              schedule.form == Form::resident ? "on chip" : "streamed",
              schedule.slots > 1 ? text(" in ", schedule.slots, " parts") : "");
}

}  // namespace

Sweep Frame::row_sweep(std::int64_t row) {
  const Layout layout = schedule.layouts.at(row);
  Sweep sweep{.layout = layout,
              .row = row,
              .position = text("(along + u * ", schedule.along, ")"),
              .guard = "is_row"};
  if (layout.width > 1) sweep.position += text(" * ", layout.width);
  sweep.is_ragged = row % layout.width != 0;
  if (schedule.form == Form::streamed) {
    sweep.position = "next + " + sweep.position;
    sweep.end = "end";
    sweep.lanes_are_outer = schedule.outer_width > 1;
    sweep.layout.width *= schedule.outer_width;
  } else if (row != std::int64_t{schedule.along} * layout.size()) {
    // A transform's lengths are part of its code anyway.
    sweep.end = schedule.transforms.empty() ? printer.end(row) : text(row);
  }
  return sweep;
}

Sweep Frame::outer_sweep() const {
  return {.layout = {.width = schedule.outer_width},
          .lanes_are_outer = schedule.outer_width > 1,
          .guard = "is_row && along == 0"};
}

GeneratedKernel emit(const Kernel& kernel, const Schedule& schedule) {
  Frame frame(kernel, schedule);
  const Grid grid = print_body(frame);

  Lines lines = frame.functions;
  if (!frame.table.empty()) {
    lines.add("extern \"C\" { __device__ lz_bytes<16> lz_table[", frame.table.size() / 16, "]; }");
    lines.add();
  }
  const std::string bounds = schedule.blocks_per_processor > 1
                                 ? text(schedule.threads(), ", ", schedule.blocks_per_processor)
                                 : text(schedule.threads());
  lines.add("extern \"C\" __global__ void __launch_bounds__(", bounds,
            ") lz_kernel(const lz_arguments a) {");
  if (schedule.form != Form::elementwise) lines.add("LZ_SHARED_BYTES(shared);");
  lines.add("lz_follow_earlier_work();");
  lines.append(frame.out);
  lines.add("}");

  GeneratedKernel generated = frame.printer.finish(lines);
  generated.source.table = std::move(frame.table);
  generated.source.threads = schedule.threads();
  generated.source.shared_bytes = frame.shared_bytes;
  generated.grid = grid;
  generated.form = describe(schedule);
  return generated;
}

}  // namespace lazuli::codegen::cuda
