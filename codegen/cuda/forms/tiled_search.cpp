// Chooses the boxes of a tiled kernel. It tries the likely sizes along the last few outer axes, and
// takes those for which a count of instructions and of shared-memory accesses is least.
#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <numeric>

#include "codegen/cuda/forms/tiled.hpp"
#include "codegen/cuda/tiles/layout.hpp"
#include "codegen/passes/traffic.hpp"

namespace lazuli::codegen::cuda {
namespace {

using Share = TiledSchedule::Share;
using Tile = TiledSchedule::Tile;

constexpr double cannot_run = std::numeric_limits<double>::infinity();

double instructions(const Value& value) {
  if (value.is<Map>()) return info(value.as<Map>().op).cost * words_of(value.type);
  if (value.is<Load, Bound, DataIndex>()) return tuning::tiled_gather_cost;
  return value.is_index() ? static_cast<double>(value.operands.size()) : 0;
}

double instructions(const Kernel& kernel, const ValueIds& ids) {
  double count = 0;
  for (const ValueId id : ids) count += instructions(kernel[id]);
  return count;
}

/// The cells of a tile that one aligned load could bring in.
int widest_load(const Kernel& kernel, ValueId id, const std::vector<TileSide>& sides) {
  const Value& value = kernel[id];
  if (!value.is<Load>() || sides.empty() || sides.back().window != none ||
      !kernel.pointers[value.pointer()].is_aligned)
    return 1;
  const AxisId axis = sides.back().axis;
  for (int width = gpu::vector_bytes / bytes_of(value.type); width > 1; width /= 2) {
    const LaneAnalysis analysis(kernel, {axis, width});
    if (kernel.extent(axis) % width == 0 && analysis.is_aligned(value.operands[0]) &&
        analysis.lanes(value.operands[0]) == Lanes::consecutive)
      return width;
  }
  return 1;
}

/// The reductions along the row, in loops. Each comes after those whose results it needs.
std::vector<ValueIds> order_reductions(const Kernel& kernel) {
  std::vector<ValueIds> loops;
  std::map<ValueId, std::size_t> loop_of;
  for (const ValueId id : kernel.reductions_along(Axis::Role::row)) {
    std::size_t loop = 0;
    for (const ValueId part : kernel.needs(kernel[id].operands)) {
      if (loop_of.contains(part)) loop = std::max(loop, loop_of[part] + 1);
    }
    loops.resize(std::max(loops.size(), loop + 1));
    loops[loop_of[id] = loop].push_back(id);
  }
  return loops;
}

class TileSearch {
 public:
  TileSearch(const LoopNest& nest, const Reuse& reuse, const graph::Target& target)
      : kernel_(nest.kernel), target_(target) {
    trial_.outer = nest.outer;
    std::ranges::sort(trial_.outer);  // the order of the result's memory
    trial_.row = nest.rows[0];
    trial_.shares.resize(kernel_.axes.size());
    trial_.across = nest.across;
    for (const AxisId axis : trial_.outer) {
      if ((nest.across & set_of(axis)) == 0) trial_.results.sides.push_back({axis});
    }
    for (const auto& [value, sides] : reuse.values) {
      trial_.reused.push_back(value);
      trial_.tiles.push_back({sides});
      fill_work_.push_back(instructions(kernel_, kernel_.needs({&value, 1})));
      widest_loads_.push_back(widest_load(kernel_, value, sides));
      for (const TileSide& side : sides) windows_ |= side.window == none ? 0 : set_of(side.axis);
      if (!sides.empty() && sides.back().step % 2 == 0) hopping_ |= set_of(sides.back().axis);
      if (sides.empty() || sides.back().window != none) continue;
      int& lanes = vector_lanes_[sides.back().axis];
      lanes = std::max(lanes, gpu::vector_bytes / bytes_of(kernel_[value].type));
    }
    trial_.loops = order_reductions(kernel_);
    for (const ValueId id : kernel_.reductions_along(Axis::Role::row)) {
      takes_position_ |= info(kernel_[id].combiner()).takes_position;
      for (const ValueId field : kernel_[id].operands)
        state_words_ += words_of(kernel_[field].type);
    }
    for (const ValueId id : reuse.per_element) {
      gathers_ |= kernel_[id].is<Load>();
      if ((kernel_[id].axes & kernel_.axes_with(Axis::Role::row)) != 0) along_row_.push_back(id);
    }
    count_results();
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

  /// The estimate for what `run` gave.
  double least_time() const { return least_; }

 private:
  /// What a result takes in shared memory and, where it is reduced again, in instructions.
  void count_results() {
    result_bytes_ = 4 * state_words_;
    if (trial_.across == 0) return;
    result_bytes_ = 0;
    for (const ValueId id : kernel_.reductions_along(Axis::Role::outer)) {
      const ValueIds& state = kernel_[id].operands;
      const graph::Accumulator total =
          accumulator_of(kernel_[id].combiner(), graph::types_of(kernel_.as_inputs(state)), true);
      for (const DType type : graph::types_of(total.empty)) result_bytes_ += bytes_of(type);
      for (const ValueId part :
           kernel_.needs(state, [&](ValueId x) { return kernel_[x].is<Field>(); }))
        per_result_.push_back(part);
    }
  }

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
    if (trial_.loops.size() > 1) return;
    for (const AxisId axis : row) trial_.shares[axis].each = static_cast<int>(kernel_.extent(axis));
    auto chunked = row.begin();
    std::int64_t rest = length / kernel_.extent(*chunked);
    for (; rest > tuning::tiled_plain_terms; rest /= kernel_.extent(*++chunked)) {
      trial_.stepped |= set_of(*chunked);
      trial_.shares[*chunked] = {};
    }
    trial_.chunked = *chunked;
    const std::int64_t extent = kernel_.extent(*chunked);
    for (const int slices : {1, 4, tuning::tiled_most_slices, tuning::tiled_scarce_slices}) {
      if (slices > 1 && trial_.across != 0) return;
      if (slices > tuning::tiled_most_slices &&
          kernel_.extent_of(kernel_.axes_with(Axis::Role::outer)) >=
              std::int64_t{target_.processors} * tuning::tiled_scarce_slices)
        return;
      for (const int each : {1, 4, 8, 16, 32, 64, 256}) {
        const bool is_too_long =
            each * rest > tuning::tiled_plain_terms || slices * each / 4 >= extent;
        const bool is_too_short = each * rest < 8 && 4 * each * rest <= tuning::tiled_plain_terms;
        if (is_too_long || is_too_short) continue;
        trial_.shares[*chunked] = {slices, each, each};
        try_boxes(std::ssize(trial_.outer) - 1, slices);
      }
    }
  }

  bool is_likely_share(AxisId axis, int each) const {
    if (each == kernel_.extent(axis) || each <= 2 || each == 4 || each == 8) return true;
    // Threads read from different banks if they start an odd number of vectors apart.
    if ((hopping_ & set_of(axis)) != 0 && each < 8) return true;
    return each == 12 && (windows_ & set_of(axis)) != 0;
  }

  /// Tries each share of the outer axis at `position`, and of those before it.
  void try_boxes(std::ptrdiff_t position, int threads) {
    const AxisId axis = trial_.outer[position];
    const std::int64_t extent = kernel_.extent(axis);
    const bool is_slowest =
        position == 0 || position + tuning::tiled_axes == std::ssize(trial_.outer);
    const bool is_window = (windows_ & set_of(axis)) != 0;
    const int room = tuning::block_threads / threads;
    for (int each = 1; each <= std::min<std::int64_t>(extent, 12); ++each) {
      if (!is_likely_share(axis, each)) continue;
      const auto to_cover = static_cast<int>(std::min<std::int64_t>(ceil_div(extent, each), room));
      for (int wanted = is_slowest ? std::max(room / 2, 1) : 1;; wanted *= 2) {
        const int count = std::min(wanted, to_cover);
        trial_.shares[axis] = {count, each, is_window || count == 1 ? each : run_along(axis, each)};
        if (trial_.results_per_thread() * state_words_ > tuning::tiled_state_words) break;
        is_slowest ? consider() : try_boxes(position - 1, threads * count);
        if (count == to_cover) break;
      }
    }
    trial_.shares[axis] = {};
  }

  /// A thread takes as many neighbours as one read of a tile brings. Gathers coalesce only if
  /// neighbours go to neighbouring threads.
  int run_along(AxisId axis, int each) {
    return gathers_ ? 1 : std::gcd(each, std::max(vector_lanes_[axis], 1));
  }

  void consider() {
    // With windows this far apart a tile cannot fit, and its size might overflow.
    for (const Tile& tile : trial_.tiles) {
      for (const TileSide& side : tile.sides) {
        if (std::int64_t{side.step} * (trial_.shares[side.axis].length() - 1) >
            gpu::plain_shared_bytes)
          return;
      }
    }
    if (trial_.threads() < tuning::block_threads / 4) return;
    const double time = estimate();
    if (time < least_) {
      least_ = time;
      best_ = trial_;
      // With so many results, more threads at once hide the wait for a chunk better.
      if (trial_.chunked != none && !trial_.has_totals(kernel_) &&
          trial_.results_per_thread() * state_words_ == tuning::tiled_state_words) {
        best_->prefetches = false;
        best_->blocks_per_processor =
            gpu::registers / tuning::tiled_most_registers / trial_.threads();
      }
    }
  }

  /// A thread's results share the reads of a window only while they keep, in registers, the taps
  /// that lie between their starts. With 8 results that are 50 samples apart, that would be 350.
  bool would_spill(AxisId axis) const {
    for (std::size_t i = 0; i < trial_.tiles.size(); ++i) {
      for (const TileSide& side : trial_.tiles[i].sides) {
        if (side.window != axis || side.step == 1) continue;
        const int kept =
            std::min(side.step * (trial_.shares[side.axis].each - 1), trial_.shares[axis].each);
        if (kept * words_of(kernel_[trial_.reused[i]].type) > tuning::tiled_state_words)
          return true;
      }
    }
    return false;
  }

  /// Where results share no reads, unrolling gains only vector reads.
  int longest_useful_pass(AxisId axis) const {
    const bool has_window = std::ranges::any_of(trial_.tiles, [&](const Tile& tile) {
      return std::ranges::count(tile.sides, axis, &TileSide::window) != 0;
    });
    return has_window && !would_spill(axis) ? INT32_MAX : 4;
  }

  /// Unrolls the row's loops from the innermost out, as far as the compiler can bear.
  void choose_unrolling(double instructions_a_turn) {
    auto room = static_cast<int>(tuning::tiled_unrolled_instructions / instructions_a_turn);
    for (auto axis = trial_.row.rbegin(); axis != trial_.row.rend(); ++axis) {
      Share& share = trial_.shares[*axis];
      const int useful = std::min(share.each, longest_useful_pass(*axis));
      const bool is_whole = share.each <= room && *axis != trial_.chunked && !would_spill(*axis);
      share.unrolled = is_whole ? share.each
                                : static_cast<int>(std::bit_floor(
                                      static_cast<unsigned>(std::clamp(room, 1, useful))));
      room = is_whole ? room / share.each : 0;
    }
  }

  /// A thread's instructions for these values, each once for each coordinate that it has.
  double thread_cost(const ValueIds& ids) const {
    const AxisSet outer = kernel_.axes_with(Axis::Role::outer);
    double cost = 0;
    for (const ValueId id : ids)
      cost += instructions(kernel_[id]) * trial_.each_of(kernel_[id].axes & outer);
    return cost;
  }

  /// What a block spends and needs.
  struct Budget {
    double instructions = 0;
    int shared_bytes = 0, staged_words = 0;
  };

  /// Lays out the tiles of the inputs, and counts what one box takes of them.
  Budget budget_inputs() {
    const AxisSet row = kernel_.axes_with(Axis::Role::row);
    const int threads = trial_.threads();
    const double turn = trial_.results_per_thread() * state_words_ + thread_cost(along_row_);
    choose_unrolling(turn);
    const auto chunks = static_cast<double>(trial_.boxes(kernel_, trial_.partly_held()));
    Budget box{(turn * trial_.each_of(row) + tuning::tiled_barrier_cost) * threads * chunks};
    for (std::size_t i = 0; i < trial_.tiles.size(); ++i) {
      Tile& tile = trial_.tiles[i];
      const Value& value = kernel_[trial_.reused[i]];
      const int bytes = bytes_of(value.type);
      layout_.lay_out(tile, bytes);
      tile.width = widest_loads_[i];
      if (tile.width > 1) {
        tile.width = std::gcd(tile.width, tile.lengths.back());
        for (const int stride : std::span(tile.strides).first(tile.strides.size() - 1))
          tile.width = std::gcd(tile.width, stride);
      }
      box.shared_bytes +=
          static_cast<int>(graph::round_up(static_cast<std::size_t>(tile.padded_cells) * bytes));
      box.staged_words += tile.cells_per_thread(threads) * words_of(value.type);
      const double fills = (value.axes & trial_.partly_held()) != 0 ? chunks
                           : (value.axes & trial_.across) != 0
                               ? 1
                               : 1.0 / static_cast<double>(trial_.turns);
      box.instructions += fills * layout_.copy_cost(tile, bytes, fill_work_[i]) +
                          chunks * layout_.access_cost(tile, bytes) * threads;
    }
    return box;
  }

  /// The whole block, from one box.
  Budget with_results(Budget block) {
    const int threads = trial_.threads();
    const int bytes = bytes_of(kernel_[trial_.loops[0][0]].type);
    layout_.lay_out(trial_.results, bytes);
    const int results_bytes = trial_.slice_stride() * trial_.slices() * result_bytes_;
    if (trial_.across == 0) {
      block.shared_bytes = std::max(block.shared_bytes, results_bytes);
      block.instructions +=
          layout_.access_cost(trial_.results, bytes) * threads +
          trial_.slices() * layout_.copy_cost(trial_.results, bytes, tuning::tiled_gather_cost);
      return block;
    }
    const double slots =
        trial_.each_of(trial_.kept()) * result_bytes_ / 4.0 * tuning::tiled_gather_cost;
    const double each_box =
        thread_cost(per_result_) + trial_.results_per_thread() * result_bytes_ / 4.0 + slots;
    if (each_box > tuning::tiled_unrolled_instructions) return {cannot_run};
    block.shared_bytes += results_bytes;
    block.instructions =
        (block.instructions + each_box * threads) * static_cast<double>(trial_.turns) +
        slots * threads;
    return block;
  }

  /// In instructions of one multiprocessor.
  double estimate() {
    const AxisId last = trial_.outer.back();
    const int threads = trial_.threads();
    if (gathers_ &&
        trial_.shares[last].threads < std::min<std::int64_t>(kernel_.extent(last), gpu::warp / 2))
      return cannot_run;
    const std::int64_t wanted =
        std::int64_t{target_.processors} * tuning::tiled_blocks_per_processor;
    const std::int64_t boxes_across = trial_.boxes(kernel_, trial_.across);
    trial_.turns = ceil_div(boxes_across, ceil_div(wanted, trial_.boxes(kernel_, trial_.kept())));
    const std::int64_t blocks = trial_.blocks(kernel_);
    const int state_registers =
        trial_.results_per_thread() * state_words_ * (trial_.has_totals(kernel_) ? 3 : 1);
    if (blocks * threads < std::int64_t{target_.processors} * tuning::tiled_fewest_threads ||
        blocks > INT32_MAX || boxes_across > INT32_MAX / 2 ||
        state_registers > 2 * tuning::tiled_state_words)
      return cannot_run;
    const Budget block = with_results(budget_inputs());
    if (block.instructions == cannot_run || block.shared_bytes > gpu::plain_shared_bytes ||
        block.staged_words > tuning::tiled_state_words)
      return cannot_run;

    const std::int64_t in_turn = ceil_div(blocks, target_.processors);
    const int registers =
        40 + std::max(block.staged_words + (trial_.chunked == none ? 0 : state_registers),
                      2 * state_registers);
    const std::int64_t at_once =
        std::min({in_turn, static_cast<std::int64_t>(target_.shared_bytes) / block.shared_bytes,
                  std::int64_t{gpu::registers / registers / threads}});
    // With few threads at once, or one block, a multiprocessor idles while a tile is on its way.
    const double idling = 1 + tuning::tiled_idle_threads /
                                  static_cast<double>(std::max<std::int64_t>(at_once, 1) * threads);
    const double whole_warps =
        static_cast<double>(ceil_div(threads, gpu::warp)) * gpu::warp / threads;
    return block.instructions * whole_warps * idling *
           (static_cast<double>(blocks) / target_.processors + tuning::tiled_tail_blocks);
  }

  const Kernel& kernel_;
  const graph::Target& target_;
  AxisSet windows_ = 0;  // the outer axes along which windows slide
  AxisSet hopping_ = 0;  // those where they slide through memory by an even step
  int state_words_ = 0;  // of one result
  bool takes_position_ = false, gathers_ = false;
  std::vector<double> fill_work_;  // the instructions for one cell of each tile
  std::vector<int> widest_loads_;  // of each tile
  std::map<AxisId, int>
      vector_lanes_;     // the cells in a vector, of the tiles that lie along an axis
  ValueIds along_row_;   // what is computed for each term
  ValueIds per_result_;  // and between a reduction and the next
  int result_bytes_ = 0;
  TiledSchedule trial_;
  TileLayout layout_{kernel_, trial_};
  std::optional<TiledSchedule> best_;
  double least_ = cannot_run;
};

}  // namespace

std::optional<TiledSchedule> choose_tiled(const LoopNest& nest, const graph::Target& target) {
  const Kernel& kernel = nest.kernel;
  const double terms = static_cast<double>(kernel.extent_of(kernel.axes_with(Axis::Role::outer))) *
                       static_cast<double>(kernel.extent_of(kernel.axes_with(Axis::Role::row)));
  if (terms < 1.0 * tuning::tiled_terms_per_processor * target.processors) return {};
  const std::optional<Reuse> reuse = find_reuse(nest, INT32_MAX);
  if (!reuse) return {};
  TileSearch search(nest, *reuse, target);
  std::optional<TiledSchedule> best = search.run();

  // A chunk of windows that start far apart has gaps. It may do better as rows of a plain matrix.
  const std::optional<Reuse> as_rows = find_reuse(nest, tuning::tiled_sure_step);
  if (!as_rows || as_rows->values == reuse->values) return best;
  TileSearch other(nest, *as_rows, target);
  std::optional<TiledSchedule> plain = other.run();
  return other.least_time() < search.least_time() ? plain : best;
}

}  // namespace lazuli::codegen::cuda
