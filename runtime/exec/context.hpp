// Everything that the runtime keeps for one device. Contexts are made on first use and never
// destroyed, so that global arrays and work in flight at exit find them alive.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "graph/lazy/irregular.hpp"
#include "graph/lazy/tape.hpp"
#include "lazuli/device.hpp"
#include "runtime/cache/kernel_cache.hpp"
#include "runtime/cache/plan_cache.hpp"
#include "runtime/exec/backend.hpp"
#include "runtime/exec/bindings.hpp"
#include "runtime/exec/streams.hpp"
#include "runtime/memory/memory_pool.hpp"
#include "runtime/memory/pinned_buffers.hpp"

namespace lazuli::runtime {

struct Context {
  explicit Context(std::unique_ptr<Backend> device_backend);

  const std::unique_ptr<Backend> backend;
  const graph::Target target;
  Streams streams;
  MemoryPool pool;
  PinnedBuffers pinned{*backend};
  KernelCache kernels;
  Counters counters{};

  /// Guards this device's nodes and what follows. Never held while compiling. It is held while the
  /// CPU computes, and while a `while_loop` or a library waits.
  std::mutex evaluation;
  PlanCache plans;
  graph::IrregularLoops irregular_loops;
  /// Of large values that evaluations have stored unasked, since one last looked at what holds
  /// them.
  std::size_t recently_kept_bytes = 0;
  // The working space of an evaluation, kept for its capacity.
  graph::Tape tape;
  std::vector<std::byte*> addresses;
  std::vector<graph::Node*> former_inputs;
};

/// From the pool, if need be after clearing the caches. It must not hold the evaluation lock.
std::shared_ptr<Storage> allocate(Context& context, std::size_t bytes);

Context& context_of(Device device);
/// The contexts that have been made so far.
std::vector<Context*> live_contexts();

/// Adds a device of the caller's making, which `devices()` does not list. For tests.
Device add_device(std::unique_ptr<Backend> backend);

}  // namespace lazuli::runtime
