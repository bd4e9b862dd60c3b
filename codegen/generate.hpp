// From a task of the plan to source, with all that a launch needs.
//
//   lower -> [unnest] -> [merge_axes] -> schedule -> [split_rows] -> emit
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "codegen/source.hpp"
#include "graph/plan/plan.hpp"

namespace lazuli::codegen {

/// Where one 8-byte word of a kernel's arguments comes from.
struct Argument {
  enum class From : std::uint8_t {
    constant,   ///< `number`
    buffer,     ///< the address of the plan's buffer `which`
    work_area,  ///< the address of byte `number` of the task's work area
    offset,
    values,       ///< word `number` of the `Values` of tape entry `which`
    batch_begin,  ///< `number` times the first member of the sub-batch
    batch_end,
    turn,  ///< `number` times the count of earlier sub-batches
  };

  From from = From::constant;
  std::int64_t number = 0;
  int which = 0;
  graph::Offset offset{};
};

/// The blocks of a launch: `copies` for every `outer_per_block` values of the outer coordinate.
struct Grid {
  std::int64_t outer_per_block = 1, copies = 1;
};

struct GeneratedKernel {
  Source source;
  std::vector<Argument> arguments;
  Grid grid;
  // For reports.
  std::string form;
  std::size_t bytes_read = 0, bytes_written = 0;

  std::int64_t outer = 1;  ///< in all, or for each member of a sub-batch if `is_batched`
  bool is_batched = false;
  bool follows_last_turn = false;  ///< runs once, after its stage's last sub-batch

  std::int64_t blocks(std::int64_t members) const {
    const std::int64_t count = is_batched ? outer * members : outer;
    return (count + grid.outer_per_block - 1) / grid.outer_per_block * grid.copies;
  }
};

struct GeneratedTask {
  /// Several for split rows, nested reductions, a wavefront with its frame, or a radix sort.
  std::vector<GeneratedKernel> kernels;
  std::size_t work_bytes = 0;
};

GeneratedTask generate(const graph::Plan& plan, const graph::Stage& stage, const graph::Task& task,
                       const graph::Target& target);

/// One kernel that takes all the turns of a loop, if the plan of its `body_for_kernel` allows that.
/// `is_single` says which states have one element.
std::optional<GeneratedKernel> generate_loop(const graph::Plan& plan, const graph::kind::Loop& loop,
                                             const std::vector<bool>& is_single,
                                             const graph::Target& target);

}  // namespace lazuli::codegen
