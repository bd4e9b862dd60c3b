// The two halves of `flatnonzero`. The overload that must wait for the count is in runtime/api.
#pragma once

#include <cstdint>

#include "lazuli/array.hpp"

namespace lazuli::graph {

/// How many elements are non-zero up to each one, in as narrow a type as a search allows.
Array nonzero_so_far(const Array& x);

/// For each `k` below `size`, how many of the ascending `counts` are at most `k`: a binary search.
/// Where all of them are, the result is their number or more.
Array positions_passing(const Array& counts, std::int64_t size);

}  // namespace lazuli::graph
