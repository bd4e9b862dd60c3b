// The interior of several steps of a stencil: see graph/plan/wavefront.hpp.
//
// A block is one warp, with a strip of 128 columns and some hundreds of rows. A thread has four
// neighbouring columns, and gets those beside them by shuffles. So the columns at a strip's sides
// go wrong step by step, and strips overlap by that much. There is no barrier and no shared memory.
#pragma once

#include <string>

#include "codegen/generate.hpp"
#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen::cuda {

struct WavefrontSchedule {
  graph::Wavefront wavefront;
  int warps_per_processor;
  std::int64_t strips, rows;  ///< across the interior, and down one block

  static int threads() { return gpu::warp; }
  std::string name() const;
  std::string describe(const Kernel& kernel) const;
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
};

WavefrontSchedule choose_wavefront(const graph::Wavefront& wavefront, const graph::Target& target);

}  // namespace lazuli::codegen::cuda
