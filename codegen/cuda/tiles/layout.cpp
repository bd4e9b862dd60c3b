#include "codegen/cuda/tiles/layout.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace lazuli::codegen::cuda {

void TileLayout::lay_out(Tile& tile, int item_bytes) const {
  const std::size_t rank = tile.sides.size();
  tile.lengths.resize(rank);
  tile.strides.resize(rank);
  tile.cells = tile.padded_cells = 1;
  const int vector = std::max(gpu::vector_bytes / item_bytes, 1);
  for (std::size_t i = rank; i-- > 0;) {
    const TileSide& side = tile.sides[i];
    const Share& share = schedule_.shares[side.axis];
    int stride = tile.padded_cells;
    if (i + 1 < rank) {
      const int unit = stride % vector == 0 || tile.sides.back().window != none ? vector : 1;
      stride = static_cast<int>(ceil_div(stride, unit) | (share.threads > 1 ? 1 : 0)) * unit;
    }
    const int length =
        side.window == none
            ? share.length()
            : side.step * (share.length() - 1) +
                  std::abs(side.dilation) * (schedule_.shares[side.window].length() - 1) + 1;
    const bool is_last = i + 1 == rank;
    if (is_last) {
      // Chunks and passes are powers of two, so each lies within a period or starts with one.
      tile.period = side.step & -side.step;
      tile.gap = tile.period > vector && side.dilation == 1 ? vector : 0;
    }
    const int extent = is_last ? tile.spaced(length - 1) + 1 : length;
    tile.lengths[i] = length;
    tile.strides[i] = stride;
    // A tile that cannot fit need not be counted exactly.
    tile.cells =
        static_cast<int>(std::min<std::int64_t>(std::int64_t{tile.cells} * length, 1 << 20));
    tile.padded_cells =
        static_cast<int>(std::min<std::int64_t>(std::int64_t{stride} * extent, 1 << 20));
  }
}

/// The turns that shared memory's banks take to serve one access by the first warp.
int TileLayout::bank_turns(const Tile& tile, int item_bytes, int access_bytes) const {
  std::array<int, gpu::warp> pieces{};  // the offset of each lane's access, in accesses or words
  const int piece_bytes = std::max(access_bytes, 4);
  for (std::size_t i = 0; i < tile.sides.size(); ++i) {
    const AxisId axis = tile.sides[i].axis;
    const Share& share = schedule_.shares[axis];
    if (share.threads == 1) continue;
    int faster = 1;
    for (auto other = schedule_.outer.rbegin(); other != schedule_.outer.rend() && *other != axis;
         ++other)
      faster *= schedule_.shares[*other].threads;
    const int step = tile.sides[i].step;
    const int stride = i + 1 == tile.sides.size() ? tile.spaced(step) : step * tile.strides[i];
    const int bytes = share.run * stride * item_bytes;
    for (int lane = 0; lane < gpu::warp; ++lane)
      pieces[lane] += lane / faster % share.threads * bytes;
  }
  std::ranges::sort(pieces);
  std::array<int, gpu::warp> in_bank{};
  int previous = none;
  for (const int offset : pieces) {
    const int piece = offset / piece_bytes;
    if (piece != std::exchange(previous, piece)) ++in_bank[piece % (gpu::line_bytes / piece_bytes)];
  }
  return std::ranges::max(in_bank);
}

/// The widest access that a thread's neighbouring cells allow.
int TileLayout::access_bytes(const Tile& tile, int item_bytes) const {
  if (tile.sides.empty()) return item_bytes;
  const TileSide& fastest = tile.sides.back();
  const Share& share = schedule_.shares[fastest.axis];
  const bool is_row = kernel_.axes[fastest.axis].role == Axis::Role::row;
  const int run = is_row ? share.unrolled : share.run * fastest.step;
  return std::gcd(run * item_bytes, gpu::vector_bytes);
}

double TileLayout::access_cost(const Tile& tile, int item_bytes) const {
  double cells = 1;
  for (const TileSide& side : tile.sides) {
    const Share& share = schedule_.shares[side.axis];
    if (side.window == none) {
      cells *= share.each;
    } else {
      const Share& taps = schedule_.shares[side.window];
      const int overlapping =
          side.step * (share.each - 1) + std::abs(side.dilation) * (taps.unrolled - 1) + 1;
      cells *= 1.0 * std::min(overlapping, share.each * taps.unrolled) * taps.each / taps.unrolled;
    }
  }
  const int bytes = access_bytes(tile, item_bytes);
  return cells * item_bytes / bytes * tuning::tiled_bank_cost * bank_turns(tile, item_bytes, bytes);
}

double TileLayout::copy_cost(const Tile& tile, int item_bytes, double work) const {
  // On average a run of memory wastes half a sector at each end.
  const double waste = 1.0 * gpu::sector_bytes / static_cast<double>(contiguous_cells(tile));
  return tile.cells * (work / tile.width + tuning::tiled_byte_cost * (item_bytes + waste));
}

/// The cells of a tile that lie end to end in memory, as far as its shape tells.
std::int64_t TileLayout::contiguous_cells(const Tile& tile) const {
  std::int64_t cells = 1;
  for (std::size_t i = tile.sides.size(); i-- > 0;) {
    cells *= tile.lengths[i];
    if (schedule_.shares[tile.sides[i].axis].length() < kernel_.extent(tile.sides[i].axis)) break;
  }
  return cells;
}

}  // namespace lazuli::codegen::cuda
