#include "tests/support/host_backend.hpp"

#include <cstring>
#include <map>
#include <mutex>

#include "graph/base/text.hpp"
#include "runtime/cpu/backend.hpp"
#include "runtime/cuda/compiler.hpp"
#include "runtime/exec/context.hpp"
#include "tests/support/forwarding_backend.hpp"
#include "tests/support/host_kernel.hpp"

namespace lazuli::test {
namespace {

constexpr std::size_t guard_bytes = 1024;
constexpr int fresh_byte = 0xff;  // NaN in every floating type
constexpr int guard_byte = 0xfe;  // huge in every floating type but float16, where it is NaN

/// Null where NVRTC is not installed.
const runtime::cuda::Compiler* nvrtc() {
#ifdef LAZULI_HAS_CUDA
  static const auto* const compiler = []() -> const runtime::cuda::Compiler* {
    try {
      return new runtime::cuda::Compiler(90);
    } catch (const DeviceError&) {
      return nullptr;
    }
  }();
  return compiler;
#else
  return nullptr;
#endif
}

struct CapturedLaunch {
  explicit CapturedLaunch(const runtime::Launch& launch)
      : kernel(launch.kernel),
        blocks(launch.blocks),
        arguments(launch.arguments.begin(), launch.arguments.end()) {}

  void* kernel;
  std::int64_t blocks;
  std::vector<std::uint64_t> arguments;
};
using Captured = std::vector<CapturedLaunch>;

class HostCudaBackend final : public ForwardingBackend {
 public:
  HostCudaBackend() : ForwardingBackend(runtime::cpu::make_backend()) {}

  std::string name() const override { return "host-run cuda"; }

  graph::Target target() const override {
    // Few processors, so that small inputs reach the paths that split work among them.
    return {.gpu = true,
            .processors = 4,
            .shared_bytes = HostKernel::max_shared_bytes,
            .cache_bytes = std::size_t{50} << 20,
            .memory_bytes = ForwardingBackend::target().memory_bytes};
  }

  void* allocate(std::size_t bytes) override {
    auto* start = static_cast<std::byte*>(ForwardingBackend::allocate(bytes + 2 * guard_bytes));
    if (start == nullptr) return nullptr;
    std::byte* data = start + guard_bytes;
    std::memset(start, guard_byte, guard_bytes);
    std::memset(data, fresh_byte, bytes);
    std::memset(data + bytes, guard_byte, guard_bytes);
    const std::scoped_lock lock(mutex_);
    allocations_[data] = bytes;
    return data;
  }

  void deallocate(void* data) noexcept override {
    const std::scoped_lock lock(mutex_);
    allocations_.erase(static_cast<std::byte*>(data));
    ForwardingBackend::deallocate(static_cast<std::byte*>(data) - guard_bytes);
  }

  std::string compiler_identity() override {
    return (nvrtc() != nullptr ? nvrtc()->identity() : "") + HostKernel::compiler_identity();
  }

  std::string compile(const codegen::Source& source) override {
#ifdef LAZULI_HAS_CUDA
    // Only inline PTX and a kernel's limits can fail after parsing, and many kernels share those.
    // So one in four goes on to machine code.
    if (nvrtc() != nullptr && std::hash<std::string>{}(source.text) % 4 == 0) {
      nvrtc()->compile(source.text);
    } else if (nvrtc() != nullptr) {
      nvrtc()->check_syntax(source.text);
    }
#endif
    return HostKernel::compile(source.text);
  }

  runtime::LoadedKernel load(const std::string& binary, const codegen::Source& source) override {
    return std::make_shared<HostKernel>(binary, source);
  }

  void launch(const Launch& launch, Stream /*stream*/) override {
    static_cast<HostKernel*>(launch.kernel)->run(launch.blocks, launch.arguments);
    for (const std::uint64_t word : launch.arguments) {
      check_guards(reinterpret_cast<const std::byte*>(word));
    }
  }

  runtime::LaunchGraph capture(std::span<const Launch> launches) override {
    return std::make_shared<Captured>(launches.begin(), launches.end());
  }

  void rebind(void* graph, std::size_t position, const Launch& launch) override {
    static_cast<Captured*>(graph)->at(position) = CapturedLaunch(launch);
  }

  void replay(void* graph, Stream stream) override {
    for (const CapturedLaunch& step : *static_cast<Captured*>(graph)) {
      launch({step.kernel, step.blocks, step.arguments}, stream);
    }
  }

 private:
  /// Of the allocation that `address` lies in, if it is an address at all.
  void check_guards(const std::byte* address) {
    static const std::vector<unsigned char> guard(guard_bytes, guard_byte);
    const std::scoped_lock lock(mutex_);
    auto found = allocations_.upper_bound(address);
    if (found == allocations_.begin()) return;
    const auto [data, bytes] = *--found;
    if (address >= data + bytes) return;
    if (std::memcmp(data - guard_bytes, guard.data(), guard_bytes) != 0 ||
        std::memcmp(data + bytes, guard.data(), guard_bytes) != 0) {
      throw DeviceError(graph::text("a kernel wrote outside a block of ", bytes, " bytes"));
    }
  }

  std::mutex mutex_;
  std::map<const std::byte*, std::size_t> allocations_;
};

}  // namespace

std::unique_ptr<runtime::Backend> make_host_cuda_backend() {
  return std::make_unique<HostCudaBackend>();
}

Device host_cuda_device() {
  static const Device device = runtime::add_device(make_host_cuda_backend());
  return device;
}

}  // namespace lazuli::test
