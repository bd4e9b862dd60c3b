// The runtime's side of graph/lazy/seam.hpp. `choose_default_device` is in device.cpp, and
// `flatnonzero` in queries.cpp.
#include "graph/lazy/seam.hpp"

#include "runtime/exec/context.hpp"
#include "runtime/exec/evaluate.hpp"

namespace lazuli::graph::seam {

void evaluate(std::span<Node* const> roots) {
  runtime::evaluate({.roots = roots, .trigger = Trigger::policy});
}

LockedTape lock_tape(Device device) {
  runtime::Context& context = runtime::context_of(device);
  return {std::unique_lock(context.evaluation), context.tape};
}

std::size_t memory_bytes(Device device) { return runtime::context_of(device).target.memory_bytes; }

bool is_gpu(Device device) { return runtime::context_of(device).target.gpu; }

std::size_t free_bytes(Device device) { return runtime::context_of(device).pool.bytes_free(); }

std::string device_name(Device device) { return device.name(); }

}  // namespace lazuli::graph::seam
