#include "codegen/cuda/schedule.hpp"

#include <algorithm>
#include <bit>

#include "codegen/traffic.hpp"

namespace lazuli::codegen::cuda {
namespace {

constexpr int block_threads = 256;

constexpr int warp = 32;
constexpr std::int64_t vector_bytes = 16;
constexpr std::int64_t sector_bytes = 32;
/// What a thread should have in flight to keep the memory busy.
constexpr std::int64_t flight_bytes = 64;
/// Past this many unrolled operations, more of them only slow the compiler.
constexpr std::int64_t most_unrolled = 768;
/// One block gets through this many elements in about the time that a second launch takes.
constexpr std::int64_t unsplit_elements = 32768;
constexpr std::int64_t most_slots = 4096;

int power_of_two(std::int64_t at_least, int most) {
  return static_cast<int>(
      std::min<std::uint64_t>(std::bit_ceil(static_cast<std::uint64_t>(at_least)), most));
}

class Scheduler {
 public:
  Scheduler(const Kernel& kernel, const graph::Target& target)
      : kernel_(kernel),
        processors_(target.processors),
        streams_(streams_of(kernel)),
        rows_(kernel.rows()),
        outer_(kernel.extent_in_launch(0)) {
    for (const Stream& stream : streams_) {
      item_bytes_ = std::max(item_bytes_, stream.item_bytes);
    }
    for (const ValueId id : kernel.live(Code::load)) {
      const bool is_per_element = rows_.empty() ? kernel[id].has_outer : kernel[id].row != 0;
      if (is_per_element) loaded_bytes_ += static_cast<std::int64_t>(itemsize(kernel[id].type));
    }
    if (streams_.empty()) item_bytes_ = 4;
  }

  Schedule run() {
    if (rows_.empty()) {
      if (!choose_tile()) choose_elementwise();
    } else if (!kernel_.is_resident && !has_scan() && !kernel_.live(Code::dot).empty()) {
      choose_for_products();
    } else if (kernel_.fold.rows != 0 || !is_strided()) {
      choose_along();
    } else if (kernel_.is_resident) {
      choose_resident_across();
    } else {
      choose_streamed_across();
    }
    return schedule_;
  }

 private:
  /// The widest vector along a coordinate that most of the traffic can use.
  int vector_width(std::int64_t row, bool may_be_ragged, bool is_moved_back = false) const {
    for (auto width = static_cast<int>(vector_bytes / item_bytes_); width > 1; width /= 2) {
      if (kernel_.extent_in_launch(row) % width != 0 && (!may_be_ragged || kernel_.is_batched(row)))
        continue;
      if (!may_be_ragged && (row == 0 ? kernel_.outer : row) % width != 0) continue;
      const LaneAnalysis analysis(kernel_, {row, width, 1, is_moved_back});
      std::int64_t balance = 0;
      for (const Stream& stream : streams_) {
        const Lanes lanes = analysis.lanes(stream.address);
        // A lone draw wastes the rest of its block, which is worse than any scattered load.
        const std::int64_t weight = stream.item_bytes * (stream.is_memory ? 1 : 4);
        if (lanes != Lanes::uniform) balance += lanes == Lanes::consecutive ? weight : -weight;
      }
      if (balance >= 0) return width;
    }
    return 1;
  }

  /// Whether arithmetic, and not memory, is what an element's time goes to.
  bool is_compute_bound() const {
    constexpr std::int64_t draw_cost = 24;
    std::int64_t cost = draw_cost * std::ssize(kernel_.live(Code::draw));
    for (const ValueId id : kernel_.live(Code::map))
      cost += graph::info(kernel_[id].as<graph::Op>()).cost;
    return cost > 6 * std::max(loaded_bytes_, item_bytes_);
  }

  /// Enough groups to keep the memory busy, and to share a long computation's constants.
  int groups_in_flight(int width) const {
    const std::int64_t wanted = flight_bytes / (std::max(loaded_bytes_, item_bytes_) * width) *
                                (is_compute_bound() ? 2 : 1);
    const std::int64_t affordable = most_unrolled / (std::ssize(kernel_.live()) * width);
    const std::int64_t most = width == 1 && item_bytes_ < 4 ? 16 : 8;
    const std::int64_t groups = std::clamp<std::int64_t>(std::min(wanted, affordable), 1, most);
    return static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(groups)));
  }

  bool has_scan() const { return !kernel_.live(Code::scan).empty(); }

  /// The rows that lie side by side in memory.
  std::int64_t neighbours() const { return std::min(longest_run(kernel_, 0), outer_); }

  bool is_strided() const {
    // A strided scan gives each row one thread, which needs many rows side by side.
    const bool is_narrow_scan = has_scan() && neighbours() < warp / 2 && rows_[0] > warp;
    // A few short rows side by side fill the same lines of cache, and can then use shuffles.
    const bool are_interleaved =
        neighbours() * item_bytes_ <= vector_bytes && rows_[0] >= warp / 2 && rows_[0] <= 1024;
    return rows_are_strided(kernel_) && !is_narrow_scan && !are_interleaved;
  }

  void choose_elementwise() {
    schedule_.across = block_threads;
    Layout& layout = schedule_.layouts[0];
    // Small work is bound by latency, and one kernel then serves every size.
    if (outer_ < processors_ * most_threads) return;
    layout.width = vector_width(0, true);
    const int groups = groups_in_flight(layout.width);
    if (outer_ >= processors_ * 2 * most_threads * layout.width * groups) layout.groups = groups;
  }

  /// The divisor of the outer coordinate across which a load is nearest to contiguous, if that is
  /// much nearer than from one element to the next.
  std::int64_t contiguous_line(const Stream& stream) const {
    std::int64_t best = 0;
    std::int64_t best_stride = stride_of(kernel_, stream.address, 0);
    if (best_stride * stream.item_bytes <= 8 && best_stride <= 2) return 0;
    for (const std::int64_t line : divisors_of(kernel_, 0)) {
      const std::int64_t stride = stride_of(kernel_, stream.address, 0, line);
      if (line >= warp / 2 && stride != 0 && stride < best_stride && outer_ % line == 0) {
        best = line;
        best_stride = stride;
      }
    }
    return best_stride * stream.item_bytes < sector_bytes ? best : 0;
  }

  bool choose_tile() {
    constexpr std::int64_t tile_bytes = 16 << 10;
    constexpr std::int64_t most_tile_bytes = 40 << 10;
    if (outer_ < processors_ * most_threads) return false;
    Tile& tile = schedule_.tile;
    std::int64_t bytes = 0;
    const int elements = static_cast<int>(std::min<std::int64_t>(tile_bytes / item_bytes_, 8192));
    for (const Stream& stream : streams_) {
      const bool is_plain = stream.load != none && kernel_[stream.load].code == Code::load &&
                            !reads_data(stream.address);
      const std::int64_t line = is_plain ? contiguous_line(stream) : 0;
      if (line == 0 || (tile.line != 0 && line != tile.line) || kernel_.outer % line != 0) continue;
      bytes += stream.item_bytes * elements * 5 / 4;
      if (bytes > most_tile_bytes) break;
      tile.line = line;
      tile.loads.push_back(stream.load);
    }
    if (tile.loads.empty()) return false;

    // Wide tiles suit the stores, which lose more than loads do by ending inside a sector.
    const int side = item_bytes_ >= 4 || tile.line % 4 != 0 ? warp : 2 * warp;
    tile.lines = std::max(power_of_two(outer_ / tile.line, side),
                          elements / power_of_two(tile.line, elements));
    tile.columns = elements / tile.lines;
    schedule_.form = Form::tiled;
    schedule_.across = block_threads;
    // Narrow elements leave a tile four at a time, or the instructions would outlast the memory.
    const int width = item_bytes_ < 4 && tile.line % 4 == 0 && tile.line >= tile.columns ? 4 : 1;
    schedule_.layouts[0] = {elements / block_threads / width, width};
    return true;
  }

  bool reads_data(ValueId address) const {
    const std::vector<ValueId> parts = kernel_.cone({&address, 1}, [](ValueId) { return false; });
    return std::any_of(parts.begin(), parts.end(),
                       [this](ValueId id) { return !kernel_[id].is_index(); });
  }

  void choose_along() {
    // Rows of an odd length start unaligned; then only narrow types gain from vectors.
    const bool may_be_ragged = kernel_.outer == 1 || item_bytes_ < 4;
    const std::int64_t length = kernel_.extent_in_launch(rows_[0]);
    int width = length * item_bytes_ < vector_bytes ? 1 : vector_width(rows_[0], false);
    if (may_be_ragged && length * item_bytes_ >= vector_bytes && width * item_bytes_ < 8)
      width = vector_width(rows_[0], true);
    const std::int64_t units = ceil_div(length, width);
    // Work between phases runs best on many threads with a few elements each.
    const int groups = kernel_.is_resident ? std::max(8 / width, units > most_threads / 2 ? 4 : 2)
                                           : groups_in_flight(width);
    const bool takes_turns = kernel_.is_batched(rows_[0]);
    if (!kernel_.is_resident && (takes_turns || units > std::int64_t{block_threads} * groups)) {
      schedule_.form = Form::streamed;
      schedule_.along = block_threads;
      schedule_.layouts[rows_[0]] = {groups, width};
      choose_slots(outer_, length, 1, std::int64_t{block_threads} * groups * width);
      return;
    }

    int along = power_of_two(ceil_div(units, groups), most_threads);
    if (length * item_bytes_ > sector_bytes)
      along = std::max(along, power_of_two(sector_bytes / (width * item_bytes_), warp));

    schedule_.form = Form::resident;
    schedule_.along = along;
    schedule_.across = std::max(block_threads / along, 1);
    if (kernel_.fold.rows != 0)
      schedule_.across =
          std::min(schedule_.across,
                   std::max(power_of_two(kernel_.fold.group, block_threads), warp / along));
    for (const std::int64_t row : rows_) {
      const int lanes = row == rows_[0] ? width : 1;
      schedule_.layouts[row] = {static_cast<int>(ceil_div(ceil_div(row, lanes), along)), lanes};
    }
  }

  void choose_resident_across() {
    const int fewest = static_cast<int>(std::max<std::int64_t>(sector_bytes / item_bytes_, 2));
    const int along = power_of_two(ceil_div(rows_[0], item_bytes_ > 4 ? 8 : 16),
                                   most_threads / std::min(fewest, 8));
    schedule_.form = Form::resident;
    schedule_.is_strided = true;
    schedule_.along =
        rows_[0] > 32 * along ? power_of_two(ceil_div(rows_[0], 32), most_threads) : along;
    schedule_.across = std::min(std::max(block_threads / schedule_.along, 2 * fewest),
                                most_threads / schedule_.along);
    for (const std::int64_t row : rows_)
      schedule_.layouts[row] = {.groups = static_cast<int>(ceil_div(row, schedule_.along))};
  }

  /// Each has a state of its own, in registers.
  int rows_in_thread() const {
    constexpr int most = 8;
    const int even = std::min(vector_width(0, false), most);
    // The last thread of an odd count repeats some rows, which nothing may have overwritten.
    const bool may_repeat =
        !kernel_.is_batched(0) &&
        std::ranges::all_of(kernel_.stores, [](const Store& store) { return store.row == 0; });
    if (even * item_bytes_ >= 4 || outer_ < 2 * most || !may_repeat) return even;
    return std::max(even, std::min(vector_width(0, true, true), most));
  }

  void choose_streamed_across() {
    const std::int64_t length = kernel_.extent_in_launch(rows_[0]);
    const int width = rows_in_thread();
    const int groups = static_cast<int>(std::min<std::int64_t>(groups_in_flight(width), length));
    const std::int64_t units = ceil_div(outer_, width);
    const bool has_rows_enough =
        units >= processors_ * 2 * most_threads && neighbours() * item_bytes_ >= 4 * sector_bytes;
    const int side_by_side = power_of_two(ceil_div(neighbours(), width), warp);
    int along = has_scan() || has_rows_enough
                    ? 1
                    : power_of_two(ceil_div(length, groups), block_threads / side_by_side);
    int across = has_scan() ? power_of_two(std::max<std::int64_t>(units, warp), block_threads)
                            : block_threads / along;

    // Tall, narrow blocks may get through a modest array with no second kernel.
    const int narrowest = power_of_two(ceil_div(sector_bytes, item_bytes_ * width), across);
    if (!has_scan() && length * across * width > unsplit_elements &&
        length * narrowest * width <= unsplit_elements && units < processors_ * 4 * across) {
      across = narrowest;
      along = most_threads / 2 / across;
    }
    schedule_.form = Form::streamed;
    schedule_.is_strided = true;
    schedule_.along = along;
    schedule_.across = across;
    schedule_.outer_width = width;
    schedule_.layouts[rows_[0]] = {.groups = groups};
    choose_slots(ceil_div(units, across), length, std::min(std::int64_t{across} * width, outer_),
                 std::int64_t{along} * groups);
  }

  /// A thread keeps a few rows of the left operand in registers, and the whole warp reads each row
  /// of the right one together, from shared memory.
  void choose_for_products() {
    schedule_.form = Form::streamed;
    schedule_.is_strided = true;
    schedule_.across = 4 * warp;
    schedule_.outer_width = outer_ >= 4 && !kernel_.is_batched(0) ? 4 : 1;
    schedule_.layouts[rows_[0]] = {.groups = 2};

    schedule_.span = kernel_.extent_in_launch(rows_[0]);
    schedule_.shares_vectors = true;
  }

  /// Splits rows where `blocks` blocks, of `rows` rows each, would leave the device idle.
  void choose_slots(std::int64_t blocks, std::int64_t length, std::int64_t rows,
                    std::int64_t step) {
    std::int64_t slots = 1;
    const std::int64_t full =
        processors_ * 4 * block_threads / std::min(schedule_.threads(), block_threads);
    if (kernel_.may_split && blocks < full && length * rows > unsplit_elements) {
      // Several waves of blocks, so that the last one's idle processors matter little.
      slots = std::min(
          {ceil_div(4 * full, blocks), ceil_div(2 * length * rows, unsplit_elements), most_slots});
    }
    schedule_.span = ceil_div(ceil_div(length, slots), step) * step;
    schedule_.slots = ceil_div(length, schedule_.span);
  }

  const Kernel& kernel_;
  std::int64_t processors_;
  std::vector<Stream> streams_;
  std::vector<std::int64_t> rows_;
  std::int64_t outer_;
  std::int64_t item_bytes_ = 1;
  std::int64_t loaded_bytes_ = 0;
  Schedule schedule_;
};

}  // namespace

Schedule choose_schedule(const Kernel& kernel, const graph::Target& target) {
  return kernel.live(Code::fft).empty() ? Scheduler(kernel, target).run()
                                        : choose_fft_schedule(kernel, target);
}

}  // namespace lazuli::codegen::cuda
