#include "codegen/cuda/emit.hpp"

#include <algorithm>

#include "codegen/cuda/frame.hpp"
#include "codegen/expression.hpp"

namespace lazuli::codegen::cuda {
namespace {

std::string block_index(const Frame& frame) {
  return text("(", frame.printer.index_type(), ")blockIdx.x");
}

std::string plus(const std::string& begin, const std::string& offset) {
  return begin == "0" ? offset : text(begin, " + ", offset);
}

Grid print_elementwise(Frame& frame) {
  const Layout layout = frame.schedule.layouts.at(0);
  const int threads = frame.schedule.threads();
  const std::string offset = text(block_index(frame), " * ", threads * layout.size(),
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

/// Over a tile, with neighbouring threads on neighbouring lines or along one line.
Sweep tile_sweep(Frame& frame, bool goes_across) {
  const Tile& tile = frame.schedule.tile;
  const int fastest = goes_across ? tile.lines : tile.columns;
  Sweep sweep{.layout = frame.schedule.layouts.at(0),
              .row = 0,
              .position = "line * a.line + column",
              .guard = "top + i < lines && left + j < a.line"};
  sweep.preamble.add("const unsigned cell = threadIdx.x + u * ", frame.schedule.threads(), ";");
  sweep.preamble.add("const int ", goes_across ? "i" : "j", " = cell % ", fastest, ", ",
                     goes_across ? "j" : "i", " = cell / ", fastest, ";");
  sweep.preamble.add(
      "const ", frame.printer.index_type(),
      " line = lz_least(top + i, lines - 1), column = lz_least(left + j, a.line - 1);");
  for (const ValueId id : frame.kernel.live()) {
    const Value& value = frame.kernel[id];
    const bool is_digit = (value.code == Code::divide || value.code == Code::modulo) &&
                          frame.kernel[value.operands[0]].code == Code::coordinate;
    if (is_digit && value.number == tile.line)
      sweep.given[id] = value.code == Code::divide ? "line" : "column";
  }
  return sweep;
}

Grid print_tiled(Frame& frame) {
  const Tile& tile = frame.schedule.tile;
  Printer& printer = frame.printer;
  const std::int64_t tiles_in_line = ceil_div(tile.line, tile.columns);
  const std::string tiles = printer.extent("tiles_in_line", tiles_in_line);
  const std::string line = printer.extent("line", tile.line);
  const std::string first = printer.begin(0) == "0" ? "0" : text(printer.begin(0), " / ", line);
  frame.out.add("const ", printer.index_type(),
                " top = ", plus(first, text(block_index(frame), " / ", tiles, " * ", tile.lines)),
                ";");
  frame.out.add("const ", printer.index_type(), " left = ", block_index(frame), " % ", tiles, " * ",
                tile.columns, ";");
  frame.out.add("const ", printer.index_type(), " lines = ",
                frame.kernel.is_batched(0)
                    ? text(printer.end(0), " / ", line)
                    : printer.extent("lines", frame.kernel.outer / tile.line),
                ";");

  std::vector<Sink> sinks;
  SweepPrinter::Names cells;
  for (const ValueId id : tile.loads) {
    // An odd count of words in a line puts a column's cells in different banks.
    const std::size_t bytes = itemsize(frame.kernel[id].type);
    const std::size_t pitch =
        static_cast<std::size_t>(tile.columns) + std::max<std::size_t>(4 / bytes, 1);
    frame.out.add(printer.type(id), "* const tile_", printer.name(id), " = (", printer.type(id),
                  "*)(shared + ", frame.shared_bytes, ");");
    frame.shared_bytes += graph::round_up(pitch * static_cast<std::size_t>(tile.lines) * bytes);
    const std::string cell = text("tile_", printer.name(id), " + i * ", pitch, " + j");
    sinks.push_back({{id}, [cell](const Element& element) {
                       return text("lz_store<1>(", cell, ", &", element.values[0], ");");
                     }});
    cells[id] = text("lz_fetch(", cell, ")");
  }
  frame.sweeps.run(tile_sweep(frame, true), sinks);
  frame.out.add("__syncthreads();");
  for (const auto& [id, cell] : cells) frame.sweeps.known[id] = cell;
  frame.sweeps.run(tile_sweep(frame, false), {}, frame.kernel.stores);
  return {tile.line * tile.lines, tiles_in_line};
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
  const Grid grid = place_rows(frame, block_index(frame));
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
  frame.out.add("const ", printer.index_type(), " set = ", block_index(frame), " / ", groups, " * ",
                printer.extent("rows", fold.rows), ";");
  frame.out.add("const ", printer.index_type(), " first = set + ", block_index(frame), " % ",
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
                printer.pointer(folded.port), " + ", block_index(frame), " * ", length, ", ",
                length, ", folded, add, shared);");
  return {kernel.outer, kernel.outer / fold.rows * fold.groups};
}

Grid print_streamed(Frame& frame) {
  const Schedule& schedule = frame.schedule;
  Printer& printer = frame.printer;
  const std::int64_t row = schedule.layouts.begin()->first;
  const std::string index = printer.index_type();
  std::string begin = printer.begin(row);
  std::string end = printer.end(row);
  place_threads(frame);
  std::string block = block_index(frame);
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
