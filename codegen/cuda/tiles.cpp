// Elementwise work that reads a transposed array. A block loads a tile with its threads going
// across the lines, and works on it with them going along, so that both coalesce.
#include <algorithm>
#include <optional>
#include <utility>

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

/// Narrow elements enter a tile in squares of this side, where a line's neighbours are in memory's.
constexpr int square = 4;

/// The lanes that load a column of a square, if every load can take them as a vector.
std::optional<LaneGroup> square_lanes(const Frame& frame, const TileSide& lines) {
  const Kernel& kernel = frame.kernel;
  const Tile& tile = frame.schedule.tile;
  const LaneGroup group{0, square, tile.line, kernel.outer / tile.line % square != 0};
  const LaneAnalysis analysis(kernel, group);
  const auto is_narrow_vector = [&](ValueId id) {
    return itemsize(kernel[id].type) < 4 &&
           analysis.lanes(kernel[id].operands[0]) == Lanes::consecutive;
  };
  const bool fits = lines.is_moved && tile.lines >= square &&
                    frame.schedule.layouts.at(0).size() % (square * square) == 0;
  if (!fits || !std::ranges::all_of(tile.loads, is_narrow_vector)) return std::nullopt;
  return group;
}

/// Where group `u` starts, with neighbouring threads `width` apart along a side of `length` cells:
/// on that side, and then on the other.
std::pair<std::string, std::string> place_group(int threads, int length, int width,
                                                std::string_view u) {
  const int side = length / width;
  std::string fast = side <= threads
                         ? text("threadIdx.x % ", side)
                         : text("(threadIdx.x + ", u, " % ", side / threads, " * ", threads, ")");
  if (width > 1) fast += text(" * ", width);
  return {fast, side <= threads ? text("threadIdx.x / ", side, " + ", u, " * ", threads / side)
                                : text(u, " / ", side / threads)};
}

/// Over a tile. Group `u` starts at the cell in line `i` and column `j`.
Sweep tile_sweep(Frame& frame, const TileSide& lines, const TileSide& columns, Layout layout,
                 const std::string& i, const std::string& j) {
  const Tile& tile = frame.schedule.tile;
  Sweep sweep{.layout = layout,
              .row = 0,
              .position = "line * a.line + column",
              .guard = text(lines.is_own("i"), " && ", columns.is_own("j"))};
  sweep.preamble.add("const int i = ", i, ", j = ", j, ";");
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

std::string tile_of(Frame& frame, ValueId id) { return "tile_" + frame.printer.name(id); }

/// An odd count of words in a line puts a column's cells in different banks.
int pitch_of(const Frame& frame, ValueId id) {
  return frame.schedule.tile.columns +
         std::max(4 / static_cast<int>(itemsize(frame.kernel[id].type)), 1);
}

std::string cell_of(Frame& frame, ValueId id) {
  return text(tile_of(frame, id), " + i * ", pitch_of(frame, id), " + j");
}

void fill_by_cells(Frame& frame, const TileSide& lines, const TileSide& columns) {
  const Schedule& schedule = frame.schedule;
  const auto [i, j] = place_group(schedule.threads(), schedule.tile.lines, 1, "u");
  std::vector<Sink> sinks;
  for (const ValueId id : schedule.tile.loads) {
    sinks.push_back({{id}, [cell = cell_of(frame, id)](const Element& element) {
                       return text("lz_store<1>(", cell, ", &", element.values[0], ");");
                     }});
  }
  frame.sweeps.run(tile_sweep(frame, lines, columns, {schedule.layouts.at(0).size(), 1}, i, j),
                   sinks);
}

/// A thread turns each square in registers, so that it loads and stores whole words.
void fill_by_squares(Frame& frame, const TileSide& lines, const TileSide& columns,
                     const LaneGroup& lanes) {
  const Schedule& schedule = frame.schedule;
  const Layout layout{schedule.layouts.at(0).size() / square, square};
  const auto [i, j] =
      place_group(schedule.threads(), schedule.tile.lines, square, text("u / ", square));
  Sweep sweep =
      tile_sweep(frame, lines, columns, layout, i, text("(", j, ") * ", square, " + u % ", square));
  sweep.lanes = lanes;
  std::vector<Sink> sinks;
  Lines stores;
  for (const ValueId id : schedule.tile.loads) {
    const std::string array = frame.printer.name(id) + "_squares";
    sinks.push_back(frame.sweeps.collect(sweep, id, array));
    stores.add("if (u % ", square, " == 0) lz_store_turned<", square, ">(", cell_of(frame, id),
               ", ", pitch_of(frame, id), ", ", array, " + u * ", square, ");");
  }
  frame.sweeps.run(sweep, sinks);
  frame.out.add("LZ_UNROLLED(u, ", layout.groups, ") {");
  frame.out.append(sweep.preamble);
  frame.out.append(stores);
  frame.out.add("}");
}

void empty_tile(Frame& frame, const TileSide& lines, const TileSide& columns) {
  const Schedule& schedule = frame.schedule;
  const Layout layout = schedule.layouts.at(0);
  const auto [j, i] = place_group(schedule.threads(), schedule.tile.columns, layout.width, "u");
  Sweep sweep = tile_sweep(frame, lines, columns, layout, i, j);
  for (const ValueId id : schedule.tile.loads) {
    const std::string lanes = frame.printer.name(id) + "_turned";
    const int at_once =
        std::clamp(4 / static_cast<int>(itemsize(frame.kernel[id].type)), 1, layout.width);
    sweep.preamble.add(frame.printer.type(id), " ", lanes, "[", layout.width, "];");
    sweep.preamble.add("LZ_UNROLLED(k, ", layout.width / at_once, ") lz_load<", at_once, ">(",
                       lanes, " + k * ", at_once, ", ", cell_of(frame, id), " + k * ", at_once,
                       ");");
    frame.sweeps.known[id] = lanes + "[l]";
  }
  frame.sweeps.run(sweep, {}, frame.kernel.stores);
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

  for (const ValueId id : tile.loads) {
    frame.out.add(printer.type(id), "* const ", tile_of(frame, id), " = (", printer.type(id),
                  "*)(shared + ", frame.shared_bytes, ");");
    frame.shared_bytes +=
        graph::round_up(static_cast<std::size_t>(pitch_of(frame, id) * tile.lines) *
                        itemsize(frame.kernel[id].type));
  }
  if (const auto lanes = square_lanes(frame, lines)) {
    fill_by_squares(frame, lines, columns, *lanes);
  } else {
    fill_by_cells(frame, lines, columns);
  }
  frame.out.add("__syncthreads();");
  empty_tile(frame, lines, columns);
  return {tile.line * tile.lines, tiles_in_line};
}

}  // namespace lazuli::codegen::cuda
