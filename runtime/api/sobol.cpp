// Sobol sequences. Point `i` is the xor of one direction number for each bit of the Gray code of
// `i`. Tables hold those xors for four bits at a time, so a value takes at most eight lookups.
#include <algorithm>
#include <bit>
#include <vector>

#include "graph/ops/checks.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/random.hpp"
#include "lazuli/rearrange.hpp"
#include "runtime/exec/gpus.hpp"

namespace lazuli {
namespace {

/// A row for each value of the four bits from `shift` on, and a column for each dimension.
Array direction_table(int shift, std::int64_t dimensions) {
  const std::uint32_t* const directions = runtime::sobol_directions();
  std::vector<std::uint32_t> table(static_cast<std::size_t>(16 * dimensions));
  for (unsigned row = 1; row < 16; ++row) {
    for (std::int64_t d = 0; d < dimensions; ++d) {
      table[row * dimensions + d] = table[(row & (row - 1)) * dimensions + d] ^
                                    directions[32 * d + shift + std::countr_zero(row)];
    }
  }
  return array(table, {16, dimensions});
}

}  // namespace

Array sobol(std::int64_t count, std::int64_t dimensions, SobolOptions options) {
  constexpr std::int64_t period = std::int64_t{1} << 32;
  const auto [named, offset, dtype] = options;
  if (dimensions < 1 || dimensions > runtime::sobol_dimensions)
    graph::refuse("sobol", "takes 1 to ", runtime::sobol_dimensions, " dimensions, not ",
                  dimensions);
  if (count < 0 || offset < 0 || count > period - offset)
    graph::refuse("sobol", count, " points from offset ", offset, " are not among the 2^32");
  graph::check_dtype("sobol", dtype);
  if (dtype != float32 && dtype != float64 && dtype != uint32)
    graph::refuse("sobol", "needs float32, float64 or uint32, but got ", dtype);

  const Array number = (arange(count) + offset).astype(uint32), gray = number ^ (number >> 1);
  Array words = take(direction_table(0, dimensions), gray & 15);
  for (int shift = 4; std::int64_t{1} << shift < offset + count; shift += 4)
    graph::rebind(words, words ^ take(direction_table(shift, dimensions), (gray >> shift) & 15));
  if (dtype == uint32) return words;
  // The middle of each cell, as in cuRAND, so that `ndtri` is finite. float32 may round it to 1.
  const Array points = words.astype(dtype) * 0x1p-32 + 0x1p-33;
  return dtype == float64 ? points : minimum(points, 1 - 0x1p-24);
}

}  // namespace lazuli
