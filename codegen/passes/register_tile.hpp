// Unrolls an elementwise kernel over a few neighbouring results, so that one thread computes them
// all and loads or computes what they share only once. For `roll(u, 1) + roll(u, -1)`:
//
//   the kernel                       a tile of 2, for 1 <= i <= n - 3
//   a = u[rotate(i + n - 1)]         a, b, c, d = u[i - 1], u[i], u[i + 1], u[i + 2]
//   c = u[rotate(i + 1)]             out[i] = a + c
//   out[i] = a + c                   out[i + 1] = b + d
//
// The tile holds only in the interior. There no index wraps or clamps, and every update is known to
// apply or not, so those tests and the boundary conditions behind them are left out.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen {

/// Loads or stores that lie near one address.
struct MemoryLine {
  int pointer;
  ValueId address;
  std::map<int, ValueId> cells{};  ///< by their distance from the address, in elements
  /// The address is `residue` past a multiple of `alignment` elements, which fit one vector.
  int alignment = 1, residue = 0;
  /// The elements between this line and that of the next tile along the last axis.
  std::int64_t pitch = 0;

  /// One access: `width` cells from `first` on.
  struct Piece {
    int first, width;
  };
  /// The fewest aligned accesses. With `may_overshoot`, they can take in cells that are not wanted.
  std::vector<Piece> pieces(bool may_overshoot) const;
};

struct RegisterTile {
  /// The tile's values follow the kernel's own. Their coordinates are those of its first result.
  Kernel kernel;
  std::vector<MemoryLine> loads, stores;
  /// The coordinates that the first result may have, by axis.
  struct Range {
    std::int64_t low, high;
  };
  std::vector<Range> interior;
};

/// `lengths` are the tile's, by axis. Along the last axis, tiles start at multiples of their
/// length.
RegisterTile unroll_tile(const Kernel& kernel, const std::vector<int>& lengths);

}  // namespace lazuli::codegen
