// Along which axis each term of a program is cut among ranks. A term follows its largest cut input
// where it can. It depends on the program alone, so that all ranks agree.
//
// A transform along the cut axis is split, so that it needs one exchange. For `fft2(x)`, cut along
// 0:
//
//   %1 = fft[axes 0 1] %0       ->       %1 = fft[axes 1] %0     cut along 0
//                                        %2 = fft[axes 0] %1     cut along 1
#pragma once

#include "graph/partition/across.hpp"

namespace lazuli::graph {

struct Placement {
  int axis = none;  ///< with none, the term is whole on every rank
  /// For a whole term that is merged from a partial result of each rank.
  std::optional<Across> across{};
};

struct Layout {
  Program program;
  std::vector<Placement> placements;  ///< by term
};

/// `axes` has that of each of the first terms; the other buffers are whole.
Layout lay_out(const Program& program, const std::vector<int>& axes, int ranks, Device device);

/// A rank's share of a range. The first ranks take one more, where it does not divide.
Part share_of(const Part& range, int rank, int ranks);

}  // namespace lazuli::graph
