// The CPU's library route for random draws.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "graph/base/philox.hpp"
#include "runtime/cpu/draw.hpp"
#include "runtime/cpu/routines.hpp"
#include "runtime/system/thread_pool.hpp"

namespace lazuli::runtime::cpu {
namespace {

constexpr std::int64_t blocks_per_task = 4096;

/// The inverse of a Poisson distribution function, as a table.
class PoissonTable {
 public:
  explicit PoissonTable(double lambda) {
    // The mass outside this reach is far below the 2^-53 that a uniform resolves.
    const auto reach = static_cast<std::int64_t>(10 * std::sqrt(lambda)) + 30;
    const auto mode = static_cast<std::int64_t>(lambda);
    first_ = std::max<std::int64_t>(mode - reach, 0);
    // Masses relative to the first, which cannot overflow within the reach.
    sums_.assign(static_cast<std::size_t>(mode + reach - first_ + 1), 1.0);
    for (std::size_t i = 1; i < sums_.size(); ++i) {
      sums_[i] = sums_[i - 1] * lambda / static_cast<double>(first_ + static_cast<std::int64_t>(i));
    }
    std::partial_sum(sums_.begin(), sums_.end(), sums_.begin());
  }

  std::uint32_t operator()(std::uint64_t bits) const {
    const double target = static_cast<double>(bits >> 11) * 0x1p-53 * sums_.back();
    const auto found = std::upper_bound(sums_.begin(), sums_.end() - 1, target);
    return static_cast<std::uint32_t>(first_ + (found - sums_.begin()));
  }

 private:
  std::int64_t first_ = 0;
  std::vector<double> sums_;
};

/// Calls `task(first, count)` for runs of blocks that together make `blocks`.
template <class Task>
void for_each_run(std::int64_t blocks, const Task& task) {
  parallel_for((blocks + blocks_per_task - 1) / blocks_per_task, [&](std::int64_t index) {
    const std::int64_t first = index * blocks_per_task;
    task(first, std::min(blocks_per_task, blocks - first));
  });
}

void draw_poisson(std::uint32_t* out, std::int64_t blocks, std::uint64_t seed, double lambda) {
  const PoissonTable table(lambda);
  for_each_run(blocks, [&](std::int64_t first, std::int64_t count) {
    std::vector<std::uint64_t> bits(static_cast<std::size_t>(4 * count));
    draw_blocks(graph::RandomOp::words, bits.data(), seed, static_cast<std::uint64_t>(2 * first),
                2 * count);
    std::transform(bits.begin(), bits.end(), out + 4 * first, std::cref(table));
  });
}

}  // namespace

Routine prepare_random(const graph::RandomCall& call) {
  const auto run = [call](const RoutineArguments& arguments) {
    const graph::Values& values = *arguments.values;
    const auto seed = static_cast<std::uint64_t>(values[0]);
    const auto first_block = static_cast<std::uint64_t>(values[1]);
    auto* const out = static_cast<std::uint32_t*>(arguments.output);
    if (call.op == graph::RandomOp::poisson) {
      draw_poisson(out, call.blocks, graph::private_seed(seed, first_block),
                   std::bit_cast<double>(values[2]));
      return;
    }
    for_each_run(call.blocks, [&](std::int64_t first, std::int64_t count) {
      draw_blocks(call.op, out + 4 * first, seed, first_block + static_cast<std::uint64_t>(first),
                  count);
    });
  };
  return {0, run};
}

}  // namespace lazuli::runtime::cpu
