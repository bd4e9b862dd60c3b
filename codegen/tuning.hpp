#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace lazuli::graph {

/// What all NVIDIA GPUs that Lazuli runs on have in common.
namespace gpu {

inline constexpr int warp = 32;
inline constexpr int most_threads = 1024;  ///< in a block
inline constexpr int registers = 65536;    ///< of 4 bytes, in a multiprocessor
inline constexpr int vector_bytes = 16;    ///< the widest access of one thread
inline constexpr int sector_bytes = 32;    ///< the least that moves to or from memory
inline constexpr int line_bytes = 128;     ///< of cache; also one row of shared memory's banks
/// The shared memory that a block gets on every card, while leaving room for another block.
inline constexpr int plain_shared_bytes = 48 << 10;

}  // namespace gpu

namespace tuning {

// ---- Reading a kernel's memory traffic

/// An array whose elements are each read more often than this stays in cache, and does not count.
inline constexpr int cached_reuse = 16;
/// Walking a strided array along its rows costs about this many times what walking a contiguous one
/// across them does.
inline constexpr int strided_penalty = 4;
/// A draw that is not taken as a vector wastes most of its Philox block, which costs about as much
/// as this many scattered loads.
inline constexpr int lone_draw_penalty = 4;
/// Past this many instructions for each byte that it loads, a kernel waits on arithmetic.
inline constexpr int instructions_per_byte = 6;

// ---- Every GPU kernel

/// Enough warps to share a block's fixed costs, and few enough that several blocks fit at once.
inline constexpr int block_threads = 256;
/// What a thread must have in flight to keep the memory busy.
inline constexpr int flight_bytes = 64;
/// The most loads of one array that it takes to get there; twice this for lone narrow elements.
inline constexpr int most_groups = 8;
/// Past this many unrolled operations, more of them only slow the compiler.
inline constexpr int most_unrolled = 768;

// ---- Transposes

/// One array's tile: small enough for several blocks at once, and long enough to fill whole lines.
inline constexpr int tile_bytes = 16 << 10;
/// A thread would have too many narrow elements in a larger one.
inline constexpr int most_tile_elements = 8192;
/// The tiles of all arrays, with their padding. Further arrays are read without a tile.
inline constexpr int most_tile_bytes = 40 << 10;

// ---- Rows on a GPU

/// The elements of a resident row in one thread. Work between phases runs best on many threads.
inline constexpr int resident_elements = 8;
/// The same for strided rows, whose threads are shared with their neighbours; half for 8 bytes.
inline constexpr int strided_elements = 16;
/// With more, a row spills from registers.
inline constexpr int most_resident_elements = 32;
/// A few interleaved rows up to this long share their lines of cache, and so count as contiguous.
inline constexpr int longest_interleaved_row = 1024;
/// Neighbouring strided rows in one thread. Each has a state of its own in registers.
inline constexpr int most_rows_in_thread = 8;
/// One block gets through this many elements in about the time that a second launch takes.
inline constexpr std::int64_t unsplit_elements = 32768;
/// Blocks of `block_threads` that keep a multiprocessor's memory requests flowing.
inline constexpr int blocks_to_fill = 4;
/// A split row makes this many waves of blocks, so that the last wave's idle time matters little.
inline constexpr int split_waves = 4;
/// The most parts of a row: what the kernel that merges them takes in one block.
inline constexpr std::int64_t most_parts = 4096;
/// A row's threads that store no more than this at once write parts of sectors, so are staged.
inline constexpr int short_store_bytes = 64;
/// A narrow product: the threads of a block, and the rows of the left operand that each holds. A
/// row of the right operand is read from shared memory once for all of those.
inline constexpr int product_threads = 128, product_rows = 4;

// ---- Transforms on a GPU. Costs are instructions for one point.

/// The butterflies that are generated. Of equal costs the earlier wins, so 16 comes first.
inline constexpr std::array fft_radices = {16, 32, 25, 24, 20, 18, 15, 14, 12,
                                           10, 9,  8,  7,  6,  5,  4,  3,  2};
/// What each factor of a radix adds to its butterfly.
inline constexpr std::array<std::pair<int, double>, 5> fft_factor_costs = {
    {{4, 5.5}, {2, 3.0}, {3, 6.0}, {5, 8.5}, {7, 10.5}}};
/// A store to shared memory and a load; a complex product; and a barrier, for each thread.
inline constexpr double fft_exchange_cost = 12, fft_twiddle_cost = 6, fft_barrier_cost = 24;
/// For each line of cache that a warp's load touches. A strided row uses no more of it later.
inline constexpr double fft_line_cost = 4, fft_strided_line_cost = 12;

/// More points in a thread take more registers, which leaves fewer threads to hide the wait for
/// memory. Past `comfortable`, costs are multiplied by `jump`, plus `slope` for each further point.
struct FftRegisters {
  int comfortable, most;
  double jump, slope;
};
inline constexpr FftRegisters fft_float32{16, 32, 1.15, 0.005}, fft_float64{10, 20, 1, 0.015};
/// Left alone, the compiler spends registers on loading early, until too few warps fit. These are
/// the fewest that hold up to 32 words of float32 points, up to 64 words, and more, without spills.
inline constexpr std::array fft_registers = {80, 128, 168};
/// Threads in a block of short contiguous rows, and of strided ones. Rows that each fill two warps
/// get a block each, since they would only wait at one another's barriers.
inline constexpr int fft_block_threads = 128, fft_strided_block_threads = 256;
/// A larger block of short rows is taken if it leaves under this share of the lanes a row had.
inline constexpr double fft_idle_gain = 0.96;

// ---- CPU kernels

/// Elements in a chunk, whose arrays should stay in the first-level cache. Chunks across long rows
/// are larger, so that each visit to a row reads whole pages.
inline constexpr int cpu_chunk = 256, cpu_strided_chunk = 1024;
/// Enough work to be worth waking a thread for.
inline constexpr std::int64_t cpu_task_elements = 32768;
/// Tasks for each thread, so that they finish at about the same time.
inline constexpr int cpu_tasks_per_thread = 4;
/// A reduction's independent states along a row: two vectors of float32. Shorter rows would leave
/// lanes idle, and are vectorised across.
inline constexpr int cpu_lanes = 16;
/// Sliding windows up to this long spend much of their time merging lanes, so go across too.
inline constexpr std::int64_t cpu_longest_window = 512;
/// With fewer lanes, a call that copies a padded row costs more than loading them one by one.
inline constexpr std::int64_t cpu_fewest_fetched = 32;

}  // namespace tuning
}  // namespace lazuli::graph

namespace lazuli::codegen {
namespace gpu = graph::gpu;
namespace tuning = graph::tuning;
}  // namespace lazuli::codegen
