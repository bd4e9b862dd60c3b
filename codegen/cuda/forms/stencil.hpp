// Elementwise work that reads an array at several neighbouring places.
//
// Each thread computes a register tile of the interior (codegen/passes/register_tile.hpp). Its
// loads are aligned vectors, even those of a neighbour one element along. What is left of the
// block's box, which is nothing for most blocks, is then shared out a result to a thread, and
// computed by the kernel as it was written.
//
// This form schedules a kernel before its axes are merged, since a tile needs them apart.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/generate.hpp"
#include "codegen/passes/lower.hpp"

namespace lazuli::codegen::cuda {

struct StencilSchedule {
  std::vector<int> lengths;          ///< of a thread's tile, by axis
  std::vector<int> threads_along{};  ///< each axis, in a block

  int results_per_thread() const;
  int threads() const;
  std::string name() const;
  std::string describe(const Kernel& kernel) const;
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
};

/// Declines work in which neighbouring results share no loads, or that reads an array across its
/// rows.
std::optional<StencilSchedule> choose_stencil(const LoopNest& nest, const graph::Target& target);

}  // namespace lazuli::codegen::cuda
