// Sums over slices whose length changes from turn to turn, as the dot products of a triangular
// solve do. A length is part of a plan's key, but a start is not. So the sum is taken over two
// halves of a fixed length that overlap. For any k from 65 to 128:
//
//   sum(x[:k])    becomes    sum(where(arange(64) < 128 - k, x[:64], x[:64] + x[k - 64 : k]))
//
// That is done on every call, not only once lengths are seen to change, so that the bits repeat.
#pragma once

#include <optional>
#include <utility>

#include "lazuli/array.hpp"

namespace lazuli::graph {

/// The first and the last elements of `x`, in one power of two that is at least half of its length.
/// Unset unless `x` is a short vector of elementwise work on slices, and on nothing else that long.
std::optional<std::pair<Array, Array>> overlapping_halves(const Array& x);

}  // namespace lazuli::graph
