// The seam: all that graph/ needs from the layers above it. The runtime defines these functions,
// and .ci/layers fails if graph/ uses any other symbol of codegen/ or runtime/.
#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <string>

#include "lazuli/array.hpp"

namespace lazuli::graph {

struct Node;
class Tape;

namespace seam {

/// Evaluates nodes of one device, on behalf of the lazy policy.
void evaluate(std::span<Node* const> roots);

/// A device's evaluation lock, which guards its nodes, and the tape that walks them.
struct LockedTape {
  std::unique_lock<std::mutex> lock;
  Tape& tape;
};
LockedTape lock_tape(Device device);

/// The public function, which waits. Indexing by a mask needs it for the shape of its result.
Array flatnonzero(const Array& mask);

bool is_gpu(Device device);
std::size_t memory_bytes(Device device);
/// What arrays do not yet take of that, or of `Options::memory_limit`.
std::size_t free_bytes(Device device);
std::string device_name(Device device);
/// The default device of a process that has not set one. It may start the GPU's driver.
Device choose_default_device();

}  // namespace seam
}  // namespace lazuli::graph
