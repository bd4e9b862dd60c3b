// How a tile lies in shared memory, and what it then costs to fill and to read.
#pragma once

#include <cstdint>

#include "codegen/cuda/forms/tiled.hpp"

namespace lazuli::codegen::cuda {

/// It follows the shares of a schedule as a search changes them. Costs are instructions.
class TileLayout {
 public:
  using Tile = TiledSchedule::Tile;

  TileLayout(const Kernel& kernel, const TiledSchedule& schedule)
      : kernel_(kernel), schedule_(schedule) {}

  /// Pads each side that threads walk to an odd count of accesses, so that they hit different
  /// banks.
  void lay_out(Tile& tile, int item_bytes) const;
  /// What a thread's reads of one chunk of a tile cost, or its writes of its results.
  double access_cost(const Tile& tile, int item_bytes) const;
  /// What it costs a block to move a tile from or to global memory, with `work` for each cell.
  double copy_cost(const Tile& tile, int item_bytes, double work) const;

 private:
  using Share = TiledSchedule::Share;

  int bank_turns(const Tile& tile, int item_bytes, int access_bytes) const;
  int access_bytes(const Tile& tile, int item_bytes) const;
  std::int64_t contiguous_cells(const Tile& tile) const;

  const Kernel& kernel_;
  const TiledSchedule& schedule_;
};

}  // namespace lazuli::codegen::cuda
