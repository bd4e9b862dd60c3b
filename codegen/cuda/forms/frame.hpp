// The frame round the interior of several steps of a stencil: see graph/plan/wavefront.hpp.
//
// A block takes a square box through all the steps, each over as much halo as the later ones read,
// and holds them in shared memory. Boxes run over the edge and on at the opposite one, as a `roll`
// does. So the frame is two bands: the last rows with the first, and the last columns with the
// first.
#pragma once

#include <string>

#include "codegen/generate.hpp"
#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen::cuda {

struct FrameSchedule {
  graph::Wavefront wavefront;
  int side;  ///< of a box

  static int threads() { return tuning::frame_block_threads; }
  static std::string name() { return "the stencil's edges"; }
  std::string describe(const Kernel& kernel) const;
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
};

FrameSchedule choose_frame(const graph::Wavefront& wavefront, const graph::Target& target);

}  // namespace lazuli::codegen::cuda
