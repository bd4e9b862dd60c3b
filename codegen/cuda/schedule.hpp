// How a kernel's coordinates are dealt out to threads.
//
// A block is `across` rows by `along` threads in each. A thread holds `groups` groups of `width`
// consecutive lanes, and neighbouring threads hold neighbouring groups, so accesses coalesce.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "codegen/cuda/fft_plan.hpp"
#include "codegen/kernel.hpp"

namespace lazuli::codegen::cuda {

inline constexpr int most_threads = 1024;  ///< in a block

enum class Form : std::uint8_t {
  elementwise,
  tiled,     ///< elementwise, with some loads turned through shared memory
  resident,  ///< each row is in registers all at once
  streamed,  ///< a loop goes along the row
};

struct Layout {
  int groups = 1, width = 1;

  int size() const { return groups * width; }
};

/// The outer coordinate as lines of `line` elements, in tiles of `lines` by `columns`.
struct Tile {
  std::int64_t line = 0;
  int lines = 0, columns = 0;
  std::vector<ValueId> loads{};  ///< contiguous from line to line
};

struct Schedule {
  Form form = Form::elementwise;
  int along = 1, across = 1;
  /// Neighbouring threads are in neighbouring rows.
  bool is_strided = false;
  /// By row length; the layout of an elementwise kernel is under 0.
  std::map<std::int64_t, Layout> layouts;
  /// A streamed, strided kernel's lanes are neighbouring rows, and this is their count.
  int outer_width = 1;
  std::int64_t slots = 1, span = 0;  ///< the parts of a row in one launch, and their length
  /// The block copies a product's right operand to shared memory.
  bool shares_vectors = false;
  Tile tile;
  std::map<int, FftPlan> transforms;  ///< by `fft_key`
  int blocks_per_processor = 1;       ///< the compiler leaves registers for this many

  int threads() const { return along * across; }
  /// Whether rows are whole warps, or whole parts of one.
  bool can_shuffle() const {
    return !is_strided && (along & (along - 1)) == 0 && threads() % 32 == 0;
  }
};

Schedule choose_schedule(const Kernel& kernel, const graph::Target& target);

/// For a kernel with transforms.
Schedule choose_fft_schedule(const Kernel& kernel, const graph::Target& target);

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace lazuli::codegen::cuda
