#include "tests/support/host_kernel.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "graph/base/text.hpp"
#include "runtime/cpu/compiler.hpp"
#include "runtime/system/thread_pool.hpp"
#include "tests/support/paths.hpp"

namespace lazuli::test {

/// The same as `Block` in host_shim/runner.inc. In the anonymous namespace, it would crash GCC 13
/// in a unity build.
struct Block {
  const void* arguments;
  unsigned index, count, threads;
  unsigned char* shared;
  void* table;
  std::size_t table_bytes;
  void* stacks;
  std::size_t stack_bytes;
};

namespace {

constexpr int max_threads = 1024;
constexpr unsigned char poison = 0xff;
constexpr std::size_t shared_guard_bytes = 4096;
/// Not a power of two, or the tops of all the stacks would fall in one set of the cache.
constexpr std::size_t stack_bytes = (std::size_t{512} << 10) + 320;
constexpr std::int64_t threads_a_task = 8192;

std::string shim_file(const char* name) {
  const std::filesystem::path path = source_dir() / "tests/support/host_shim" / name;
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) throw DeviceError("cannot read " + path.string());
  return text.str();
}

struct Toolchain {
  std::string names = shim_file("names.inc");
  std::string runner = shim_file("runner.inc");
  // Inline functions are hidden, so that two copies share no statics and can be unloaded.
  runtime::cpu::Compiler compiler{
      {"c++", "g++", "clang++"},
      {"-x", "c++", "-std=c++17", "-O0", "-w", "-ffp-contract=off", "-fwrapv", "-fno-exceptions",
       "-fno-threadsafe-statics", "-fno-stack-protector", "-fno-asynchronous-unwind-tables",
       "-fsanitize=alignment,bounds", "-fsanitize-undefined-trap-on-error",
       "-fvisibility-inlines-hidden", "-nostdlib"},
      "install g++"};
};

const Toolchain& toolchain() {
  static const auto* const tools = new Toolchain;
  return *tools;
}

/// This thread's fibre stacks, which take memory only where they are touched.
void* stacks() {
  constexpr std::size_t bytes = max_threads * stack_bytes;
  thread_local const std::shared_ptr<void> memory(
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0),
      [](void* mapped) { munmap(mapped, bytes); });
  return memory.get();
}

int launch_bound(const std::string& source) {
  constexpr std::string_view marker = "__launch_bounds__(";
  const std::size_t found = source.find(marker);
  const int bound =
      found == std::string::npos ? 0 : std::stoi(source.substr(found + marker.size()));
  return bound > 0 ? std::min(bound, max_threads) : max_threads;
}

}  // namespace

struct HostKernel::Copy {
  Copy(const std::string& binary, const codegen::Source& source)
      : module(binary), shared(source.shared_bytes + 2 * shared_guard_bytes, poison) {
    if (source.table.empty()) return;
    table = module.symbol("lz_table");
    std::memcpy(table, source.table.data(), source.table.size());
  }

  bool are_guards_whole() const {
    static const std::vector<unsigned char> guard(shared_guard_bytes, poison);
    return std::memcmp(shared.data(), guard.data(), guard.size()) == 0 &&
           std::memcmp(&shared[shared.size() - guard.size()], guard.data(), guard.size()) == 0;
  }

  runtime::cpu::Module module;
  std::vector<unsigned char> shared;
  void* table = nullptr;
  void (*run_block)(const Block*) =
      reinterpret_cast<void (*)(const Block*)>(module.symbol("shim_run_block"));
  std::size_t argument_bytes = *static_cast<std::size_t*>(module.symbol("shim_argument_bytes"));
};

std::string HostKernel::compiler_identity() {
  const Toolchain& tools = toolchain();
  return graph::text(tools.compiler.identity(),
                     std::hash<std::string>{}(tools.names + tools.runner));
}

std::string HostKernel::compile(const std::string& source) {
  const bool synchronises =
      source.find("__sync") != std::string::npos || source.find("__shfl") != std::string::npos;
  const Toolchain& tools = toolchain();
  return tools.compiler.compile(graph::text(
      tools.names, source, synchronises ? "\n#define SHIM_FIBRES\n" : "\n", tools.runner));
}

HostKernel::HostKernel(std::string binary, codegen::Source source)
    : binary_(std::move(binary)), source_(std::move(source)) {
  if (source_.threads < 1 || source_.threads > launch_bound(source_.text)) {
    throw DeviceError(graph::text("a block of ", source_.threads, " threads is outside 1 to ",
                                  launch_bound(source_.text)));
  }
  if (source_.shared_bytes > max_shared_bytes) {
    throw DeviceError(
        graph::text("a block cannot have ", source_.shared_bytes, " bytes of shared memory"));
  }
  idle_.push_back(take_copy());
}

HostKernel::~HostKernel() = default;

std::unique_ptr<HostKernel::Copy> HostKernel::take_copy() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_unique<Copy>(binary_, source_);
  std::unique_ptr<Copy> copy = std::move(idle_.back());
  idle_.pop_back();
  return copy;
}

void HostKernel::run(std::int64_t blocks, std::span<const std::uint64_t> arguments) {
  if (blocks < 1 || blocks > INT32_MAX) {
    throw DeviceError(graph::text("a grid cannot have ", blocks, " blocks"));
  }
  const std::int64_t blocks_a_task = threads_a_task / source_.threads;
  runtime::parallel_for((blocks + blocks_a_task - 1) / blocks_a_task, [&](std::int64_t task) {
    std::unique_ptr<Copy> copy = take_copy();
    if (arguments.size_bytes() < copy->argument_bytes) {
      throw DeviceError(graph::text("a kernel takes ", copy->argument_bytes,
                                    " bytes of arguments, not ", arguments.size_bytes()));
    }
    Block block{.arguments = arguments.data(),
                .index = static_cast<unsigned>(task * blocks_a_task),
                .count = static_cast<unsigned>(blocks),
                .threads = static_cast<unsigned>(source_.threads),
                .shared = &copy->shared[shared_guard_bytes],
                .table = copy->table,
                .table_bytes = source_.table.size(),
                .stacks = stacks(),
                .stack_bytes = stack_bytes};
    for (; block.index < std::min(blocks, (task + 1) * blocks_a_task); ++block.index) {
      std::memset(block.shared, poison, source_.shared_bytes);
      copy->run_block(&block);
    }
    if (!copy->are_guards_whole()) throw DeviceError("a kernel wrote outside its shared memory");
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(copy));
  });
}

}  // namespace lazuli::test
