// What the planner knows of a device, and every number that was tuned by measurement.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lazuli::graph {

struct Target {
  bool gpu = false;
  /// Multiprocessors on a GPU; threads on the CPU.
  int processors = 1;
  /// The most shared memory that one block may ask for; unused on the CPU.
  std::size_t shared_bytes = 0;
  /// The last-level cache.
  std::size_t cache_bytes = 0;
  std::size_t memory_bytes = 0;
  /// Whether the matrix library multiplies float16 and bfloat16.
  bool half_gemm = false;
};

/// These were tuned on an H100 and an H200. Any other value gives right results at another speed,
/// unless its comment names a limit of the kernels.
namespace tuning {

// Costs, in instructions for one element. They decide between storing a value and recomputing it.

/// One element read from memory, or written to it.
inline constexpr int memory_cost = 12;
/// Philox's ten rounds, shared among the four words that they make.
inline constexpr int draw_cost = 24;
/// A scan or a transform. It is high enough that work on its result is stored if read twice.
inline constexpr int transform_cost = 100;
/// Estimates count paths through the graph, which multiply, so they stop growing here.
inline constexpr int highest_estimate = 1 << 12;
/// An input this many times smaller than its reader is broadcast, and is served from cache.
inline constexpr int broadcast_ratio = 4;
/// A broadcast value cheaper than this, which is about one `exp`, never gets a kernel of its own.
inline constexpr int cheap_arithmetic = 8;
/// The instructions, over all elements, that take as long as one more launch.
inline constexpr double launch_cost_on_gpu = 2e8;
inline constexpr double launch_cost_on_cpu = 2e5;
/// A value that reads no memory and would fill over 1/16 of the device, as Monte Carlo draws do,
/// counts as 8 times as costly to store: the memory is worth more than the time.
inline constexpr std::size_t huge_value_share = 16;
inline constexpr int huge_value_penalty = 8;

// Weights. A kernel's weight stands for its parameters, registers and time to compile, and an
// elementwise operation weighs 1.

/// A kernel takes in no more past this: a few hundred operations, or about 40 arrays.
inline constexpr int most_weight = 400;
inline constexpr int index_weight = 2;       ///< a view or an update: some index arithmetic
inline constexpr int access_weight = 8;      ///< a load or a store: a pointer and its strides
inline constexpr int phase_weight = 16;      ///< a reduction or a scan: shuffles and barriers
inline constexpr int transform_weight = 80;  ///< unrolled butterflies; five fill a kernel
inline constexpr int dot_weight = most_weight / 2;  ///< holds whole rows in registers
/// How many of the latest kernels a stored value tries to join. It keeps fusion linear in time.
inline constexpr int join_window = 8;
/// How many terms a route looks at around its own. It keeps routing linear in time.
inline constexpr int route_search_steps = 32;
/// A fused update makes every element test every piece, so longer chains are written in place.
inline constexpr std::size_t most_fused_updates = 8;
/// Updates of up to a quarter of a donated array are written in place, to save a pass over the
/// rest.
inline constexpr int in_place_share = 4;

// Rows that stay on chip.

/// Half of a multiprocessor's registers, which leaves the other half to compute with.
inline constexpr std::size_t resident_row_bytes = 128 << 10;
/// The least that a GPU reads from memory. A block holds enough strided rows to fill one.
inline constexpr std::size_t sector_bytes = 32;
/// A CPU keeps a contiguous row in its L2 cache, which is about this many times as large.
inline constexpr int cpu_row_factor = 4;

// Transforms.

/// The lengths that the fused transform has been built for: from 8 elements to a row of 64 KiB.
inline constexpr std::int64_t shortest_fused_fft = 8;
inline constexpr std::size_t most_fused_fft_bytes = 64 << 10;
/// The bytes of a sub-batch that one CPU thread keeps in cache.
inline constexpr std::size_t sub_batch_bytes_per_thread = 2 << 20;
/// Sub-batches are multiples of this, so that each starts on a boundary that suits vector accesses.
inline constexpr std::int64_t sub_batch_granule = 16;

// Reductions.

/// A sum of this many elements of a cheap broadcast, such as x, y, z and w, becomes additions.
inline constexpr std::int64_t most_unrolled_terms = 4;
/// A fold's groups are multiples of this many rows. Fewer would hardly shrink what is stored.
inline constexpr std::int64_t fewest_folded_rows = 16;
/// Longer groups than this save no further time.
inline constexpr std::int64_t fold_group_elements = 32768;
/// Groups shrink until each multiprocessor has this many, so that the device stays full.
inline constexpr std::int64_t fold_groups_per_processor = 8;
/// The most partial sums that the next kernel adds without needing a third.
inline constexpr std::int64_t most_fold_groups = 4096;

// Products. Both rules were fitted to single jobs of the benchmark, and follow from no cost model.

/// A thread holds rows of a narrow product's left operand in registers. This is exactly the 32
/// floats of the job nearest_centre, and 33 go to the library.
inline constexpr std::size_t narrow_row_bytes = 128;
/// The right operand goes in shared memory, of which every GPU gives a block this much.
inline constexpr std::size_t narrow_right_bytes = 48 << 10;
/// A narrow product is parallel over its rows alone, so it needs this many to fill the device.
inline constexpr std::int64_t narrow_rows_per_processor = 1024;
/// Split-K. For 4 to 32 columns cuBLAS gives a block 128 rows, which leaves multiprocessors idle.
inline constexpr std::int64_t split_k_tile_rows = 128;
inline constexpr std::int64_t split_k_fewest_columns = 4, split_k_most_columns = 32;
/// Below these sizes of the left operand and of a part, the extra kernel costs more than it saves.
inline constexpr std::int64_t split_k_rows_per_processor = 16;
inline constexpr std::int64_t split_k_elements_per_processor = 1 << 17;
inline constexpr std::int64_t split_k_shortest_part = 512;

// The lazy policy.

/// Chains of lazy operations are cut at about this depth, which bounds the time to plan one.
inline constexpr std::int32_t depth_limit = 256;
/// The limit is this many times as high where no assignment shows a good place to cut.
inline constexpr int unassigned_depth_factor = 2;
/// It is 8 times as high for a value over 1/8 of the memory, which may have been meant never to
/// exist.
inline constexpr int oversized_depth_factor = 8;
inline constexpr std::size_t oversized_share = 8;
/// Lazy work may keep a quarter of `memory_limit` alive, within these bounds. Less than the first
/// is not worth a launch, and the second is small beside any GPU's memory.
inline constexpr std::size_t pinned_share = 4;
inline constexpr std::size_t least_pinned_limit = 64 << 10, most_pinned_limit = 256 << 20;
/// It takes this many operations to tell a loop from one statement with large temporaries.
inline constexpr int least_loop_depth = 16;
/// Evaluating small results unasked must free this many times the memory that it takes.
inline constexpr std::size_t least_memory_gain = 4;
/// A small result is looked at this many times, so that many long-lived ones cost linear time.
inline constexpr int most_watch_visits = 4;
/// A held value this small is stored on its second computation, whatever it was computed from.
inline constexpr std::size_t small_value_bytes = 4 << 20;
/// Chains this long come from loops, and would be computed again from their start each turn.
inline constexpr int long_chain = 32, long_view_chain = 4;

}  // namespace tuning
}  // namespace lazuli::graph
