// What the planner and the schedules know of a device, and the numbers that were tuned by
// measurement, but for a few inside the schedules' searches.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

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
  /// Whether it can apply a `GemmEpilogue`.
  bool gemm_epilogue = false;
  /// Kernels may be this many times as heavy as usual.
  int weight_factor = 1;
};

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
/// The arguments of one kernel. Only CUDA 12.1 and later take more.
inline constexpr std::size_t most_parameter_bytes = 4096;
/// cuBLASLt puts a batch along an axis of the grid that is this long.
inline constexpr std::int64_t most_epilogue_batch = 65535;

}  // namespace gpu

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
/// A user's function is unknown, and is taken to be a few calls of the maths library.
inline constexpr int user_map_cost = 32;
/// Estimates count paths through the graph, which multiply, so they stop growing here.
inline constexpr int highest_estimate = 1 << 12;
/// An input this many times smaller than its reader is broadcast, and is served from cache.
inline constexpr int broadcast_ratio = 4;
/// A broadcast value cheaper than this, which is about one `exp`, never gets a kernel of its own.
inline constexpr int cheap_arithmetic = 8;
/// The same for a table that is read at indices from data, where no two reads share any work.
inline constexpr int cheap_lookup = 4;
/// The instructions, over all elements, that take as long as one more launch.
inline constexpr double launch_cost_on_gpu = 2e8;
inline constexpr double launch_cost_on_cpu = 2e5;
/// The same for one more small kernel in a CUDA graph, which takes about 1.8 microseconds.
inline constexpr double replayed_launch_cost = 5e7;
/// A value that reads no memory and would fill over 1/16 of the device, as Monte Carlo draws do,
/// counts as 8 times as costly to store: the memory is worth more than the time.
inline constexpr std::size_t huge_value_share = 16;
inline constexpr int huge_value_penalty = 8;

// Weights. A kernel's weight stands for its parameters, registers and time to compile, and an
// elementwise operation weighs 1.

/// A kernel takes in no more past this: a few hundred operations, or about 40 arrays.
inline constexpr int most_weight = 400;
/// A segment leaves room for its loads and stores, and for what is computed twice.
inline constexpr int segment_weight = 300;
/// A draw takes about 20 ms to compile, and a loop's start, middle and end compile one after
/// another. So from this many elements on, when more launches cost little, it weighs twice as much
/// in a segment.
inline constexpr std::int64_t long_draw = 1 << 20;
inline constexpr int index_weight = 2;       ///< a view or an update: some index arithmetic
inline constexpr int access_weight = 8;      ///< a load or a store: a pointer and its strides
inline constexpr int phase_weight = 16;      ///< a reduction or a scan: shuffles and barriers
inline constexpr int transform_weight = 80;  ///< unrolled butterflies; five fill a kernel
inline constexpr int draw_weight = 16;       ///< ten rounds of Philox, and often a logarithm
inline constexpr int user_map_weight = 16;   ///< a dozen lines of a user's C
/// How many of the latest kernels a stored value tries to join. It keeps fusion linear in time.
inline constexpr int join_window = 8;
/// How many terms a route looks at around its own. It keeps routing linear in time.
inline constexpr int route_search_steps = 32;
/// A fused update makes every element test every piece, so longer chains are written in place.
inline constexpr std::size_t most_fused_updates = 8;
/// One kernel writes up to this many rows or columns in place: two sectors of float32 columns.
inline constexpr std::size_t most_joined_patches = 16;
/// A read looks through this many updates for the one that it reads: a recurrence's order.
inline constexpr int most_forwarded_age = 8;
/// Updates of up to a quarter of a donated array are written in place, to save a pass over the
/// rest.
inline constexpr int in_place_share = 4;

// Rows that stay on chip.

/// Half of a multiprocessor's registers, which leaves the other half to compute with.
inline constexpr std::size_t resident_row_bytes = 128 << 10;
/// A CPU keeps a contiguous row in its L2 cache, which is about this many times as large.
inline constexpr int cpu_row_factor = 4;

// Transforms.

/// A pass of a long transform takes twice as long as a copy where its rows have this many bytes,
/// and its columns this many. Past the longest column, one more pass is quicker.
inline constexpr double doubling_row_bytes = 128 << 10, doubling_column_bytes = 16 << 10;
inline constexpr std::int64_t longest_fft_column = 2048;
/// What a pass takes in addition, in copies: with a length that is no power of two, and with
/// columns that straddle sectors or that cannot be packed.
inline constexpr double odd_radix_cost = 0.5, ragged_pass_cost = 0.15;
/// cuFFT has butterflies for small primes, which round less than a padded convolution. So up to
/// this padded length the chirp is transformed in float64, which takes away a third of the
/// variance.
inline constexpr std::int64_t longest_precise_chirp = 1024;
/// What a block of strided rows takes from each line of memory, if it has room: two sectors.
inline constexpr int column_bytes = 2 * gpu::sector_bytes;
/// A row of at least this many of those is padded to a whole number of them.
inline constexpr int padded_row_units = 8;
/// The largest block of an overlap-save convolution that stays on chip, and how much longer than in
/// a short block each element then takes.
inline constexpr double most_block_bytes = 128 << 10, largest_block_cost = 0.8;
/// A sum over this many float32 taps, for each convolved axis, takes about as long as overlap-save.
/// The CPU's figure is measured, and the GPU's is an estimate.
inline constexpr std::int64_t most_direct_taps = 64, most_cpu_direct_taps = 8;
/// `lfilter` sums over this many, though it takes longer, so that no output depends on a later
/// sample.
inline constexpr std::int64_t most_causal_taps = 256;
/// It looks for up to this many poles. From about 90 on, the search fails for an echo's.
inline constexpr std::int64_t most_found_poles = 64;
/// Neighbouring outputs of a resampler share one window if that is up to this many times their own.
/// Gathering a window for each takes about as long as so many products with zero.
inline constexpr std::int64_t most_shared_window_factor = 4;
/// They do so in groups of a multiple of 4, which a thread takes at once. Loading a sample of the
/// window costs a group about as much as 4 more outputs would.
inline constexpr std::int64_t resampled_group_step = 4, resampled_load_cost = 4;
/// A larger history leaves too few warps to beat storing the rows. It needs this many times its
/// depth in rows, or too many would be computed twice.
inline constexpr std::size_t most_history_bytes = 64 << 10;
inline constexpr int fewest_history_turns = 4;
/// Blocks with a history come in this many waves, so that the last is short. But while the device
/// stays full, each has this many rows for every one that it computes only to fill the history.
inline constexpr int history_waves = 8, rows_for_early_row = 16;
/// The bytes of a sub-batch that one CPU thread keeps in cache.
inline constexpr std::size_t sub_batch_bytes_per_thread = 2 << 20;
/// Sub-batches are multiples of this, so that each starts on a boundary that suits vector accesses.
inline constexpr std::int64_t sub_batch_granule = 16;

// Reductions.

/// A sum of this many elements of a cheap broadcast, such as x, y, z and w, becomes additions.
inline constexpr std::int64_t most_unrolled_terms = 4;
/// So does the first pass of a separable filter. With 9 taps of float32, two kernels are as quick.
inline constexpr std::int64_t most_unrolled_taps = 7;
/// A sum over a slice is taken in halves, so that its lengths share plans. Shorter slices make few
/// plans anyway, and longer ones would notice that the overlap is read twice.
inline constexpr std::int64_t shortest_halved_slice = 17, longest_halved_slice = 1 << 18;
inline constexpr std::size_t most_halved_operations = 24;
/// The gradient of windows that overlap up to this many times, as 5 x 5 do, is a stencil.
inline constexpr std::int64_t most_stencil_overlap = 25;
/// A fold's groups are multiples of this many rows. Fewer would hardly shrink what is stored.
inline constexpr std::int64_t fewest_folded_rows = 16;
/// Longer groups than this save no further time.
inline constexpr std::int64_t fold_group_elements = 32768;
/// Groups shrink until each multiprocessor has this many, so that the device stays full.
inline constexpr std::int64_t fold_groups_per_processor = 8;
/// The most partial sums that the next kernel adds without needing a third.
inline constexpr std::int64_t most_fold_groups = 4096;

// Products.

/// cuBLAS works in large tiles, and wastes much of its time on small matrices. A batch of matrices
/// with sides up to these, or many rows times one such, is a sum of products in a kernel. The two
/// take about as long there, which is sooner where cuBLAS has tensor cores.
struct SmallSides {
  std::int64_t half = 32, tf32 = 64, float32 = 96, float64 = 40, complex64 = 56, complex128 = 32;
};
/// A call of cuBLAS takes the host about 13 microseconds, and keeps a loop out of a CUDA graph. In
/// less time a kernel gets through this many multiply-adds of float32, which is 400 x 400 x 400, or
/// far fewer where there are too few results for tiles. One of float64 counts as 4.
inline constexpr double quick_tiled_terms = 1 << 26, quick_untiled_terms = 1 << 20;
inline constexpr double float64_product_cost = 4;
/// But a kernel must be compiled, which pays only in a program with this many products.
inline constexpr int fewest_repeated_products = 4;
/// With an inner extent up to half of a small side, or a quarter in half types, a product of any
/// size is bound by writing its result, which a kernel does as fast and fusion may save.
inline constexpr std::int64_t short_inner_share = 2, short_half_inner_share = 4;
/// A product that is only reduced is never stored if its inner extent is up to this long. Past it,
/// the library's quicker arithmetic makes up for a store and a load. It does so sooner in float64,
/// where it has tensor cores.
inline constexpr std::int64_t longest_reduced_float32 = 256, longest_reduced_float64 = 48;
/// A large matrix times so few columns is bound by reading it, and cuBLAS takes two to four times
/// as long. It is as slow where both sides are this short and the inner extent is long.
inline constexpr std::int64_t few_columns_bytes = 32, short_sides_bytes = 64;
/// Sums of products are cut into parts if they are this long, and there are no more than this many
/// for each multiprocessor, and for each term of one. At each limit they take about as long whole.
inline constexpr std::int64_t shortest_parted_sum = 1024, parted_results_per_processor = 384,
                              parted_results_per_term = 4;
/// The sums of parts to aim for. With a third as many, a product of 64 x 64 results takes half as
/// long again, since its parts are then too long to add in plain arithmetic.
inline constexpr std::int64_t partial_sums_per_processor = 20480;
/// In float32 there may be more, up to half as many as an operand has elements. That halves the
/// time of 75 x 600001 x 75; float64 gains nothing.
inline constexpr std::int64_t partial_sums_share = 2;
/// A sum over several axes has a part for each line along the last, if that is this long. A line is
/// cut further only where this many parts of it are wanted.
inline constexpr std::int64_t shortest_part = 16, fewest_parts = 8;
/// Overlapping windows are read from tiles, and not copied for the library, by as many columns as a
/// small matrix has, and by three times as many if they overlap this many times.
inline constexpr double dense_window_overlap = 32;
inline constexpr std::int64_t dense_window_factor = 3;
/// The shortest side of a sum of broadcast products that is worth a call to the library.
inline constexpr std::int64_t shortest_library_side = 8;
/// On the CPU, a call for each matrix takes as long as this many multiply-adds in a kernel.
inline constexpr double fewest_cpu_library_terms = 4096;

/// cuBLAS shares out the inner extent of a half-precision product only if all rows are whole
/// vectors. Otherwise 25 x 200001 x 25 takes it 30 ms. That matters with fewer results than one
/// tile has for each multiprocessor.
inline constexpr std::int64_t half_tile_results = std::int64_t{128} * 128;
/// With sides up to this long, a kernel takes less time than copies with whole vectors do.
inline constexpr std::int64_t unpadded_half_side = 48;

/// Split-K. Up to 32 columns cuBLAS gives a block 128 rows, which leaves multiprocessors idle. With
/// the inner extent in parts, it is twice as fast as a tiled kernel at 32.
inline constexpr std::int64_t split_k_tile_rows = 128;
inline constexpr std::int64_t split_k_most_columns = 32;
/// Below these sizes of the left operand and of a part, the extra kernel costs more than it saves.
inline constexpr std::int64_t split_k_rows_per_processor = 16;
inline constexpr std::int64_t split_k_elements_per_processor = 1 << 17;
inline constexpr std::int64_t split_k_shortest_part = 512;

// The lazy policy.

/// Chains of lazy operations are cut at about this depth, which bounds the time to plan one.
inline constexpr std::int32_t depth_limit = 256;
/// The limit is this many times as high where no assignment shows a good place to cut.
inline constexpr int unassigned_depth_factor = 2;
/// Until it is this many times as deep, a chain waits for its loop's body to come round.
inline constexpr int patient_depth_factor = 4;
/// From this depth on, a node's rank tells of the loop alone, and not of what came before it.
inline constexpr int least_ranked_depth = 40;
/// `depth_limit` is 8 times as high for a value over 1/8 of the memory, which may have been meant
/// never to exist.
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
/// A value under this size takes little more than its nodes do, so nobody looks for what holds it.
inline constexpr std::size_t least_counted_bytes = 4 << 10;
/// Work on large arrays is watched once its depth times their size is this share of what lazy work
/// may keep alive.
inline constexpr std::size_t watched_share = 32;
/// An `eval` that would store this many large values unasked is going through a loop.
inline constexpr int many_kept_values = 4;
/// The plans that a regular loop needs: for its start, its end, and one or two for the rest.
inline constexpr int plans_for_loop = 4;
/// Short stretches whose statements have each been in this many plans get their own only once they
/// have been seen so many times.
inline constexpr int plans_for_statement = 8, sightings_before_plan = 8;
/// A small result is looked at this many times, so that many long-lived ones cost linear time.
inline constexpr int most_watch_visits = 4;
/// A held value this small is stored on its second computation, whatever it was computed from.
inline constexpr std::size_t small_value_bytes = 4 << 20;
/// Chains this long come from loops, and would be computed again from their start each turn.
inline constexpr int long_chain = 32, long_view_chain = 4;

// Reading a kernel's memory traffic.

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

// Every GPU kernel.

/// Enough warps to share a block's fixed costs, and few enough that several blocks fit at once. A
/// power of two.
inline constexpr int block_threads = 256;
/// What a thread must have in flight to keep the memory busy.
inline constexpr int flight_bytes = 64;
/// The most loads of one array that it takes to get there; twice this for lone narrow elements.
inline constexpr int most_groups = 8;
/// Past this many unrolled operations, more of them only slow the compiler.
inline constexpr int most_unrolled = 768;

// Loops.

/// A block lasts as long as its slowest element, and few elements must still fill the device.
inline constexpr int looped_block_threads = 128;
/// On the CPU: enough elements for a thread, when each is computed many times.
inline constexpr std::int64_t cpu_looped_task_elements = 1024;
/// A body that is one kernel keeps its state in registers, which is worth a longer compile.
inline constexpr int looped_weight_factor = 4;
/// The states of one row, for a loop with phases to keep them in registers beside its other values.
inline constexpr std::int64_t most_looped_row_bytes = 64 << 10;
/// A kernel loads for up to this many turns at once, or it would wait for memory in each.
inline constexpr int most_turns_ahead = 8;
/// A loop whose turns differ is replayed whole, if its graph is no larger than this.
inline constexpr std::int64_t most_whole_loop_launches = 8192;
/// A replayed body is repeated until its graph has this many launches.
inline constexpr std::int64_t loop_graph_launches = 32;
/// The host looks whether a loop goes on after this many turns, or fewer if each is long. It takes
/// about as long as ten small launches, and up to twice as many turns are taken in vain.
inline constexpr std::int64_t turns_between_looks = 16, long_turns_between_looks = 2;

// Gradients.

/// A loop's backward pass keeps every state if there are this few, or if they take this little.
inline constexpr std::int64_t most_kept_turns = 16;
inline constexpr std::size_t most_kept_state_bytes = 4 << 20;

// Work that is done a piece at a time.

/// A value is large, and is not held whole if that can be helped, from 1/16 of the free memory on.
inline constexpr std::size_t large_share = 16, least_large_bytes = 64 << 20;
/// A piece may take half of the free memory. Past this size, its set-up is lost in its reading.
inline constexpr std::size_t most_piece_bytes = 512 << 20;

// Stencils.

/// A shift of up to this many elements is part of a plan, if the plan has several on large arrays.
/// So a loop over shifts makes a bounded number of plans. Slices may differ by the length of a
/// filter.
inline constexpr std::int64_t most_fixed_roll = 8, most_fixed_slice = 64;
/// A smaller array is in cache and its kernel is bound by the launch, so a stencil gains nothing.
inline constexpr std::int64_t fewest_stencil_elements = 1 << 18;
/// A value that a stencil reads at up to this many places may be computed there, and not stored.
inline constexpr int most_stencil_places = 13;
/// A thread computes such a value for its tile and the halo round it, which is two to three times
/// for each result. With more instructions than this, a store and a load are cheaper.
inline constexpr int most_inner_stencil_cost = 40;
/// An axis up to this long holds components, and a thread may take all of it.
inline constexpr std::int64_t most_components = 4;
/// A thread's tile: its results, the registers that its loads fill, and all that it computes.
inline constexpr int most_stencil_results = 32, most_stencil_words = 128,
                     most_stencil_values = 1600;
/// Small blocks pack a multiprocessor's registers better, but each must be worth starting.
inline constexpr int stencil_block_threads = 128, fewest_stencil_block_results = 1024;
/// In instructions: a thread's finding its place, an address, and a turn of the first-level cache.
inline constexpr double stencil_thread_cost = 60, stencil_line_cost = 2;
inline constexpr double stencil_load_cost = 3, stencil_store_cost = 6;
/// Loads that fill this many registers double a tile's cost, since fewer threads run at once.
inline constexpr double stencil_crowding_words = 200;

// Several steps of a stencil in a pass.

/// A smaller grid has too few rows for each warp, and is mostly in cache anyway.
inline constexpr std::int64_t wavefront_elements_per_processor = 1 << 16;
/// An element of the frame takes about 20 times as long as one of the interior, so on a narrower
/// grid a frame of 32 costs more than is saved. The kernels' own limit is 128.
inline constexpr std::int64_t shortest_wavefront_side = 512;
/// A thread's columns are one vector of float32. It loads this many rows early, and its loop is
/// unrolled as often, so that the three rows of most stencils change places without being moved.
/// The lanes are a power of two.
inline constexpr int wavefront_lanes = 4, wavefront_rows_ahead = 3;
/// The most registers for rows, with so many warps on a multiprocessor. Each leaves 52 to work in;
/// with fewer, several fields spill.
struct WavefrontShape {
  int registers, warps;
};
inline constexpr std::array<WavefrontShape, 2> wavefront_shapes{{{76, 16}, {116, 12}}};
/// A strip is cut into at least this many, so that the last wave of warps is nearly full.
inline constexpr std::int64_t fewest_strip_parts = 8;
/// A fifth of a strip is then computed in vain, and more steps would save less than they waste.
inline constexpr int most_wavefront_halo = 12;
/// For one element. With more, a pass waits for arithmetic and not for memory.
inline constexpr int most_wavefront_instructions = 192;
/// These bound the time to compile the frame's kernel, and its arguments.
inline constexpr int most_frame_values = 1200, most_frame_halo = 32;
inline constexpr int least_frame_side = 16, most_frame_side = 48, frame_block_threads = 512;
/// Frames and halos cost time and compiles, so joined steps must move this many times less memory.
inline constexpr double least_joining_gain = 1.4;
/// A replayed loop takes so many turns at once: what a register tile holds, and a wavefront.
inline constexpr std::array joined_turns = {3, most_wavefront_halo};

// Transposes.

/// One array's tile: small enough for several blocks at once, and long enough to fill whole lines.
inline constexpr int tile_bytes = 16 << 10;
/// A thread would have too many narrow elements in a larger one.
inline constexpr int most_tile_elements = 8192;
/// The tiles of all arrays, with their padding. Further arrays are read without a tile.
inline constexpr int most_tile_bytes = 40 << 10;

// Rows on a GPU.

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
/// One block gets through this many elements in about the time that a second launch takes, and
/// through fewer where each has more than this many instructions.
inline constexpr std::int64_t unsplit_elements = 32768, unsplit_instructions = 6;
/// Blocks of `block_threads` that keep a multiprocessor's memory requests flowing.
inline constexpr int blocks_to_fill = 4;
/// A split row makes this many waves of blocks, so that the last wave's idle time matters little.
inline constexpr int split_waves = 4;
/// The most parts of a row: what the kernel that merges them takes in one block.
inline constexpr std::int64_t most_parts = 4096;
/// One thread scans the totals of a strided row's parts, and up to this many take it no longer than
/// scattered accesses would.
inline constexpr std::int64_t most_strided_seeds = 64;
/// A row's threads that store no more than this at once write parts of sectors, so are staged.
inline constexpr int short_store_bytes = 64;

// Reductions with their inputs in tiles. Costs are instructions of one thread.

/// With less work for each multiprocessor, the launch takes most of the time, and a kernel that
/// serves every size is worth more than one that is built for this one.
inline constexpr std::int64_t tiled_terms_per_processor = 4096;
/// The fewest times that a reduction reads each input, for the planner to count on tiles.
inline constexpr int least_reuse = 2;
/// A box spans this many of the last outer axes. Each further one would multiply the search.
inline constexpr int tiled_axes = 3;
/// The most terms that a thread adds up in plain arithmetic, so that a long sum stays accurate.
inline constexpr std::int64_t tiled_plain_terms = 256;
/// Rows up to this long are held whole if they fit, and chunks are not tried.
inline constexpr std::int64_t tiled_whole_terms = 64;
/// Windows that skip more elements than this share too few of them within a block.
inline constexpr std::int64_t tiled_most_dilation = 64;
/// Windows that start further apart than this are also tried as the rows of a plain matrix.
inline constexpr int tiled_sure_step = 8;
/// A thread's registers for its results, and again for its share of the tiles on their way in.
inline constexpr int tiled_state_words = 64;
/// With all those results in use, a thread still fits in this many, and 384 threads run at once.
inline constexpr int tiled_most_registers = 168;
/// The most threads that share one result; and the most where results are so scarce that a
/// multiprocessor has fewer than that, as with the forces on a thousand bodies.
inline constexpr int tiled_most_slices = 16, tiled_scarce_slices = 64;
/// In one pass of a loop. More would outgrow the instruction cache, and slow the compiler.
inline constexpr int tiled_unrolled_instructions = 2048;
/// For each byte that moves between memory and a tile.
inline constexpr double tiled_byte_cost = 3;
/// Shared memory serves one warp in the time that four issue an instruction, and the warp then
/// waits.
inline constexpr double tiled_bank_cost = 6;
/// A load or a store with its address, or a border rule; and the wait at a chunk's two barriers.
inline constexpr double tiled_gather_cost = 8, tiled_barrier_cost = 60;
/// With fewer threads for each multiprocessor, streamed rows that are split into parts do better.
inline constexpr int tiled_fewest_threads = 384;
/// Blocks are not dealt out evenly, so a kernel ends about this many blocks' time late.
inline constexpr double tiled_tail_blocks = 0.7;
/// Where a block's results are reduced again, it takes boxes in turn until each multiprocessor has
/// about this many blocks: enough to share the work evenly, and few partial results.
inline constexpr int tiled_blocks_per_processor = 24;
/// With this many threads at once, a multiprocessor idles for half of its time.
inline constexpr double tiled_idle_threads = 128;

// Transforms on a GPU. Costs are instructions for one point.

/// The butterflies that are generated. Of equal costs the earlier wins, so 16 comes first.
inline constexpr std::array fft_radices = {16, 32, 31, 29, 26, 25, 24, 23, 22, 20, 19, 18, 17, 15,
                                           14, 13, 12, 11, 10, 9,  8,  7,  6,  5,  4,  3,  2};
/// What each factor of a radix adds to its butterfly.
inline constexpr std::array<std::pair<int, double>, 12> fft_factor_costs = {{{4, 5.5},
                                                                             {2, 3.0},
                                                                             {3, 6.0},
                                                                             {5, 8.5},
                                                                             {7, 10.5},
                                                                             {11, 14.5},
                                                                             {13, 16.5},
                                                                             {17, 20.5},
                                                                             {19, 22.5},
                                                                             {23, 26.5},
                                                                             {29, 32.5},
                                                                             {31, 34.5}}};
/// A store to shared memory and a load; a complex product; and a barrier, for each thread.
inline constexpr double fft_exchange_cost = 12, fft_twiddle_cost = 6, fft_barrier_cost = 24;
/// For each line of cache that a warp's load touches. A strided row uses no more of it later.
inline constexpr double fft_line_cost = 4, fft_strided_line_cost = 22;

/// More points in a thread take more registers, which leaves fewer threads to hide the wait for
/// memory. Past `comfortable`, costs are multiplied by `jump`, plus `slope` for each further point.
struct FftRegisters {
  int comfortable, most;
  double jump, slope;
};
inline constexpr FftRegisters fft_float32{16, 32, 1.15, 0.005}, fft_float64{10, 20, 1, 0.015};
/// Left alone, the compiler spends registers on loading early, until too few warps fit. These are
/// the fewest that hold up to 26 and 32 words of float32 points, up to 64 words, and more, without
/// spills.
inline constexpr std::array fft_registers = {72, 80, 128, 168};
/// What a thread needs besides its rows: addresses, twiddles and a butterfly's temporaries.
inline constexpr int fft_working_registers = 32;
/// Threads in a block of short contiguous rows, and of strided ones. Rows that each fill two warps
/// get a block each, since they would only wait at one another's barriers.
inline constexpr int fft_block_threads = 128, fft_strided_block_threads = 256;
/// A larger block of short rows is taken if it leaves under this share of the lanes a row had.
inline constexpr double fft_idle_gain = 0.96;

// Small matrices on a GPU. These come from counting registers and instructions.

/// The elements of a matrix, or of its right-hand sides: what one warp holds of a resident row.
inline constexpr int most_eliminated_elements = gpu::warp * most_resident_elements;
/// A thread's rows of a matrix share each shuffle of the pivot row. But finding that row among them
/// takes a select for each, so more than this gain nothing. The kernels' limit is 4.
inline constexpr int most_matrix_rows_in_thread = 3;
/// The registers that those rows may fill while there are threads to spare.
inline constexpr int matrix_words_in_thread = 48;
/// The columns are eliminated in this many loops, each over only the columns that are left at its
/// start. That is a quarter more arithmetic than a loop for each column, which takes several
/// seconds to compile at order 32.
inline constexpr int elimination_panels = 4;
/// The bytes of each row of the right-hand sides that are substituted at once. More columns share
/// the finding of each pivot row, and lengthen the code.
inline constexpr int substituted_bytes = 64;
/// A matrix never spans warps, so small blocks lose nothing, and they pack shared memory better.
inline constexpr int elimination_block_threads = 128;
/// Above this order an elimination takes so long to compile that it gets a kernel without another.
inline constexpr int most_light_order = 8, heavy_elimination_weight = most_weight / 2;
/// Up to this order, factorising a shared matrix again for each member of a batch costs less than
/// the library's passes over the right-hand sides.
inline constexpr int most_refactorised_order = 8;

/// Up to this order a determinant is elementwise work, which just fits one kernel.
inline constexpr int most_unrolled_determinant = 4;

// Sweeps along a signal, in which a thread takes one sample after another.

/// So many signals side by side keep a GPU's memory busy, and need not be cut into blocks.
inline constexpr std::int64_t enough_sweeps = 1 << 15;
/// Blocks are as long as leaves this many of them, within these bounds: longer ones leave less
/// state to pass from block to block.
inline constexpr std::int64_t wanted_filter_blocks = 1 << 18;
inline constexpr std::int64_t shortest_filter_block = 32, longest_filter_block = 256;
/// Their coefficients and states fill half of a thread's registers.
inline constexpr std::int64_t most_swept_sections = 6;
/// With fewer tridiagonal systems, cyclic reduction is quicker than a thread for each.
inline constexpr std::int64_t fewest_swept_systems = 2048, fewest_cpu_swept_systems = 8;

// Sorts and scatters. These come from counting instructions, registers and bytes.

/// The keys that one thread of a sorting network holds, in 32 registers, and those of a whole row.
inline constexpr int network_thread_bytes = 128;
inline constexpr std::size_t most_network_bytes = 64 << 10;
inline constexpr int sorting_block_threads = 128;
/// A tournament is within one warp, and this gives each thread one element to look at in a round.
inline constexpr std::int64_t longest_tournament = std::int64_t{gpu::warp} * gpu::warp;
/// A round takes about as long as a network spends on this many elements.
inline constexpr int elements_per_tournament_round = 8;
/// Up to this `k`, `top_k` of a long row looks at chunks first, which leaves a quarter or less.
inline constexpr std::int64_t most_selected_from_chunk = longest_tournament / 4;
/// From this length on, a quantile is found by histograms of its keys' digits, and not by a sort.
inline constexpr std::int64_t shortest_radix_selection = 16385;
/// The counts of such a digit take 8 KiB. Three passes over 32-bit keys, and one for the next rank,
/// move a third of the bytes that a sort does.
inline constexpr int selection_digit_bits = 11, most_selected_quantiles = 2;
/// The elements and positions that a thread of a radix sort moves at once. More would spill
/// registers. A tile of 256 times as much is in static shared memory, so the limit is 144.
inline constexpr int radix_thread_bytes = 128;
inline constexpr int radix_blocks_per_processor = 2;
/// The blocks that count digits: enough to keep the memory busy, with few counts to scan.
inline constexpr int radix_parts_per_processor = 4;
/// One thread adds up a digit's counts in this many parts, and a warp in more.
inline constexpr std::int64_t most_serial_radix_parts = 8;
/// On the CPU: the largest `k` that is selected without a sort, the longest row that is sorted by
/// counting ranks, and the longest by a network. The kernels' limits are 64, 256 and 4096.
inline constexpr std::int64_t most_cpu_selected = 64, longest_cpu_ranked_row = 64,
                              longest_cpu_network = 4096;

/// A scatter's table leaves room for six blocks at a time on a multiprocessor of an H100. Registers
/// may allow fewer, and twelve in all make whole waves of two, three, four or six.
inline constexpr int scatter_table_bytes = 32 << 10, scatter_blocks_per_processor = 12;
/// A larger base is cut into tables, each of which costs a pass over the values. Atomic updates in
/// global memory take as long as passes with this many operations in all.
inline constexpr std::int64_t most_scatter_operations = 80;
/// Such a table is added to the base in whole lines, so it pays with a value for this many slots.
inline constexpr std::int64_t large_table_slots_per_value = 4;
/// A block takes this many values for each slot of its table, so that clearing and adding the table
/// costs little. One that only caches the base has at most 1024 slots.
inline constexpr int values_per_scatter_slot = 4, most_scatter_cache_slots = 1024;
/// A base of this many elements, and this many times as long as the indices, is not passed over.
inline constexpr std::int64_t least_sparse_scatter = 1 << 18, sparse_scatter_ratio = 32;
/// A scattered sum keeps at least this many bits below the last of its largest value.
inline constexpr int fixed_point_guard_bits = 8;

// CPU kernels.

/// Elements in a chunk, whose arrays should stay in the first-level cache. Chunks across long rows
/// are larger, so that each visit to a row reads whole pages.
inline constexpr int cpu_chunk = 256, cpu_strided_chunk = 1024;
/// Enough work to be worth waking a thread for.
inline constexpr std::int64_t cpu_task_elements = 32768;
/// Tasks for each thread, so that they finish at about the same time.
inline constexpr int cpu_tasks_per_thread = 4;
/// A reduction's independent states along a row: two vectors of float32. Shorter rows would leave
/// lanes idle, and are vectorised across. A power of two.
inline constexpr int cpu_lanes = 16;
/// Rows that are only reduced take this many elements to make up for merging those states.
inline constexpr int cpu_shortest_reduced_row = 3 * cpu_lanes;
/// Sliding windows up to this long spend much of their time merging lanes, so go across too.
inline constexpr std::int64_t cpu_longest_window = 512;
/// With fewer lanes, a call that copies a padded row costs more than loading them one by one.
inline constexpr std::int64_t cpu_fewest_fetched = 32;

}  // namespace tuning
}  // namespace lazuli::graph
