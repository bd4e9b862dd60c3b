// What the runtime needs of a device.
//
// Any thread may call any function. Failures throw `DeviceError`, or `OutOfMemory` where memory ran
// short. A backend without streams does its work before it returns, and its events are null.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "codegen/source.hpp"
#include "graph/ir/library_call.hpp"
#include "graph/target.hpp"
#include "lazuli/errors.hpp"

namespace lazuli::runtime {

/// A kernel needs more than the device gives one block, so a smaller kernel may still load.
struct KernelRefused : DeviceError {
  using DeviceError::DeviceError;
};

/// The matrix library cannot do the work after a product, so a kernel must.
struct EpilogueRefused : DeviceError {
  using DeviceError::DeviceError;
};

/// Handles that mean something to their backend alone. The shared ones free themselves.
using Stream = void*;
using Event = std::shared_ptr<void>;
using LoadedKernel = std::shared_ptr<void>;
using LaunchGraph = std::shared_ptr<void>;

struct Launch {
  void* kernel = nullptr;  ///< a `LoadedKernel`
  std::int64_t blocks = 0;
  std::span<const std::uint64_t> arguments;
};

struct RoutineArguments {
  std::array<void*, 3> inputs{};
  void* output = nullptr;
  void* workspace = nullptr;              ///< aligned to 256 bytes
  const graph::Values* values = nullptr;  ///< of a random draw, or a product's scale
  Stream stream = nullptr;
};

/// A library call that is ready to run. Calls of `run` on one device never overlap on the host,
/// though they may be on different streams.
struct Routine {
  std::size_t workspace_bytes = 0;
  std::function<void(const RoutineArguments&)> run;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual graph::Target target() const = 0;

  /// Aligned to 256 bytes; null where the device has no room.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* data) noexcept = 0;
  /// Host memory that `copy` reads and writes with no wait. Throws `OutOfMemory`.
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
    return std::make_unique_for_overwrite<std::byte[]>(bytes);
  }
  /// Calls another library's code, with this device as the thread's current one.
  virtual void make_current(const std::function<void()>& call) { call(); }
  /// Whether kernels should write straight to the caller's memory at `data`.
  virtual bool is_device_memory(const void* data) = 0;
  /// Whether kernels can read the caller's memory at `data` at all.
  virtual bool can_read(const void* data) = 0;
  /// Between any two of host and device memory, in stream order.
  virtual void copy(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
  /// A `copy` that has finished with the host's memory when it returns.
  virtual void upload(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
  /// Copies a finished value, without queueing behind any stream, and waits.
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;

  /// The compiler, its version, options and target: with the source, all that a binary depends on.
  virtual std::string compiler_identity() = 0;
  virtual std::string compile(const codegen::Source& source) = 0;
  virtual LoadedKernel load(const std::string& binary, const codegen::Source& source) = 0;
  virtual void launch(const Launch& launch, Stream stream) = 0;
  /// Gives a backend with streams the way to wait for every launch so far. Called before any
  /// `load`.
  virtual void before_unloading(const std::function<void()>& /*wait*/) {}

  /// Records launches to run in order as one; null where the backend has no such thing.
  virtual LaunchGraph capture(std::span<const Launch> launches) = 0;
  /// Records what `enqueue` puts on the stream that it is given, library calls too; null where that
  /// cannot be done. Calls on one device never overlap. The result cannot be rebound.
  virtual LaunchGraph capture_stream(const std::function<void(Stream)>& /*enqueue*/) {
    return nullptr;
  }
  /// Gives one captured launch new arguments, for later replays.
  virtual void rebind(void* graph, std::size_t position, const Launch& launch) = 0;
  virtual void replay(void* graph, Stream stream) = 0;

  /// Does whatever is slow or may fail: loads the library, plans, and sizes the work area.
  virtual Routine prepare(const graph::LibraryCall& call) = 0;

  /// Where work goes outside a `StreamScope`; null for a backend without streams.
  virtual Stream own_stream() = 0;
  /// Whether a caller's stream belongs to this device. Throws `ArgumentError` for one that does,
  /// and cannot take its work.
  virtual bool can_use(Stream stream) = 0;
  /// Whether the caller is capturing a stream into a graph, so that nothing put on it would run.
  virtual bool is_capturing(Stream /*stream*/) { return false; }
  virtual Event record(Stream stream, bool timed) = 0;
  virtual void wait_on_stream(Stream stream, const Event& event) = 0;
  virtual void wait_on_host(const Event& event) = 0;
  virtual bool has_passed(const Event& event) = 0;
  /// Between two timed events that have passed. Timed events are never null.
  virtual double seconds_between(const Event& start, const Event& stop) = 0;
};

}  // namespace lazuli::runtime
