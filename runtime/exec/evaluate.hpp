// Evaluation: record the tape, find its plan, bind memory, launch, and give the nodes their values.
//
// All of that happens under the device's lock. Whatever may be slow (planning, compiling, freeing
// memory) happens outside it, and the tape is then recorded afresh. Nothing is launched until all
// memory is in hand, and no node changes until everything is launched, so a failure loses nothing.
//
// Long lazy work may first be evaluated in parts: see halves.hpp and graph/lazy/irregular.hpp. Work
// that reads files, or has run out of memory, goes to runtime/pieces.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/lazy/tape.hpp"
#include "runtime/exec/executable.hpp"

namespace lazuli::runtime {

struct Request {
  std::span<graph::Node* const> roots;  ///< on one device
  graph::Trigger trigger = graph::Trigger::user;
  /// For `Trigger::eval_into`: where each root goes. The roots stay unevaluated.
  std::span<const std::span<std::byte>> destinations{};
  bool stops_before_running = false;
  std::vector<Timings>* timings = nullptr;
};

/// The plan that was used; null if there was nothing to do, if it was done in pieces, or if the
/// destinations cannot be written directly.
std::shared_ptr<Executable> evaluate(const Request& request);

/// The operations that the lazy policy has run to make a tape's inputs, at least. Needs the lock.
std::int32_t forced_operations(const graph::Tape& tape);

/// The unevaluated nodes of some arrays, by device.
std::vector<std::vector<graph::Node*>> roots_by_device(std::span<const Array> arrays);

}  // namespace lazuli::runtime
