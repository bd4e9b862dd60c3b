// Takes apart arrays of a few components, such as x, y and z, that are stacked only to be sliced
// again. A Runge-Kutta step over states of shape (n, 3) does that at every stage:
//
//   k = stack({a, b, c}, 1)
//   t = s + h * k                ->     t0 = s(all, 0) + h * a
//   t(all, 0) * t(all, 2)               t2 = s(all, 2) + h * c
//                                       t0 * t2
//
// On the left, each element of `t` is read from three places, so it would be stored. On the right
// all the work is elementwise, and many stages fuse.
#pragma once

#include "graph/ir/program.hpp"

namespace lazuli::graph {

Program split_components(Program program, const Target& target);

}  // namespace lazuli::graph
