// Several steps of a stencil in one pass over a 2-D grid, which is known as temporal blocking.
//
// A warp moves down a strip of the grid. Each step is a level that keeps its last few rows in
// registers, and runs as many rows behind the level before as it reads ahead. For a 5-point
// stencil:
//
//   input      loads row y            keeps y, y - 1, y - 2
//   step 1     computes row y - 1     keeps y - 1, y - 2, y - 3
//   step 2     computes row y - 2     and stores it
//
// That holds only in the interior. A second kernel does the frame round it, in boxes in shared
// memory, with every border rule and boundary condition as written. Both do the arithmetic of the
// separate steps, so the bits are the same.
#pragma once

#include <set>

#include "graph/plan/footprint.hpp"

namespace lazuli::graph {

struct Wavefront {
  struct Level {
    TermId term;
    bool is_input = true, is_stored = false;
    int lag = 0, depth = 1;
    /// How far round a box of the frame later steps need it, and where in shared memory it is.
    int frame_halo = 0, slot = none;
  };

  /// `stored` has the steps that are needed afterwards.
  Wavefront(const RoutedProgram& program, const std::map<TermId, Footprint>& steps,
            const std::set<TermId>& stored);

  /// Its place in `levels`, or `none`.
  int level_of(TermId term) const;
  /// The halo of a strip, in whole groups of a thread's columns.
  Reach strip_halo() const;
  /// The coordinates that are not in the frame.
  Part interior(int axis) const;
  /// The shared memory of one slot, for boxes with this side.
  std::size_t slot_bytes(int side) const;

  Shape shape;
  std::vector<Level> levels;    ///< each after those that it reads
  std::array<Reach, 2> halo{};  ///< of the inputs round a result, in the interior
  int margin = 0, frame_halo = 0, slots = 0;
  int registers = 0;  ///< that a thread fills with rows
  std::size_t widest_bytes = 0;

 private:
  void follow_rows(const std::map<TermId, Footprint>& steps);
  void lay_out_frame(const std::map<TermId, Footprint>& steps);
};

}  // namespace lazuli::graph
