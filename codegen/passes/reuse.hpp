// Finds the values that a reduction reads many times over, and so are worth holding in a tile.
//
// A value is reused if it does not vary along some outer axis, as `b[k, j]` does not along `i` in a
// product. It is also reused if it varies only with `step * i + k`, as a filter's input does: then
// the windows of neighbouring results overlap. Work that varies with no more than the value itself,
// such as padding it or squaring it, is done once, on the way into the tile.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/passes/lower.hpp"

namespace lazuli::codegen {

/// One side of a tile. Its coordinate is that of `axis` or, for a window, `step` times that of the
/// outer `axis` plus `dilation` times that of the row axis `window`. One of those is 1, but that a
/// flipped window's `dilation` is negative.
struct TileSide {
  AxisId axis;
  AxisId window = none;
  int step = 1, dilation = 1;

  bool operator==(const TileSide&) const = default;
};

struct ReusedValue {
  ValueId value;
  std::vector<TileSide> sides;  ///< in the order of the memory that it comes from, slowest first

  bool operator==(const ReusedValue&) const = default;
};

struct Reuse {
  std::vector<ReusedValue> values;
  /// What must be computed for each element of each row, from those values and from gathers.
  ValueIds per_element;
};

/// For a kernel that only reduces, all along one row. There is no answer for any other, or where
/// a large array is read just once in an order that a tile would not help. Windows that start
/// more than `longest_step` apart are not seen to overlap.
std::optional<Reuse> find_reuse(const LoopNest& nest, int longest_step);

}  // namespace lazuli::codegen
