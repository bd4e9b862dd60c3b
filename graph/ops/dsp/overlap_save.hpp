// The convolution of a long signal with a short kernel, a block at a time. Each block overlaps the
// one before by as much as a circular convolution wraps round, so the blocks' results are simply
// joined. A block stays on chip from its transform to the inverse, which makes it all one kernel.
//
// A block of several axes is transformed as one row, flattened. What then wraps from the end of a
// line lands at the start of the next, which is within the overlap, and is dropped all the same.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lazuli/array.hpp"

namespace lazuli::graph {

/// An axis of a convolution, and the part of the full result that is wanted along it.
struct ConvolvedAxis {
  int axis;
  std::int64_t start, count;
  std::int64_t length;  ///< of one transform that would give all of that
};

/// Nothing where transforms of the whole would be as quick. The two arrays have one inexact type
/// and one rank, and `axes` are in rising order.
std::optional<Array> overlap_save(const Array& signal, const Array& taps,
                                  const std::vector<ConvolvedAxis>& axes);

}  // namespace lazuli::graph
