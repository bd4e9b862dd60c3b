// Rewrites the transforms that no block can hold in terms of ones that fit, so that they still fuse
// with the work around them. A long row takes the four-step method, and a length with a large prime
// factor takes Bluestein's. `ifft(fft(x) * h)` on 64 rows of 65536 becomes, in outline,
//
//   %1 = fft[axes 1] of x as (64, 128, 512)      %5 = multiply %3 %4
//   %2 = %1 times twiddles; cut                  %6 = ifft[axes 2] %5
//   %3 = fft[axes 2] %2                          %7 = %6 times twiddles
//   %4 = h as (512, 128), transposed; cut        %8 = ifft[axes 1] %7, as (64, 65536)
//
// It runs before routing because it moves the work between two transforms, and because a reduction
// of the new terms still needs its route. What it leaves alone goes to the library.
#pragma once

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// `scratch_halvings` is as for `make_plan`.
Program expand_transforms(Program program, const Target& target, int scratch_halvings);

}  // namespace lazuli::graph
