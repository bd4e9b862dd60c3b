#include "runtime/cpu/backend.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "runtime/cpu/array_maths.hpp"
#include "runtime/cpu/compiler.hpp"
#include "runtime/cpu/draw.hpp"
#include "runtime/cpu/extended_row.hpp"
#include "runtime/cpu/routines.hpp"
#include "runtime/system/thread_pool.hpp"

namespace lazuli::runtime::cpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr codegen::HostFunctions host_functions{map_float, map_double, draw, fetch};

struct Kernel {
  using Entry = void (*)(const void* arguments, long long task, const codegen::HostFunctions* host);

  explicit Kernel(const std::string& binary)
      : module(binary), entry(reinterpret_cast<Entry>(module.symbol("lz_kernel"))) {}

  Module module;
  Entry entry;
};

std::size_t memory_bytes() {
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // Past its container's limit a process is killed, not refused.
  std::size_t allowed = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> allowed ? std::min(physical, allowed)
                                                               : physical;
}

std::size_t cache_bytes() {
  for (const int level : {_SC_LEVEL3_CACHE_SIZE, _SC_LEVEL2_CACHE_SIZE}) {
    if (const long bytes = sysconf(level); bytes > 0) return static_cast<std::size_t>(bytes);
  }
  return std::size_t{8} << 20;
}

/// In parallel where that pays: first touches of fresh pages cost more than the copy itself.
void copy_bytes(void* to, const void* from, std::size_t bytes) {
  const auto target = reinterpret_cast<std::uintptr_t>(to);
  const auto source = reinterpret_cast<std::uintptr_t>(from);
  if (bytes <= huge_page || std::max(target, source) - std::min(target, source) < bytes) {
    if (bytes > 0) std::memmove(to, from, bytes);
    return;
  }
  parallel_for(static_cast<std::int64_t>((bytes + huge_page - 1) / huge_page), [&](std::int64_t i) {
    const std::size_t start = static_cast<std::size_t>(i) * huge_page;
    std::memcpy(static_cast<std::byte*>(to) + start, static_cast<const std::byte*>(from) + start,
                std::min(huge_page, bytes - start));
  });
}

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }

  graph::Target target() const override {
    return {
        .processors = thread_count(), .cache_bytes = cache_bytes(), .memory_bytes = memory_bytes()};
  }

  void* allocate(std::size_t bytes) override {
    const bool is_huge = bytes >= huge_page;
    void* data = nullptr;
    if (posix_memalign(&data, is_huge ? huge_page : 256, bytes) != 0) return nullptr;
    if (is_huge) madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
    return data;
  }
  void deallocate(void* data) noexcept override { std::free(data); }
  bool is_device_memory(const void* /*data*/) override { return true; }
  bool can_read(const void* /*data*/) override { return true; }

  void copy(void* to, const void* from, std::size_t bytes, Stream /*stream*/) override {
    copy_bytes(to, from, bytes);
  }
  void upload(void* to, const void* from, std::size_t bytes, Stream /*stream*/) override {
    copy_bytes(to, from, bytes);
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    copy_bytes(to, from, bytes);
  }

  std::string compiler_identity() override { return c_compiler().identity(); }
  std::string compile(const codegen::Source& source) override {
    return c_compiler().compile(source.text);
  }
  LoadedKernel load(const std::string& binary, const codegen::Source& /*source*/) override {
    return std::make_shared<Kernel>(binary);
  }
  void launch(const Launch& launch, Stream /*stream*/) override {
    const Kernel::Entry entry = static_cast<const Kernel*>(launch.kernel)->entry;
    const void* arguments = launch.arguments.data();
    parallel_for(launch.blocks, [entry, arguments](std::int64_t task) {
      entry(arguments, task, &host_functions);
    });
  }

  LaunchGraph capture(std::span<const Launch> /*launches*/) override { return nullptr; }
  void rebind(void* /*graph*/, std::size_t /*position*/, const Launch& /*launch*/) override {}
  void replay(void* /*graph*/, Stream /*stream*/) override {}

  Routine prepare(const graph::LibraryCall& call) override { return prepare_routine(call); }

  Stream own_stream() override { return nullptr; }
  bool can_use(Stream /*stream*/) override { return false; }
  Event record(Stream /*stream*/, bool timed) override {
    return timed ? std::make_shared<Clock::time_point>(Clock::now()) : nullptr;
  }
  void wait_on_stream(Stream /*stream*/, const Event& /*event*/) override {}
  void wait_on_host(const Event& /*event*/) override {}
  bool has_passed(const Event& /*event*/) override { return true; }
  double seconds_between(const Event& start, const Event& stop) override {
    const auto time = [](const Event& event) {
      return *static_cast<const Clock::time_point*>(event.get());
    };
    return std::chrono::duration<double>(time(stop) - time(start)).count();
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace lazuli::runtime::cpu
