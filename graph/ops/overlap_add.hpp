// The reverse of a sliding window.
#pragma once

#include "lazuli/array.hpp"

namespace lazuli::graph {

/// Frames along the last axis but one, added into a signal in which they start `hop` apart.
Array overlap_added(const Array& frames, std::int64_t hop);

/// The terms of that sum, along a new last axis. The two before it count the signal's hops and the
/// samples in a hop, so they may reach past its end.
Array hops_that_meet(const Array& frames, std::int64_t hop);

}  // namespace lazuli::graph
