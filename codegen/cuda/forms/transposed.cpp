#include "codegen/cuda/forms/transposed.hpp"

#include <algorithm>
#include <utility>

#include "codegen/cuda/builder.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

/// Four bytes make a word, so a thread turns squares of this side to load and store whole words.
constexpr int square = 4;

/// The length of line across which a load is nearest to contiguous, or 0 if a tile would not help.
std::int64_t contiguous_line(const Workload& work, const Traffic& traffic) {
  const Kernel& kernel = work.kernel;
  const auto is_index = [&](ValueId id) { return kernel[id].is_index(); };
  if (traffic.load == none || !kernel[traffic.load].is<Load>() ||
      !std::ranges::all_of(kernel.needs({&traffic.address, 1}), is_index))
    return 0;
  std::int64_t best = 0;
  std::int64_t best_stride = stride_of(kernel, traffic.address, outer_axis);
  // Every other element, as of interleaved pairs, is near enough as it is.
  if (best_stride * traffic.item_bytes <= 8 && best_stride <= 2) return 0;
  for (const std::int64_t line : divisors_of(kernel, outer_axis)) {
    const std::int64_t stride = stride_of(kernel, traffic.address, outer_axis, line);
    if (line >= gpu::warp / 2 && stride != 0 && stride < best_stride && work.outer % line == 0) {
      best = line;
      best_stride = stride;
    }
  }
  return best_stride * traffic.item_bytes < gpu::sector_bytes ? best : 0;
}

std::optional<LaneGroup> choose_squares(const Kernel& kernel, const TransposedSchedule& schedule) {
  const std::int64_t line_count = kernel.outer() / schedule.line_length;
  const LaneGroup group{outer_axis, square, schedule.line_length, line_count % square != 0};
  const LaneAnalysis analysis(kernel, group);
  const auto is_narrow_vector = [&](ValueId id) {
    return itemsize(kernel[id].type) < 4 &&
           analysis.lanes(kernel[id].operands[0]) == Lanes::consecutive;
  };
  const bool fits = schedule.lines.moves_back && schedule.lines.length >= square &&
                    schedule.layout.size() % (square * square) == 0;
  if (!fits || !std::ranges::all_of(schedule.loads, is_narrow_vector)) return {};
  return group;
}

/// One side of this block's tile.
struct PlacedSide {
  TransposedSchedule::Side side;
  Expr end, wanted, first;

  Expr coordinate(const Expr& cell) const {
    return side.moves_back ? first + cell : least(first + cell, end - 1);
  }
  Expr is_own(const Expr& cell) const {
    return side.moves_back ? wanted - first <= cell : first + cell < end;
  }
};

struct Cell {
  Expr line, column;
};

class TransposedEmitter {
 public:
  TransposedEmitter(const Kernel& kernel, const TransposedSchedule& schedule)
      : kernel_(kernel), schedule_(schedule), builder_(kernel), printer_(builder_.printer) {}

  GeneratedKernel run() {
    const std::int64_t tiles_in_line = ceil_div(schedule_.line_length, schedule_.columns.length);
    place_tile(tiles_in_line);
    for (const ValueId id : schedule_.loads) {
      const Expr type = pointer_to(printer_.type(id));
      const std::size_t cells = static_cast<std::size_t>(pitch(id)) * schedule_.lines.length;
      const Expr memory = builder_.reserve_shared(cells * itemsize(kernel_[id].type));
      tiles_[id] = builder_.out().let(type, printer_.new_name("tile"), cast(type, memory));
    }
    schedule_.squares ? fill_by_squares() : fill_by_cells();
    builder_.out().run(Expr("__syncthreads")());
    work_on_tile();
    return builder_.finish({schedule_.line_length * schedule_.lines.length, tiles_in_line},
                           TransposedSchedule::threads());
  }

 private:
  PlacedSide place_side(const TransposedSchedule::Side& side, const std::string& name,
                        const Expr& end, const Expr& start) {
    const Expr wanted = builder_.out().let(printer_.index_type(), name + "_wanted", start);
    if (!side.moves_back) return {side, end, wanted, wanted};
    return {side, end, wanted,
            builder_.out().let(printer_.index_type(), name + "_first",
                               least(wanted, end - side.length))};
  }

  void place_tile(std::int64_t tiles_in_line) {
    const std::int64_t count = kernel_.outer() / schedule_.line_length;
    const bool is_batched = kernel_.is_batched(outer_axis);
    const bool goes_down = schedule_.blocks_go_down;
    line_length_ = printer_.extent("line_length", schedule_.line_length);
    const Expr line_count = builder_.out().let(
        printer_.index_type(), "lines",
        is_batched ? printer_.end(outer_axis) / line_length_ : printer_.extent("lines", count));
    const Expr tiles = printer_.extent(
        "tiles", goes_down ? ceil_div(count, schedule_.lines.length) : tiles_in_line);
    const Expr fast = builder_.block_index() % tiles;
    const Expr slow = builder_.block_index() / tiles;
    const Expr earlier_lines = is_batched ? printer_.begin(outer_axis) / line_length_ : 0;
    lines_ = place_side(schedule_.lines, "line", line_count,
                        earlier_lines + (goes_down ? fast : slow) * schedule_.lines.length);
    columns_ = place_side(schedule_.columns, "column", line_length_,
                          (goes_down ? slow : fast) * schedule_.columns.length);
  }

  /// An odd count of words in a line puts a column's cells in different banks.
  int pitch(ValueId id) const {
    return schedule_.columns.length + std::max(4 / static_cast<int>(itemsize(kernel_[id].type)), 1);
  }
  Expr address(ValueId id, const Cell& cell) const {
    return tiles_.at(id) + cell.line * pitch(id) + cell.column;
  }

  /// Where a group starts, with neighbouring threads `width` apart along a side of `length` cells:
  /// on that side, and then on the other.
  static std::pair<Expr, Expr> start_of(const Expr& group, int length, int width) {
    const int threads = TransposedSchedule::threads();
    const Expr thread = KernelBuilder::thread_index();
    const int side = length / width;
    if (side <= threads)
      return {cast(int_type(), thread % side * width),
              cast(int_type(), thread / side + group * (threads / side))};
    return {cast(int_type(), (thread + group % (side / threads) * threads) * width),
            group / (side / threads)};
  }

  Group place(Block& out, const Cell& cell) {
    const Expr line = out.let(printer_.index_type(), "line", lines_.coordinate(cell.line));
    const Expr column = out.let(printer_.index_type(), "column", columns_.coordinate(cell.column));
    Group group{line * line_length_ + column,
                lines_.is_own(cell.line) && columns_.is_own(cell.column)};
    for (const ValueId id : kernel_.live<Division>()) {
      const auto [divisor, gives_remainder] = kernel_[id].as<Division>();
      if (divisor == schedule_.line_length && kernel_[kernel_[id].operands[0]].is<Coordinate>())
        group.indices[id] = gives_remainder ? column : line;
    }
    return group;
  }

  void fill_by_cells() {
    const auto cell_of = [this](const Expr& group) {
      const auto [line, column] = start_of(group, schedule_.lines.length, 1);
      return Cell{line, column};
    };
    std::vector<Sink> sinks;
    for (const ValueId id : schedule_.loads) {
      sinks.push_back({{id}, [&, id](Block& out, const Element& element) {
                         out.run(Expr("lz_store")
                                     .of(1)(address(id, cell_of(element.group)),
                                            address_of(element.values[0])));
                       }});
    }
    builder_.sweeps.run({{schedule_.layout.size(), 1},
                         outer_axis,
                         [&](Block& out, const Expr& group) { return place(out, cell_of(group)); }},
                        sinks);
  }

  void fill_by_squares() {
    const auto cell_of = [this](const Expr& group) {
      const auto [line, column] = start_of(group / square, schedule_.lines.length, square);
      return Cell{line, column * square + group % square};
    };
    const Sweep sweep{
        .layout = {schedule_.layout.size() / square, square},
        .axis = outer_axis,
        .place = [&](Block& out, const Expr& group) { return place(out, cell_of(group)); },
        .lanes = schedule_.squares};
    std::vector<Sink> sinks;
    std::map<ValueId, Expr> arrays;
    for (const ValueId id : schedule_.loads)
      arrays[id] = builder_.sweeps.collect(sweep, id, "squares", sinks);
    builder_.sweeps.run(sweep, sinks);
    const Loop squares = builder_.out().unrolled("s", sweep.layout.groups / square);
    for (const ValueId id : schedule_.loads) {
      squares.body.run(Expr("lz_store_turned")
                           .of(square)(address(id, cell_of(squares.index * square)), pitch(id),
                                       arrays[id] + squares.index * (square * square)));
    }
  }

  void work_on_tile() {
    const int width = schedule_.layout.width;
    const auto place_and_load = [&](Block& out, const Expr& index) {
      const auto [column, line] = start_of(index, schedule_.columns.length, width);
      Group group = place(out, {line, column});
      for (const ValueId id : schedule_.loads) {
        const int at_once = std::clamp(4 / static_cast<int>(itemsize(kernel_[id].type)), 1, width);
        const Expr lanes = out.array(printer_.type(id), printer_.name(id), width);
        const Loop words = out.unrolled("k", width / at_once);
        const Expr lane = words.index * at_once;
        words.body.run(
            Expr("lz_load").of(at_once)(lanes + lane, address(id, {line, column}) + lane));
        group.data[id] = {lanes, Held::Per::lane};
      }
      return group;
    };
    builder_.sweeps.run({schedule_.layout, outer_axis, place_and_load}, {}, kernel_.stores);
  }

  const Kernel& kernel_;
  const TransposedSchedule& schedule_;
  KernelBuilder builder_;
  ValuePrinter& printer_;
  Expr line_length_;
  PlacedSide lines_, columns_;
  std::map<ValueId, Expr> tiles_;
};

}  // namespace

std::optional<TransposedSchedule> choose_transposed(const Workload& work) {
  const Kernel& kernel = work.kernel;
  if (!work.rows.empty() || work.outer < work.one_wave()) return {};
  TransposedSchedule schedule;
  std::int64_t& line = schedule.line_length;
  const int cells =
      std::min(tuning::tile_bytes / static_cast<int>(work.item_bytes), tuning::most_tile_elements);
  std::int64_t bytes = 0;
  for (const Traffic& traffic : work.traffic) {
    const std::int64_t own = contiguous_line(work, traffic);
    if (own == 0 || (line != 0 && own != line) || kernel.outer() % own != 0) continue;
    bytes += traffic.item_bytes * cells * 5 / 4;  // the padding adds at most a quarter
    if (bytes > tuning::most_tile_bytes) break;
    line = own;
    schedule.loads.push_back(traffic.load);
  }
  if (schedule.loads.empty()) return {};

  // Wide tiles suit the stores, which lose more than loads do by ending inside a sector.
  const bool moves_words = work.item_bytes < 4 && line % 4 == 0;
  const int lines =
      std::max(power_of_two(work.outer / line, moves_words ? 2 * gpu::warp : gpu::warp),
               cells / power_of_two(line, cells));
  const int columns = cells / lines;
  const std::int64_t line_count = kernel.outer() / line;
  const bool is_batched = kernel.is_batched(outer_axis);
  schedule.lines = {lines, !is_batched && line_count >= lines};
  schedule.columns = {columns, line >= columns};
  schedule.blocks_go_down = !is_batched && ceil_div(line_count, lines) < ceil_div(line, columns);
  // Narrow elements leave a tile four at a time, or the instructions would outlast the memory.
  const int width = moves_words && line >= columns ? 4 : 1;
  schedule.layout = {cells / TransposedSchedule::threads() / width, width};
  schedule.squares = choose_squares(kernel, schedule);
  return schedule;
}

std::string TransposedSchedule::name() const {
  return text("tiles of ", lines.length, " x ", columns.length);
}

std::string TransposedSchedule::describe(const Kernel& /*kernel*/) const {
  return text(threads(), " threads, each with ", layout.describe(), "; lines of ", line_length,
              "; tiled loads: ", loads.size(), squares ? ", by squares" : "", "; blocks go ",
              blocks_go_down ? "down" : "along");
}

void TransposedSchedule::verify(const Kernel& kernel) const {
  LAZULI_CHECK(kernel.outer() % line_length == 0, "lines of ", line_length, " in ", kernel.outer());
  LAZULI_CHECK(threads() * layout.size() == lines.length * columns.length, "a tile is not covered");
}

GeneratedKernel TransposedSchedule::emit(const Kernel& kernel) const {
  return TransposedEmitter(kernel, *this).run();
}

}  // namespace lazuli::codegen::cuda
