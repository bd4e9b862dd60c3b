// Chooses the boxes of a tiled kernel. It tries the likely sizes along the last few outer axes, and
// takes those for which a count of instructions and of shared-memory accesses is least.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "codegen/cuda/forms/tiled.hpp"

namespace lazuli::codegen::cuda {
namespace {

using Share = TiledSchedule::Share;
using Tile = TiledSchedule::Tile;

constexpr double cannot_run = std::numeric_limits<double>::infinity();

int bytes_of(DType type) { return static_cast<int>(itemsize(type)); }
int words_of(DType type) { return std::max(bytes_of(type) / 4, 1); }

double instructions(const Value& value) {
  if (value.is<Map>()) return info(value.as<Map>().op).cost * words_of(value.type);
  if (value.is<Load, Bound, DataIndex>()) return tuning::tiled_gather_cost;
  return value.is_index() ? static_cast<double>(value.operands.size()) : 0;
}

class TileSearch {
 public:
  TileSearch(const LoopNest& nest, const Reuse& reuse, const graph::Target& target)
      : kernel_(nest.kernel), reuse_(reuse), target_(target) {
    trial_.outer = nest.outer;
    std::ranges::sort(trial_.outer);  // the order of the result's memory
    trial_.row = nest.rows[0];
    trial_.shares.resize(kernel_.axes.size());
    for (const AxisId axis : trial_.outer) trial_.results.sides.push_back({axis});
    for (const auto& [value, sides] : reuse.values) {
      trial_.reused.push_back(value);
      trial_.tiles.push_back({sides});
      double& work = fill_work_.emplace_back();
      for (const ValueId id : kernel_.needs({&value, 1})) work += instructions(kernel_[id]);
      for (const TileSide& side : sides) windows_ |= side.window == none ? 0 : set_of(side.axis);
    }
    for (const RowLoop& loop : order_row_loops(kernel_, false)) {
      if (!loop.phases.empty()) trial_.loops.push_back(loop.phases);
    }
    for (const ValueId id : kernel_.live<Reduce>()) {
      takes_position_ |= info(kernel_[id].combiner()).takes_position;
      for (const ValueId field : kernel_[id].operands)
        state_words_ += words_of(kernel_[field].type);
    }
    for (const ValueId id : reuse.per_element) gathers_ |= kernel_[id].is<Load>();
  }

  std::optional<TiledSchedule> run() {
    const std::int64_t length = kernel_.extent_of(kernel_.axes_with(Axis::Role::row));
    if (length <= tuning::tiled_plain_terms) {
      for (const AxisId axis : trial_.row)
        trial_.shares[axis].each = static_cast<int>(kernel_.extent(axis));
      try_boxes(std::ssize(trial_.outer) - 1, 1);
    }
    if (!best_ || length > tuning::tiled_whole_terms) try_chunks(length);
    return best_;
  }

 private:
  void try_chunks(std::int64_t length) {
    std::vector<AxisId>& row = trial_.row;
    // Positions must rise as a thread goes, so then the order of the axes must stay.
    if (!takes_position_) {
      const auto longest =
          std::ranges::max_element(row, {}, [this](AxisId axis) { return kernel_.extent(axis); });
      // A square window keeps its order, so that the loop along its lines stays the inner one.
      if (kernel_.extent(*longest) > 4 * kernel_.extent(row[0]))
        std::rotate(row.begin(), longest, longest + 1);
    }
    const std::int64_t extent = kernel_.extent(row[0]);
    const std::int64_t rest = length / extent;
    if (trial_.loops.size() > 1 || rest > tuning::tiled_plain_terms) return;
    trial_.chunked = row[0];
    for (const AxisId axis : row) trial_.shares[axis].each = static_cast<int>(kernel_.extent(axis));
    for (const int slices : {1, 4, 16}) {
      for (const int each : {1, 4, 16, 64, 256}) {
        const bool is_too_long =
            each * rest > tuning::tiled_plain_terms || slices * each / 4 >= extent;
        const bool is_too_short = each * rest < 16 && 4 * each * rest <= tuning::tiled_plain_terms;
        if (is_too_long || is_too_short) continue;
        trial_.shares[row[0]] = {slices, each};
        try_boxes(std::ssize(trial_.outer) - 1, slices);
      }
    }
  }

  /// Tries each share of the outer axis at `position`, and of those before it.
  void try_boxes(std::ptrdiff_t position, int threads) {
    const AxisId axis = trial_.outer[position];
    const std::int64_t extent = kernel_.extent(axis);
    const bool is_last = position + 1 == std::ssize(trial_.outer);
    const bool is_slowest =
        position == 0 || position + tuning::tiled_axes == std::ssize(trial_.outer);
    const bool is_window = (windows_ & set_of(axis)) != 0;
    const int room = tuning::block_threads / threads;
    for (int each = 1; each <= std::min<std::int64_t>(extent, 12); ++each) {
      if (!(each == extent || each == 1 || each == 2 || each % 4 == 0) ||
          (each == 12 && !is_window))
        continue;
      const auto to_cover = static_cast<int>(std::min<std::int64_t>(ceil_div(extent, each), room));
      for (int wanted = is_slowest ? std::max(room / 2, 1) : 1;; wanted *= 2) {
        const int count = std::min(wanted, to_cover);
        trial_.shares[axis] = {count, each, is_window || (is_last && !gathers_ && each <= 4)};
        if (trial_.results_per_thread() * state_words_ > tuning::tiled_state_words) break;
        is_slowest ? consider() : try_boxes(position - 1, threads * count);
        if (count == to_cover) break;
      }
    }
    trial_.shares[axis] = {};
  }

  void consider() {
    if (trial_.threads() < tuning::block_threads / 4) return;
    const double time = estimate();
    if (time < least_) {
      least_ = time;
      best_ = trial_;
    }
  }

  /// Pads each side that threads walk to an odd count of accesses, so that they hit different
  /// banks.
  void lay_out(Tile& tile, int item_bytes) const {
    const std::size_t rank = tile.sides.size();
    tile.lengths.resize(rank);
    tile.strides.resize(rank);
    tile.cells = tile.padded_cells = 1;
    const int vector = std::max(gpu::vector_bytes / item_bytes, 1);
    for (std::size_t i = rank; i-- > 0;) {
      const TileSide& side = tile.sides[i];
      const Share& share = trial_.shares[side.axis];
      int stride = tile.padded_cells;
      if (i + 1 < rank) {
        const int unit = stride % vector == 0 || tile.sides.back().window != none ? vector : 1;
        stride = static_cast<int>(ceil_div(stride, unit) | (share.threads > 1 ? 1 : 0)) * unit;
      }
      const int length = side.window == none ? share.length()
                                             : side.step * (share.length() - 1) +
                                                   trial_.shares[side.window].length();
      tile.lengths[i] = length;
      tile.strides[i] = stride;
      // A tile that cannot fit need not be counted exactly.
      tile.cells =
          static_cast<int>(std::min<std::int64_t>(std::int64_t{tile.cells} * length, 1 << 20));
      tile.padded_cells =
          static_cast<int>(std::min<std::int64_t>(std::int64_t{stride} * length, 1 << 20));
    }
  }

  /// The coordinates that a thread has of some axes.
  int each_of(AxisSet axes) const {
    int count = 1;
    for (; axes != 0; axes &= axes - 1) count *= trial_.shares[std::countr_zero(axes)].each;
    return count;
  }

  /// Unrolls the row's loops from the innermost out, as far as the compiler can bear.
  void choose_unrolling(double instructions_a_turn) {
    auto room = static_cast<int>(tuning::tiled_unrolled_instructions / instructions_a_turn);
    for (auto axis = trial_.row.rbegin(); axis != trial_.row.rend(); ++axis) {
      Share& share = trial_.shares[*axis];
      const bool is_whole = share.each <= room && *axis != trial_.chunked;
      const bool has_window = std::ranges::any_of(trial_.tiles, [&](const Tile& tile) {
        return std::ranges::count(tile.sides, *axis, &TileSide::window) != 0;
      });
      // Without a window, unrolling gains only vector reads.
      const int useful = std::clamp(room, 1, has_window ? share.each : std::min(share.each, 4));
      share.unrolled =
          is_whole ? share.each : static_cast<int>(std::bit_floor(static_cast<unsigned>(useful)));
      room = is_whole ? room / share.each : 0;
    }
  }

  /// The turns that shared memory's banks take to serve one access by the first warp.
  int bank_turns(const Tile& tile, int item_bytes, int access_bytes) const {
    std::array<int, gpu::warp> pieces{};  // the offset of each lane's access, in accesses or words
    const int piece_bytes = std::max(access_bytes, 4);
    for (std::size_t i = 0; i < tile.sides.size(); ++i) {
      const AxisId axis = tile.sides[i].axis;
      const Share& share = trial_.shares[axis];
      if (share.threads == 1) continue;
      int faster = 1;
      for (auto other = trial_.outer.rbegin(); other != trial_.outer.rend() && *other != axis;
           ++other)
        faster *= trial_.shares[*other].threads;
      const int bytes = (share.is_consecutive ? share.each : 1) * tile.sides[i].step *
                        tile.strides[i] * item_bytes;
      for (int lane = 0; lane < gpu::warp; ++lane)
        pieces[lane] += lane / faster % share.threads * bytes;
    }
    std::ranges::sort(pieces);
    std::array<int, gpu::warp> in_bank{};
    int previous = none;
    for (const int offset : pieces) {
      const int piece = offset / piece_bytes;
      if (piece != std::exchange(previous, piece))
        ++in_bank[piece % (gpu::line_bytes / piece_bytes)];
    }
    return std::ranges::max(in_bank);
  }

  /// The widest access that a thread's neighbouring cells allow.
  int access_bytes(const Tile& tile, int item_bytes) const {
    if (tile.sides.empty()) return item_bytes;
    const TileSide& fastest = tile.sides.back();
    const Share& share = trial_.shares[fastest.axis];
    const bool is_row = kernel_.axes[fastest.axis].role == Axis::Role::row;
    const int run = is_row                                       ? share.unrolled
                    : share.is_consecutive || share.threads == 1 ? share.each * fastest.step
                                                                 : 1;
    return std::gcd(run * item_bytes, gpu::vector_bytes);
  }

  /// What a thread's reads of one chunk of a tile cost, or its writes of its results.
  double access_cost(const Tile& tile, int item_bytes) const {
    double cells = 1;
    for (const TileSide& side : tile.sides) {
      const Share& share = trial_.shares[side.axis];
      if (side.window == none) {
        cells *= share.each;
      } else {
        const Share& taps = trial_.shares[side.window];
        const int overlapping = side.step * (share.each - 1) + taps.unrolled;
        cells *=
            1.0 * std::min(overlapping, share.each * taps.unrolled) * taps.each / taps.unrolled;
      }
    }
    const int bytes = access_bytes(tile, item_bytes);
    return cells * item_bytes / bytes * tuning::tiled_bank_cost *
           bank_turns(tile, item_bytes, bytes);
  }

  /// A block's instructions to move a tile from or to global memory.
  double copy_cost(const Tile& tile, int item_bytes, double work) const {
    // On average a run of memory wastes half a sector at each end.
    const double waste = 1.0 * gpu::sector_bytes / static_cast<double>(contiguous_cells(tile));
    return tile.cells * (work + tuning::tiled_byte_cost * (item_bytes + waste));
  }

  /// The cells of a tile that lie end to end in memory, as far as its shape tells.
  std::int64_t contiguous_cells(const Tile& tile) const {
    std::int64_t cells = 1;
    for (std::size_t i = tile.sides.size(); i-- > 0;) {
      cells *= tile.lengths[i];
      if (trial_.shares[tile.sides[i].axis].length() < kernel_.extent(tile.sides[i].axis)) break;
    }
    return cells;
  }

  /// In instructions of one multiprocessor.
  double estimate() {
    const AxisSet outer = kernel_.axes_with(Axis::Role::outer);
    const AxisSet row = kernel_.axes_with(Axis::Role::row);
    const AxisId last = trial_.outer.back();
    const int threads = trial_.threads();
    if (gathers_ &&
        trial_.shares[last].threads < std::min<std::int64_t>(kernel_.extent(last), gpu::warp / 2))
      return cannot_run;
    double turn = trial_.results_per_thread() * state_words_;
    for (const ValueId id : reuse_.per_element) {
      if ((kernel_[id].axes & row) != 0)
        turn += instructions(kernel_[id]) * each_of(kernel_[id].axes & outer);
    }
    choose_unrolling(turn);

    double chunk = turn * each_of(row) * threads + tuning::tiled_barrier_cost * threads;
    int shared_bytes = 0;
    int staged_words = 0;
    for (std::size_t i = 0; i < trial_.tiles.size(); ++i) {
      Tile& tile = trial_.tiles[i];
      const DType type = kernel_[trial_.reused[i]].type;
      lay_out(tile, bytes_of(type));
      shared_bytes += static_cast<int>(
          graph::round_up(static_cast<std::size_t>(tile.padded_cells) * bytes_of(type)));
      staged_words += static_cast<int>(ceil_div(tile.cells, threads)) * words_of(type);
      chunk += copy_cost(tile, bytes_of(type), fill_work_[i]) +
               access_cost(tile, bytes_of(type)) * threads;
    }
    const int state_bytes = bytes_of(kernel_[trial_.loops[0][0]].type);
    lay_out(trial_.results, state_bytes);
    shared_bytes =
        std::max(shared_bytes, trial_.results.padded_cells * trial_.slices() * state_words_ * 4);
    const int state_registers =
        trial_.results_per_thread() * state_words_ * (trial_.chunked == none ? 1 : 3);
    if (shared_bytes > gpu::plain_shared_bytes || staged_words > tuning::tiled_state_words ||
        state_registers > 2 * tuning::tiled_state_words)
      return cannot_run;

    const auto chunks = static_cast<double>(
        trial_.chunked == none
            ? 1
            : ceil_div(kernel_.extent(trial_.chunked), trial_.shares[trial_.chunked].length()));
    const double block =
        chunk * chunks + access_cost(trial_.results, state_bytes) * threads +
        trial_.slices() * copy_cost(trial_.results, state_bytes, tuning::tiled_gather_cost);
    const std::int64_t blocks = trial_.blocks(kernel_);
    if (blocks * threads < std::int64_t{target_.processors} * tuning::tiled_fewest_threads ||
        blocks > INT32_MAX)
      return cannot_run;
    const std::int64_t in_turn = ceil_div(blocks, target_.processors);
    const int registers = 40 + std::max(staged_words, 2 * state_registers);
    const std::int64_t at_once =
        std::min({in_turn, static_cast<std::int64_t>(target_.shared_bytes) / shared_bytes,
                  std::int64_t{gpu::registers / registers / threads}});
    // With few threads at once, or one block, a multiprocessor idles while a tile is on its way.
    const double idling = 1 + tuning::tiled_idle_threads /
                                  static_cast<double>(std::max<std::int64_t>(at_once, 1) * threads);
    const double whole_warps =
        static_cast<double>(ceil_div(threads, gpu::warp)) * gpu::warp / threads;
    return block * whole_warps * idling *
           (static_cast<double>(blocks) / target_.processors + tuning::tiled_tail_blocks);
  }

  const Kernel& kernel_;
  const Reuse& reuse_;
  const graph::Target& target_;
  AxisSet windows_ = 0;  // the outer axes along which windows slide
  int state_words_ = 0;  // of one result
  bool takes_position_ = false, gathers_ = false;
  std::vector<double> fill_work_;  // the instructions for one cell of each tile
  TiledSchedule trial_;
  std::optional<TiledSchedule> best_;
  double least_ = cannot_run;
};

}  // namespace

std::optional<TiledSchedule> choose_tiled(const LoopNest& nest, const graph::Target& target) {
  const Kernel& kernel = nest.kernel;
  const double terms = static_cast<double>(kernel.extent_of(kernel.axes_with(Axis::Role::outer))) *
                       static_cast<double>(kernel.extent_of(kernel.axes_with(Axis::Role::row)));
  if (terms < 1.0 * tuning::tiled_terms_per_processor * target.processors) return {};
  const std::optional<Reuse> reuse = find_reuse(nest);
  return reuse ? TileSearch(nest, *reuse, target).run() : std::nullopt;
}

}  // namespace lazuli::codegen::cuda
