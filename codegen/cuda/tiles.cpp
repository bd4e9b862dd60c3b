// Elementwise work that reads a transposed array. A block loads a tile with its threads going
// across the lines, and works on it with them going along, so that both coalesce.
#include <algorithm>

#include "codegen/cuda/frame.hpp"

namespace lazuli::codegen::cuda {
namespace {

/// A tile that would overhang is moved back, which spares every access a clamp; it then stores
/// only what its neighbour does not. Where there is no room for that, it stays and is clamped.
struct TileSide {
  std::string name, end;
  int length;
  bool is_moved;

  void place(Frame& frame, const std::string& wanted) const {
    frame.out.add(
        "const ", frame.printer.index_type(), " ", name, "_wanted = ", wanted, ", ", name,
        "_first = ",
        is_moved ? text("lz_least(", name, "_wanted, ", end, " - ", length, ")") : name + "_wanted",
        ";");
  }
  std::string at(std::string_view cell) const {
    return is_moved ? text(name, "_first + ", cell)
                    : text("lz_least(", name, "_first + ", cell, ", ", end, " - 1)");
  }
  std::string is_own(std::string_view cell) const {
    return is_moved ? text(cell, " >= ", name, "_wanted - ", name, "_first")
                    : text(name, "_first + ", cell, " < ", end);
  }
};

/// Over a tile, with neighbouring threads on neighbouring lines or along one line.
Sweep tile_sweep(Frame& frame, const TileSide& lines, const TileSide& columns, bool goes_across) {
  const Tile& tile = frame.schedule.tile;
  const int threads = frame.schedule.threads();
  Layout layout = frame.schedule.layouts.at(0);
  if (goes_across) layout = {layout.size(), 1};
  const int side = goes_across ? tile.lines : tile.columns / layout.width;
  std::string fast = side <= threads
                         ? text("threadIdx.x % ", side)
                         : text("(threadIdx.x + u % ", side / threads, " * ", threads, ")");
  if (layout.width > 1) fast += text(" * ", layout.width);
  const std::string slow = side <= threads ? text("threadIdx.x / ", side, " + u * ", threads / side)
                                           : text("u / ", side / threads);
  Sweep sweep{.layout = layout,
              .row = 0,
              .position = "line * a.line + column",
              .guard = text(lines.is_own("i"), " && ", columns.is_own("j"))};
  sweep.preamble.add("const int i = ", goes_across ? fast : slow,
                     ", j = ", goes_across ? slow : fast, ";");
  sweep.preamble.add("const ", frame.printer.index_type(), " line = ", lines.at("i"),
                     ", column = ", columns.at("j"), ";");
  for (const ValueId id : frame.kernel.live()) {
    const Value& value = frame.kernel[id];
    const bool is_digit = (value.code == Code::divide || value.code == Code::modulo) &&
                          frame.kernel[value.operands[0]].code == Code::coordinate;
    if (is_digit && value.number == tile.line)
      sweep.given[id] = value.code == Code::divide ? "line" : "column";
  }
  return sweep;
}

}  // namespace

Grid print_tiled(Frame& frame) {
  const Tile& tile = frame.schedule.tile;
  Printer& printer = frame.printer;
  const std::int64_t tiles_in_line = ceil_div(tile.line, tile.columns);
  const std::int64_t line_count = frame.kernel.outer / tile.line;
  const std::string line = printer.extent("line", tile.line);
  const bool is_batched = frame.kernel.is_batched(0);
  frame.out.add(
      "const ", printer.index_type(), " lines = ",
      is_batched ? text(printer.end(0), " / ", line) : printer.extent("lines", line_count), ";");
  // Blocks go along the shorter side first, so that tiles which share a sector run together.
  const bool goes_down = !is_batched && ceil_div(line_count, tile.lines) < tiles_in_line;
  const std::string side =
      printer.extent("tiles", goes_down ? ceil_div(line_count, tile.lines) : tiles_in_line);
  const std::string top =
      text(frame.block_index(), goes_down ? " % " : " / ", side, " * ", tile.lines);
  const TileSide lines{"line", "lines", tile.lines, !is_batched && line_count >= tile.lines};
  const TileSide columns{"column", line, tile.columns, tile.line >= tile.columns};
  lines.place(frame, is_batched ? text(printer.begin(0), " / ", line, " + ", top) : top);
  columns.place(frame,
                text(frame.block_index(), goes_down ? " / " : " % ", side, " * ", tile.columns));

  std::vector<Sink> sinks;
  SweepPrinter::Names cells;
  Lines reads;
  const int width = frame.schedule.layouts.at(0).width;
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
    const std::string lanes = printer.name(id) + "_turned";
    reads.add(printer.type(id), " ", lanes, "[", width, "];");
    const auto at_once = std::min(static_cast<int>(std::max<std::size_t>(4 / bytes, 1)), width);
    reads.add("LZ_UNROLLED(k, ", width / at_once, ") lz_load<", at_once, ">(", lanes, " + k * ",
              at_once, ", ", cell, " + k * ", at_once, ");");
    cells[id] = lanes + "[l]";
  }
  frame.sweeps.run(tile_sweep(frame, lines, columns, true), sinks);
  frame.out.add("__syncthreads();");
  for (const auto& [id, cell] : cells) frame.sweeps.known[id] = cell;
  Sweep along = tile_sweep(frame, lines, columns, false);
  along.preamble.append(reads);
  frame.sweeps.run(along, {}, frame.kernel.stores);
  return {tile.line * tile.lines, tiles_in_line};
}

}  // namespace lazuli::codegen::cuda
