// Elementwise work that reads a transposed array, as in `x + y.T()`.
//
// The result is seen as lines of consecutive elements. The transposed array is contiguous from one
// line to the next instead. So a block loads a tile of it with its threads going across the lines,
// passes it through shared memory, and does the work with them going along: both ways coalesce.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "codegen/cuda/workload.hpp"
#include "codegen/generate.hpp"

namespace lazuli::codegen::cuda {

struct TransposedSchedule {
  /// A tile that would overhang is moved back, which spares every access a clamp; it then stores
  /// only what its neighbour does not. Where there is no room for that, it stays and is clamped.
  struct Side {
    int length = 0;
    bool moves_back = false;
  };

  std::int64_t line_length = 0;
  ValueIds loads;  ///< that pass through a tile
  Side lines, columns;
  /// Blocks go along the shorter side first, so that tiles which share a sector run together.
  bool blocks_go_down = false;
  /// Set where narrow elements enter a tile in squares: the lanes that load one column of a square.
  std::optional<LaneGroup> squares;
  Layout layout;  ///< of the work on the tile

  static int threads() { return tuning::block_threads; }
  std::string name() const;
  std::string describe(const Kernel& kernel) const;
  void verify(const Kernel& kernel) const;
  GeneratedKernel emit(const Kernel& kernel) const;
};

std::optional<TransposedSchedule> choose_transposed(const Workload& work);

}  // namespace lazuli::codegen::cuda
