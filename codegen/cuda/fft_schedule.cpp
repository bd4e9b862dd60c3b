// The threads of a kernel with transforms are chosen for the transforms; its other work follows.
#include <algorithm>
#include <limits>
#include <set>

#include "codegen/cuda/schedule.hpp"
#include "codegen/traffic.hpp"

namespace lazuli::codegen::cuda {
namespace {

constexpr int most_elements = 32;

struct Transforms {
  std::vector<Value> all;
  int point_bytes = 8;
  int most_points = 0;
};

/// Rows in a block: enough to fill a few warps, or for strided rows, two sectors.
int rows_in_block(const Kernel& kernel, const Transforms& transforms, const Schedule& schedule,
                  const graph::Target& target) {
  const int along = schedule.along;
  // Rows that each fill a few warps would only wait at one another's barriers.
  int wanted = along >= 64 ? 1 : 128 / along;
  if (schedule.is_strided) {
    const int side_by_side = 64 / transforms.point_bytes;
    wanted =
        std::min(std::max(256 / along / side_by_side, 1) * side_by_side, std::max(512 / along, 1));
  } else {
    // Of the nearby counts, the one that leaves the least of its last warp idle.
    const auto idle = [&](int rows) {
      return static_cast<double>(ceil_div(std::int64_t{rows} * along, 32)) / rows;
    };
    for (int rows = wanted + 1; rows * along <= 256; ++rows) {
      if (idle(rows) < 0.96 * idle(wanted)) wanted = rows;
    }
  }
  if (kernel.fold.rows != 0)
    wanted = static_cast<int>(std::min<std::int64_t>(wanted, kernel.fold.group));
  const auto row_bytes =
      static_cast<std::size_t>((transforms.most_points * 5 / 4 + 32) * transforms.point_bytes);
  return std::clamp(static_cast<int>(target.shared_bytes / row_bytes), 1, wanted);
}

double cost_of(const Transforms& transforms, Schedule& schedule) {
  double cost = 0;
  for (const Value& fft : transforms.all) {
    const auto [entry, is_new] = schedule.transforms.try_emplace(fft_key(fft));
    if (is_new) entry->second = plan_passes(points_of(fft), schedule.along, is_double(fft));
    cost += entry->second.cost;
  }
  // A warp's load takes a cycle for each line of memory that it touches, and a strided row uses
  // no more of that line later.
  const int side_by_side = schedule.is_strided ? schedule.across : schedule.along;
  cost += (schedule.is_strided ? 12.0 : 4.0) * transforms.most_points *
          std::max(128.0 / (side_by_side * transforms.point_bytes), 1.0);
  return cost * static_cast<double>(ceil_div(schedule.threads(), 32) * 32) / schedule.threads();
}

/// Left alone, the compiler spends registers on loading early, until too few warps fit to hide the
/// wait for memory. These are the fewest registers that hold a thread's points without spills.
int blocks_to_fit(const Kernel& kernel, const Transforms& transforms, const Schedule& schedule) {
  constexpr int processor_registers = 65536;
  const std::int64_t words =
      ceil_div(transforms.most_points, schedule.along) * transforms.point_bytes / 4;
  const bool is_light = words <= 32 && transforms.point_bytes == 8;
  const bool is_heavy = (kernel.fold.rows != 0 ? words * 3 / 2 : words) > 64;
  const int registers = is_light ? 80 : is_heavy ? 168 : 128;
  const auto threads = static_cast<int>(ceil_div(schedule.threads(), 32) * 32);
  return std::max(processor_registers / registers / threads, is_light && threads <= 448 ? 2 : 1);
}

}  // namespace

Schedule choose_fft_schedule(const Kernel& kernel, const graph::Target& target) {
  const std::vector<std::int64_t> rows = kernel.rows();
  Transforms transforms;
  std::set<int> counts{most_threads / 2};
  for (const ValueId id : kernel.live(Code::fft)) {
    const Value& fft = transforms.all.emplace_back(kernel[id]);
    transforms.point_bytes = std::max(transforms.point_bytes, is_double(fft) ? 16 : 8);
    transforms.most_points = std::max(transforms.most_points, points_of(fft));
    for (const int count : thread_counts(points_of(fft))) counts.insert(count);
  }

  // A packed transform's real row takes no more registers than its points do.
  const std::int64_t longest =
      rows[0] <= 2 * std::int64_t{transforms.most_points} ? transforms.most_points : rows[0];
  const auto fewest =
      static_cast<int>(std::min<std::int64_t>(ceil_div(longest, most_elements), most_threads));
  counts.insert(fewest);

  Schedule best;
  double least = std::numeric_limits<double>::infinity();
  const bool is_strided = kernel.fold.rows == 0 && rows_are_strided(kernel);
  for (const int along : counts) {
    if (along < fewest || along > most_threads) continue;

    Schedule schedule;
    schedule.form = Form::resident;
    schedule.along = along;
    schedule.is_strided = is_strided;
    schedule.across = rows_in_block(kernel, transforms, schedule, target);
    if (const double cost = cost_of(transforms, schedule); cost < least) {
      least = cost;
      best = schedule;
    }
  }

  for (const std::int64_t row : rows) {
    const bool is_paired =
        std::any_of(transforms.all.begin(), transforms.all.end(),
                    [&](const Value& fft) { return is_packed(fft) && fft.length == row; });
    const int width = is_paired ? 2 : 1;
    best.layouts[row] = {static_cast<int>(ceil_div(row / width, best.along)), width};
  }
  for (auto& [key, plan] : best.transforms)
    pad_passes(plan, best.along, best.across, best.is_strided, key % 2 != 0);
  best.blocks_per_processor = blocks_to_fit(kernel, transforms, best);
  return best;
}

}  // namespace lazuli::codegen::cuda
