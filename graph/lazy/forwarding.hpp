// Reading a row or a column that has just been assigned gives the value that was assigned. So in
//
//   for (int j = 1; j < n; ++j) out.at(all, j) = f(out(all, j - 1), x(all, j));
//
// no turn waits for `out` to be written, and one kernel can take many of them.
#pragma once

#include "graph/lazy/primitives.hpp"

namespace lazuli::graph {

/// The same as `strided(x, view)`.
Array forwarded(const Array& x, const Slicing& view);

}  // namespace lazuli::graph
