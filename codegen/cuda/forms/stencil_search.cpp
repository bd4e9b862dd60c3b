// Chooses a stencil's register tile. It unrolls the kernel over each likely one, and takes that
// with the fewest instructions and accesses to cache for each result.
#include <algorithm>
#include <map>
#include <set>

#include "codegen/cuda/forms/stencil.hpp"
#include "codegen/passes/register_tile.hpp"
#include "codegen/passes/traffic.hpp"

namespace lazuli::codegen::cuda {
namespace {

using Lengths = std::vector<int>;

/// The last axis but for one of components, such as red, green and blue.
AxisId fastest_long_axis(const Kernel& kernel) {
  const AxisId last = std::ssize(kernel.axes) - 1;
  return last > 0 && kernel.extent(last) <= tuning::most_components ? last - 1 : last;
}

/// The pointers that are read at several places for each result. None if any is read across its
/// rows.
std::set<int> shared_pointers(const Kernel& kernel) {
  const AxisId fastest = fastest_long_axis(kernel);
  const std::int64_t results = kernel.extent_of(kernel.axes_with(Axis::Role::outer));
  std::set<int> seen, shared;
  for (const ValueId id : kernel.live<Load>()) {
    const Value& load = kernel[id];
    if (kernel.extent_of(load.axes) * tuning::most_components < results) continue;
    if (!seen.insert(load.pointer()).second) shared.insert(load.pointer());
  }
  for (const MemoryLine& line : unroll_tile(kernel, Lengths(kernel.axes.size(), 1)).loads) {
    const bool is_large = kernel.pointers[line.pointer].count * tuning::cached_reuse > results;
    if (is_large && line.pitch > tuning::most_components && fastest + 1 == std::ssize(kernel.axes))
      return {};
  }
  return shared;
}

/// What a thread spends on one tile.
struct Spending {
  double cost = 0;
  int loaded_words = 0, shared_cells = 0;
  std::ptrdiff_t values = 0;
};

double access_cost(const Kernel& kernel, const MemoryLine& line, bool is_load) {
  const int bytes = bytes_of(kernel.pointers[line.pointer].type);
  // A warp takes a turn for each line of cache that it touches, and is seldom aligned to one.
  const double turns = std::clamp<double>(
      static_cast<double>(line.pitch * bytes) * gpu::warp / gpu::line_bytes + 0.5, 1, gpu::warp);
  const auto pieces = static_cast<double>(line.pieces(is_load).size());
  return tuning::stencil_line_cost +
         pieces * turns * (is_load ? tuning::stencil_load_cost : tuning::stencil_store_cost);
}

Spending spending(const RegisterTile& tile, std::size_t own_values, const std::set<int>& shared) {
  const Kernel& kernel = tile.kernel;
  Spending total;
  for (const Value& value : std::span(kernel.values).subspan(own_values)) {
    if (!value.is<Affine>()) ++total.values;
    if (value.is<Map>()) total.cost += info(value.as<Map>().op).cost * words_of(value.type);
  }
  for (const MemoryLine& line : tile.loads) {
    const auto cells = static_cast<int>(line.cells.size());
    total.cost += access_cost(kernel, line, true);
    total.loaded_words +=
        static_cast<int>(ceil_div(cells * bytes_of(kernel.pointers[line.pointer].type), 4));
    if (shared.contains(line.pointer)) total.shared_cells += cells;
  }
  for (const MemoryLine& line : tile.stores) total.cost += access_cost(kernel, line, false);
  return total;
}

/// Powers of two along the last three long axes, and all of each axis of components or one of it.
std::vector<Lengths> likely_tiles(const Kernel& kernel, int most_results) {
  std::vector<Lengths> tiles{Lengths(kernel.axes.size(), 1)};
  const AxisId fastest = fastest_long_axis(kernel);
  for (AxisId axis = 0; axis < std::ssize(kernel.axes); ++axis) {
    Lengths choices;
    if (kernel.extent(axis) <= tuning::most_components) {
      choices.push_back(static_cast<int>(kernel.extent(axis)));
    } else if (axis + tuning::tiled_axes > fastest) {
      for (int length = 2; length <= 16 && 4 * length <= kernel.extent(axis); length *= 2)
        choices.push_back(length);
    }
    const std::size_t earlier = tiles.size();
    for (std::size_t i = 0; i < earlier; ++i) {
      for (const int length : choices) {
        StencilSchedule longer{tiles[i]};
        longer.lengths[axis] = length;
        if (longer.results_per_thread() <= most_results) tiles.push_back(longer.lengths);
      }
    }
  }
  return tiles;
}

/// A warp's worth along the last axis. The rest go where the box is shortest, so that its halo is
/// small.
Lengths deal_threads(const Kernel& kernel, const Lengths& lengths) {
  const auto tiles_along = [&](AxisId axis) {
    return ceil_div(kernel.extent(axis), lengths[axis]);
  };
  Lengths threads(lengths.size(), 1);
  int count = 1;
  const int wanted = std::clamp(
      tuning::fewest_stencil_block_results / StencilSchedule{lengths}.results_per_thread(),
      tuning::stencil_block_threads, tuning::block_threads);
  for (AxisId axis = std::ssize(lengths) - 1; axis >= 0 && count < gpu::warp; --axis)
    count *= threads[axis] =
        static_cast<int>(std::min(tiles_along(axis), ceil_div(gpu::warp, count)));
  while (2 * count <= wanted * 3 / 2) {
    AxisId shortest = none;
    const auto box = [&](AxisId axis) { return threads[axis] * lengths[axis]; };
    for (AxisId axis = std::ssize(lengths) - 1; axis >= 0; --axis) {
      const bool is_near = axis + tuning::tiled_axes > fastest_long_axis(kernel);
      if (2 * threads[axis] <= tiles_along(axis) &&
          (shortest == none || (is_near && box(axis) < box(shortest))))
        shortest = axis;
    }
    if (shortest == none) break;
    threads[shortest] *= 2;
    count *= 2;
  }
  return threads;
}

}  // namespace

std::optional<StencilSchedule> choose_stencil(const LoopNest& nest, const graph::Target& target) {
  const Kernel& kernel = nest.kernel;
  const std::int64_t results = kernel.extent_of(kernel.axes_with(Axis::Role::outer));
  if (!nest.rows.empty() || kernel.batching.axes != 0 || kernel.combining_store() != nullptr ||
      2 * results < tuning::fewest_stencil_elements || !kernel.live<Draw>().empty())
    return {};
  const std::set<int> shared = shared_pointers(kernel);
  if (shared.empty()) return {};

  const auto most_results = static_cast<int>(std::clamp<std::int64_t>(
      results / (target.processors * gpu::most_threads), 4, tuning::most_stencil_results));
  std::vector<Lengths> tiles = likely_tiles(kernel, most_results);
  std::ranges::stable_sort(tiles, {}, [](const Lengths& lengths) {
    return StencilSchedule{lengths}.results_per_thread();
  });
  std::vector<Lengths> too_large;
  std::multimap<double, Lengths> ranked;
  int cells_of_one = 0;
  for (const Lengths& lengths : tiles) {
    if (std::ranges::any_of(too_large, [&](const Lengths& other) {
          return std::ranges::equal(lengths, other, std::greater_equal());
        }))
      continue;
    const Spending own = spending(unroll_tile(kernel, lengths), kernel.values.size(), shared);
    const int count = StencilSchedule{lengths}.results_per_thread();
    if (count == 1) cells_of_one = own.shared_cells;
    if (own.values > tuning::most_stencil_values || own.loaded_words > tuning::most_stencil_words) {
      too_large.push_back(lengths);
    } else if (own.shared_cells < count * cells_of_one) {
      // More registers leave room for fewer threads.
      ranked.emplace((own.cost + tuning::stencil_thread_cost) / count *
                         (1 + own.loaded_words / tuning::stencil_crowding_words),
                     lengths);
    }
  }
  if (ranked.empty()) return {};
  const Lengths& best = ranked.begin()->second;
  return StencilSchedule{best, deal_threads(kernel, best)};
}

}  // namespace lazuli::codegen::cuda
