#include "runtime/exec/halves.hpp"

#include <algorithm>

#include "graph/passes/lifetimes.hpp"

namespace lazuli::runtime {

std::vector<graph::TermId> half_that_saves_memory(const graph::Program& program,
                                                  const Executable& executable,
                                                  std::size_t free_bytes) {
  // A plan may go back and forth between two copies of its state.
  const auto is_too_much_for = [&](std::size_t state_bytes) {
    const std::size_t scratch = executable.plan.scratch_bytes;
    if (executable.peak_bytes > free_bytes) return scratch >= 2 * state_bytes;
    return scratch > 2 * state_bytes + graph::pinned_limit() / 2;
  };
  std::size_t largest = 1;
  for (const graph::Buffer& buffer : executable.plan.buffers) {
    if (buffer.place == graph::Buffer::Place::scratch) largest = std::max(largest, buffer.bytes);
  }
  if (!is_too_much_for(largest)) return {};
  graph::Halfway halfway = graph::halfway_state(program);
  if (!is_too_much_for(halfway.bytes)) return {};
  return std::move(halfway.terms);
}

std::vector<graph::TermId> half_as_last_resort(const graph::Program& program,
                                               const Executable& executable) {
  if (program.size() < graph::tuning::least_loop_depth) return {};
  graph::Halfway halfway = graph::halfway_state(program);
  if (halfway.bytes >= executable.peak_bytes) return {};
  return std::move(halfway.terms);
}

}  // namespace lazuli::runtime
