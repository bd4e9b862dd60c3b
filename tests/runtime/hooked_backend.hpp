// A backend that counts the calls to another, and lets a test fail them or hold them up.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>

#include "lazuli/errors.hpp"
#include "runtime/exec/context.hpp"
#include "tests/support/forwarding_backend.hpp"

namespace lazuli::test {

enum class Call : std::uint8_t { allocate, compile, load, prepare, routine, launch, event, wait };

class HookedBackend final : public ForwardingBackend {
 public:
  using ForwardingBackend::ForwardingBackend;

  /// Runs before each call, and may throw. `OutOfMemory` from an allocation becomes a null result.
  std::function<void(Call)> hook;

  std::int64_t count(Call call) const { return counts_[static_cast<std::size_t>(call)]; }

  void* allocate(std::size_t bytes) override {
    try {
      note(Call::allocate);
    } catch (const OutOfMemory&) {
      return nullptr;
    }
    return ForwardingBackend::allocate(bytes);
  }

  std::string compile(const codegen::Source& source) override {
    note(Call::compile);
    return ForwardingBackend::compile(source);
  }
  runtime::LoadedKernel load(const std::string& binary, const codegen::Source& source) override {
    note(Call::load);
    return ForwardingBackend::load(binary, source);
  }
  void launch(const Launch& launch, Stream stream) override {
    note(Call::launch);
    ForwardingBackend::launch(launch, stream);
  }

  runtime::Routine prepare(const graph::LibraryCall& call) override {
    note(Call::prepare);
    runtime::Routine routine = ForwardingBackend::prepare(call);
    routine.run = [this, run = std::move(routine.run)](const runtime::RoutineArguments& arguments) {
      note(Call::routine);
      run(arguments);
    };
    return routine;
  }

  Event record(Stream stream, bool timed) override {
    note(Call::event);
    return ForwardingBackend::record(stream, timed);
  }
  void wait_on_host(const Event& event) override {
    note(Call::wait);
    ForwardingBackend::wait_on_host(event);
  }

 private:
  void note(Call call) {
    ++counts_[static_cast<std::size_t>(call)];
    if (hook) hook(call);
  }

  std::array<std::atomic<std::int64_t>, static_cast<std::size_t>(Call::wait) + 1> counts_{};
};

/// A new device with empty caches, which is this thread's default while the object lives.
struct HookedDevice {
  explicit HookedDevice(std::unique_ptr<runtime::Backend> inner)
      : backend(*new HookedBackend(std::move(inner))),
        device(runtime::add_device(std::unique_ptr<runtime::Backend>(&backend))) {}
  ~HookedDevice() { backend.hook = nullptr; }

  HookedBackend& backend;
  const Device device;
  const DeviceScope scope{device};
};

}  // namespace lazuli::test
