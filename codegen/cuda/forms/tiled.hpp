// Reductions that read each input many times: filters, convolutions, all-pairs sums, small
// products.
//
// A block computes a box of results. It first copies what they need into tiles of shared memory,
// with coalesced loads and each element once, whatever the alignment or the padding. Each thread
// then reduces a smaller box in registers. Its loops are unrolled, so one read of a tile serves
// several results: 12 outputs of a 63-tap filter take 74 reads for 756 products. The results pass
// through shared memory again, so that the work after the reduction, and its stores, coalesce too.
//
// Where the results are only reduced again, as distances are by `argmin`, none is stored. A block
// takes several boxes in turn, and leaves one state for all of them.
//
// This form schedules a kernel before its axes are merged, since a box needs them apart.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "codegen/generate.hpp"
#include "codegen/passes/reuse.hpp"

namespace lazuli::codegen::cuda {

struct TiledSchedule {
  /// A block's part of one axis: `threads` threads with `each` coordinates apiece.
  struct Share {
    int threads = 1, each = 1;
    /// A thread's coordinates come in runs of this many neighbours, and the threads' runs
    /// alternate.
    int run = 1;
    int unrolled = 1;  ///< along a row axis: the turns that one pass of its loop takes

    int length() const { return threads * each; }
  };

  /// An array in shared memory.
  struct Tile {
    std::vector<TileSide> sides;
    std::vector<int> lengths{}, strides{};  ///< of each side; strides include padding
    int cells = 1, padded_cells = 1;
    int width = 1;  ///< the cells that one load brings in
    /// Windows that start 32 cells apart would all be in one bank of shared memory. So along the
    /// last side, `gap` cells are left out after every `period`.
    int period = 1, gap = 0;

    /// Where a cell of the last side lies.
    template <class Number>
    Number spaced(const Number& cell) const {
      return gap == 0 ? cell : cell + cell / period * gap;
    }

    int cells_per_thread(int threads) const {
      return static_cast<int>(ceil_div(cells, std::int64_t{threads} * width)) * width;
    }
  };

  std::vector<AxisId> outer, row;  ///< slowest first
  std::vector<Share> shares;       ///< by axis
  /// A row axis too long for a tile, or `none`. It goes by chunks of its share. That share's
  /// threads each reduce their own part, and their states are merged at the end.
  AxisId chunked = none;
  /// The row axes before that one. They go one coordinate at a time, as the lines of a 300 x 300
  /// window do.
  AxisSet stepped = 0;
  /// The last outer axes, if a second reduction runs across them, and the boxes that a block takes.
  AxisSet across = 0;
  std::int64_t turns = 1;
  ValueIds reused;
  std::vector<Tile> tiles;  ///< for each of those
  Tile results;             ///< over the outer axes that are kept
  /// Reductions that need one another's results take a loop each.
  std::vector<ValueIds> loops;

  bool prefetches = true;        ///< loads the next chunk into registers while it reduces this one
  int blocks_per_processor = 1;  ///< that the compiler must leave registers for

  /// The outer axes that no reduction runs across.
  AxisSet kept() const;
  /// The row axes of which a tile holds only a part.
  AxisSet partly_held() const { return chunked == none ? 0 : stepped | set_of(chunked); }
  /// The coordinates that a thread has of some axes.
  int each_of(AxisSet axes) const;
  int results_per_thread() const { return each_of(kept() | across); }
  /// The threads that share a result, and the cells between their states in shared memory.
  int slices() const;
  int slice_stride() const { return results.padded_cells | (across == 0 ? 0 : 1); }
  /// Whether a thread has too many terms of a row to add them up in plain arithmetic.
  bool has_totals(const Kernel& kernel) const;
  std::int64_t boxes(const Kernel& kernel, AxisSet axes) const;
  /// The blocks that share a result.
  std::int64_t parts(const Kernel& kernel) const { return ceil_div(boxes(kernel, across), turns); }
  std::int64_t blocks(const Kernel& kernel) const { return boxes(kernel, kept()) * parts(kernel); }

  int threads() const;
  std::string name() const;
  std::string describe(const Kernel& kernel) const;
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
};

/// Declines work with no reuse, too little of it to fill the device, or tiles that cannot fit.
std::optional<TiledSchedule> choose_tiled(const LoopNest& nest, const graph::Target& target);

}  // namespace lazuli::codegen::cuda
