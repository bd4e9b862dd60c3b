// Chooses the threads of a kernel with transforms: it tries each count that suits some radix, and
// takes the one whose passes and loads cost least.
#include <algorithm>
#include <limits>
#include <set>

#include "codegen/cuda/forms/resident.hpp"
#include "codegen/cuda/phases/history.hpp"
#include "graph/kinds/fft_lengths.hpp"

namespace lazuli::codegen::cuda {
namespace {

struct Transforms {
  std::vector<FftSize> all;
  int point_bytes = 0;    ///< the most
  int element_bytes = 0;  ///< the fewest, so half a point for a real transform
  int most_points = 0;
  /// What a thread holds for each point: the point, a spectrum that waits for another, and a total.
  double point_words = 0, waiting_words = 0, total_words = 0;
};

int whole_warps(int threads) { return static_cast<int>(ceil_div(threads, gpu::warp)) * gpu::warp; }

/// Enough rows to fill a few warps or, if they are strided, two sectors.
int rows_in_block(const Workload& work, const Transforms& transforms, int along, bool is_strided) {
  const HistorySize history(work.kernel);
  int wanted = std::max(tuning::fft_block_threads / along, 1);
  if (is_strided) {
    constexpr int threads = tuning::fft_strided_block_threads;
    const int side_by_side = tuning::column_bytes / transforms.element_bytes;
    wanted = std::min(std::max(threads / along / side_by_side, 1) * side_by_side,
                      std::max(2 * threads / along, 1));
  } else {
    if (along >= 2 * gpu::warp) wanted = 1;
    // The rows of a block share its history, which would otherwise leave room for few warps.
    wanted = std::max(wanted, std::min(history.depth, tuning::fft_strided_block_threads / along));
    const auto lanes_per_row = [&](int rows) {
      return static_cast<double>(whole_warps(rows * along)) / rows;
    };
    for (int rows = wanted + 1; rows * along <= 2 * tuning::fft_block_threads; ++rows) {
      if (lanes_per_row(rows) < tuning::fft_idle_gain * lanes_per_row(wanted)) wanted = rows;
    }
  }
  wanted = static_cast<int>(std::min<std::int64_t>(wanted, most_rows_to_combine(work.kernel)));
  // Padding adds at most a quarter, and a row of banks.
  const auto row_bytes =
      static_cast<std::size_t>(transforms.most_points * 5 / 4 + 32) * transforms.point_bytes;
  const std::size_t room = work.target.shared_bytes - history.ring_bytes(0);
  const int rows = std::clamp(static_cast<int>(room / (row_bytes + history.row_bytes)), 1, wanted);
  // Strided rows come in whole sectors.
  const int in_sector = gpu::sector_bytes / transforms.element_bytes;
  return is_strided && rows > in_sector ? rows / in_sector * in_sector : rows;
}

/// Plans the transforms for these threads, and gives the instructions for a row.
double plan_transforms(const Transforms& transforms, ResidentSchedule& schedule) {
  double cost = 0;
  for (const FftSize& size : transforms.all) {
    const auto [entry, is_new] = schedule.transforms.try_emplace(size);
    if (is_new) entry->second = plan_passes(size, schedule.along);
    cost += entry->second.cost;
  }
  const int run_bytes = schedule.is_strided ? schedule.across * transforms.element_bytes
                                            : schedule.along * transforms.point_bytes;
  const double lines_touched = std::max(double{gpu::line_bytes} / run_bytes, 1.0);
  cost += (schedule.is_strided ? tuning::fft_strided_line_cost : tuning::fft_line_cost) *
          transforms.most_points * lines_touched;
  // What does not fit a thread's registers spills to memory. A large block leaves each fewer.
  const double words = static_cast<double>(ceil_div(transforms.most_points, schedule.along)) *
                       (transforms.point_words + transforms.waiting_words + transforms.total_words);
  const double wanted =
      (words + tuning::fft_working_registers) /
      std::min(gpu::registers / whole_warps(schedule.threads()), tuning::fft_registers.back());
  cost *= std::max(wanted * wanted, 1.0);
  return cost * static_cast<double>(whole_warps(schedule.threads())) / schedule.threads();
}

int blocks_to_fit(const Transforms& transforms, const ResidentSchedule& schedule) {
  const auto points = static_cast<double>(ceil_div(transforms.most_points, schedule.along));
  const double words = points * transforms.point_words;
  const double all_words = words + points * (transforms.waiting_words + transforms.total_words);
  const bool is_heavy = all_words > 64;
  const bool is_light = words <= 32 && transforms.point_bytes == 8 && !is_heavy;
  const int registers = tuning::fft_registers[is_heavy         ? 3
                                              : !is_light      ? 2
                                              : all_words > 26 ? 1
                                                               : 0];
  const int threads = whole_warps(schedule.threads());
  // Up to 448 threads, two light blocks still leave each thread 72 registers.
  // Eight warps alone would idle at each barrier, which costs more than a few spills.
  const bool fits_twice = is_light
                              ? threads <= 448
                              : threads <= 256 && all_words + tuning::fft_working_registers <= 128;
  return std::max(gpu::registers / registers / threads, fits_twice ? 2 : 1);
}

void count_words(const Kernel& kernel, Transforms& transforms) {
  transforms.point_words = transforms.point_bytes / 4.0;
  transforms.element_bytes = transforms.point_bytes;
  const auto is_transform = [&](ValueId id) { return kernel[id].is<Transform>(); };
  std::ptrdiff_t count = 0;
  for (const ValueId id : kernel.live<Transform>()) {
    if (graph::is_real(kernel[id].as<Transform>().op))
      transforms.element_bytes = transforms.point_bytes / 2;
    // In a chain, each transform needs all those before it. Any other leaves a row waiting.
    if (std::ranges::count_if(kernel.needs({&id, 1}), is_transform) < ++count)
      transforms.waiting_words = transforms.point_words;
  }
  if (const Store* store = kernel.combining_store()) {
    const auto bytes = static_cast<double>(itemsize(kernel[store->value].type));
    transforms.total_words = bytes / 4;
  }
}

/// The length of the runs in which strided rows lie, if blocks would otherwise straddle sectors.
std::int64_t padded_run(const Workload& work, const ResidentSchedule& schedule) {
  const std::int64_t run = run_length(work.kernel, outer_axis);
  const auto is_padded = [&](const Traffic& traffic) {
    const std::int64_t stride = stride_of(work.kernel, traffic.address, outer_axis, run);
    return stride * traffic.item_bytes % tuning::column_bytes == 0 && stride != 0;
  };
  const bool gains = schedule.is_strided && run % schedule.across != 0 &&
                     run >= std::int64_t{tuning::padded_row_units} * schedule.across &&
                     work.kernel.outer() % run == 0 && !work.kernel.is_batched(outer_axis) &&
                     std::ranges::any_of(work.traffic, is_padded);
  return gains ? run : 0;
}

/// With so few blocks at once, the memory would idle while they compute. But a prefetch of a single
/// sector costs as much as the load that it is for.
std::int64_t rows_to_prefetch(const Workload& work, const Transforms& transforms,
                              const ResidentSchedule& schedule) {
  const int blocks = schedule.blocks_per_processor;
  const bool gains =
      schedule.is_strided
          ? blocks == 1 && schedule.across * transforms.element_bytes >= tuning::column_bytes
          : blocks <= 2;
  if (!gains || work.kernel.combining_store() != nullptr) return 0;
  return std::int64_t{work.target.processors} * blocks * schedule.across;
}

/// Where shared memory leaves room for fewer blocks, each may as well have more registers.
void fit_history(const Workload& work, const Transforms& transforms, ResidentSchedule& schedule) {
  const std::size_t bytes =
      HistorySize(work.kernel).ring_bytes(schedule.across) +
      static_cast<std::size_t>(schedule.across * transforms.most_points) * transforms.point_bytes;
  int& blocks = schedule.blocks_per_processor;
  blocks = std::max(std::min(blocks, static_cast<int>(work.target.shared_bytes / bytes)), 1);
  schedule.span =
      history_span(work.kernel, schedule.across, std::int64_t{work.target.processors} * blocks);
}

}  // namespace

ResidentSchedule choose_threads_for_transforms(const Workload& work) {
  const Kernel& kernel = work.kernel;
  Transforms transforms;
  std::set<int> counts{gpu::most_threads / 2};
  std::set<std::int64_t> paired_lengths;
  for (const ValueId id : kernel.live<Transform>()) {
    const FftSize size = transforms.all.emplace_back(fft_size(kernel[id]));
    transforms.point_bytes = std::max(transforms.point_bytes, size.point_bytes());
    transforms.most_points = std::max(transforms.most_points, size.points);
    for (const int count : thread_counts(size.points)) counts.insert(count);
    if (is_packed(kernel[id].as<Transform>())) paired_lengths.insert(2 * size.points);
  }

  count_words(kernel, transforms);

  // A packed transform's real row takes no more registers than its points do.
  std::int64_t longest = kernel.extent(work.rows[0]);
  if (longest <= 2 * std::int64_t{transforms.most_points}) longest = transforms.most_points;
  const auto fewest = static_cast<int>(
      std::min<std::int64_t>(ceil_div(longest, tuning::most_resident_elements), gpu::most_threads));
  counts.insert(fewest);

  ResidentSchedule best;
  double least = std::numeric_limits<double>::infinity();
  const bool has_history = !kernel.live<History>().empty();
  const bool is_strided =
      kernel.combining_store() == nullptr && !has_history && rows_are_strided(kernel);
  for (const int along : counts) {
    if (along < fewest || along > gpu::most_threads) continue;
    ResidentSchedule schedule;
    schedule.along = along;
    schedule.is_strided = is_strided;
    schedule.across = rows_in_block(work, transforms, along, is_strided);
    if (const double cost = plan_transforms(transforms, schedule); cost < least) {
      least = cost;
      best = schedule;
    }
  }

  best.has_fixed_lengths = true;
  for (const AxisId row : work.rows) {
    const int width = paired_lengths.contains(kernel.extent(row)) ? 2 : 1;
    best.layouts[row] = {static_cast<int>(ceil_div(kernel.extent(row) / width, best.along)), width};
  }
  fit_combined_rows(work, best);
  for (auto& [size, plan] : best.transforms) {
    pad_passes(plan, best.along, best.across, best.is_strided);
    // Transforms of two sizes lay their rows out differently, so one warp's could overlap
    // another's.
    plan.is_in_one_warp =
        best.can_shuffle() && best.along <= gpu::warp && best.transforms.size() == 1;
  }
  best.blocks_per_processor = blocks_to_fit(transforms, best);
  if (has_history) {
    fit_history(work, transforms, best);
    return best;
  }
  best.run = padded_run(work, best);
  best.rows_ahead = rows_to_prefetch(work, transforms, best);
  return best;
}

}  // namespace lazuli::codegen::cuda
