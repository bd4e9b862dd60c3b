// Reductions that read each input many times: filters, convolutions, all-pairs sums, small
// products.
//
// A block computes a box of results. It first copies what they need into tiles of shared memory,
// with coalesced loads and each element once, whatever the alignment or the padding. Each thread
// then reduces a smaller box in registers. Its loops are unrolled, so one read of a tile serves
// several results: 12 outputs of a 63-tap filter take 74 reads for 756 products. The results pass
// through shared memory again, so that the work after the reduction, and its stores, coalesce too.
//
// This form schedules a kernel before its axes are merged, since a box needs them apart.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "codegen/generate.hpp"
#include "codegen/passes/reuse.hpp"
#include "codegen/passes/row_loops.hpp"

namespace lazuli::codegen::cuda {

struct TiledSchedule {
  /// A block's part of one axis: `threads` threads with `each` coordinates apiece.
  struct Share {
    int threads = 1, each = 1;
    /// A thread's coordinates are next to each other. Otherwise they are `threads` apart.
    bool is_consecutive = true;
    int unrolled = 1;  ///< along a row axis: the turns that one pass of its loop takes

    int length() const { return threads * each; }
  };

  /// An array in shared memory.
  struct Tile {
    std::vector<TileSide> sides;
    std::vector<int> lengths{}, strides{};  ///< of each side; strides include padding
    int cells = 1, padded_cells = 1;
  };

  std::vector<AxisId> outer, row;  ///< slowest first
  std::vector<Share> shares;       ///< by axis
  /// A row axis too long for a tile, or `none`. It is `row[0]`, and goes by chunks of its share.
  /// That share's threads each reduce their own part, and their states are merged at the end.
  AxisId chunked = none;
  ValueIds reused;
  std::vector<Tile> tiles;  ///< for each of those
  Tile results;
  /// Reductions that need one another's results take a loop each.
  std::vector<ValueIds> loops;

  int slices() const { return chunked == none ? 1 : shares[chunked].threads; }
  int results_per_thread() const;
  std::int64_t blocks(const Kernel& kernel) const;

  int threads() const;
  std::string name() const;
  std::string describe(const Kernel& kernel) const;
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
};

/// Declines work with no reuse, too little of it to fill the device, or tiles that cannot fit.
std::optional<TiledSchedule> choose_tiled(const LoopNest& nest, const graph::Target& target);

}  // namespace lazuli::codegen::cuda
