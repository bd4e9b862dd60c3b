// Which lengths one kernel can transform, and how the others are brought down to those.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/ir/library_call.hpp"
#include "graph/target.hpp"

namespace lazuli::graph {

constexpr bool is_real(FftOp op) { return op == FftOp::real_forward || op == FftOp::real_inverse; }
constexpr bool is_forward(FftOp op) { return op == FftOp::forward || op == FftOp::real_forward; }
constexpr FftOp fft_op(bool forward, bool real) {
  if (real) return forward ? FftOp::real_forward : FftOp::real_inverse;
  return forward ? FftOp::forward : FftOp::inverse;
}

/// A transform along one axis.
struct FftRow {
  int axis;
  std::int64_t length;  ///< of the real side, where there is one
  bool is_real;
  DType dtype;          ///< the complex one
  std::int64_t stride;  ///< from one element to the next

  bool operator==(const FftRow&) const = default;
};

/// Whether every prime factor of the length has a butterfly.
bool has_butterflies(const FftRow& row);
/// Whether one block can transform the row.
bool fits_block(const FftRow& row, const Target& target);

/// Lengths that each take one kernel, padded or not, and whose product is the row's. There are none
/// if the row takes one kernel itself, or has too large a prime factor. The last runs along memory,
/// so it may be the longest, unless the spectrum `is_ordered`: the transposition then makes that
/// pass strided too.
std::vector<std::int64_t> four_step_factors(const FftRow& row, bool is_ordered,
                                            const Target& target);

/// A length from `least` up that transforms quickly, for a convolution that may be padded.
std::int64_t padded_length(std::int64_t least);
/// The row over which Bluestein's method convolves. It is the shorter for half a spectrum.
FftRow bluestein_row(const FftRow& row);

}  // namespace lazuli::graph
