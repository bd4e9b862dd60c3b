#include "runtime/cpu/compiler.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "graph/base/environment.hpp"
#include "graph/base/text.hpp"
#include "runtime/system/descriptor.hpp"
#include "runtime/system/process.hpp"

namespace lazuli::runtime::cpu {
namespace {

constexpr std::size_t longest_message = 4000;

/// A private folder that is removed with all that it holds.
class Workshop {
 public:
  explicit Workshop(const std::string& parent)
      : path_((parent.starts_with('/') ? "" : "./") + parent + "/lazuli-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw DeviceError(graph::text("cannot compile in ", parent, ": ", last_system_error(),
                                    "; set TMPDIR to a folder with room"));
    }
  }
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::string compile_in(const std::string& parent, std::vector<std::string> command,
                       std::string_view source) {
  const Workshop workshop(parent);
  const std::string input = workshop.path() + "/kernel";
  const std::string output = input + ".so";
  const Descriptor file(open(input.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file || !file.write_all(source)) {
    throw DeviceError(graph::text("cannot write ", input, ": ", last_system_error()));
  }
  command.insert(command.end(), {"-shared", "-fPIC", "-pipe", input, "-o", output, "-lm"});
  const ProcessResult result = run_process(command, {"TMPDIR=" + workshop.path()});
  const Descriptor product(open(output.c_str(), O_RDONLY | O_CLOEXEC));
  std::string binary = product.read_all().value_or("");
  if (!result.succeeded || binary.empty()) {
    throw DeviceError(graph::text(
        command[0], " could not compile a kernel: ", result.output.substr(0, longest_message)));
  }
  return binary;
}

/// A named level and not `native`, so that a cache shared by unlike machines keeps them apart.
///
/// Even with contraction off, GCC's vectoriser fuses a complex product into `vfmaddsub` in some
/// loops and not in others. So kernels get no FMA, and no AVX-512, which brings FMA with it.
std::vector<std::string> with_target(std::vector<std::string> options) {
#ifdef __x86_64__
  __builtin_cpu_init();
  const char* level = __builtin_cpu_supports("sse4.2") ? "-march=x86-64-v2" : "-march=x86-64";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) level = "-march=x86-64-v3";
  options.insert(options.end(), {level, "-mno-fma"});
#endif
  return options;
}

/// The loader takes two objects with one path for the same object, and descriptors are reused. So
/// each path spells a serial number, in steps that lead nowhere.
std::string unique_path_to(const Descriptor& file) {
  static std::atomic<std::uint64_t> serial{0};
  // A debugger would read /proc/self as its own.
  std::error_code ignored;
  const std::filesystem::path process = std::filesystem::canonical("/proc/self", ignored);
  std::string path = process.string() + "/fd/";
  for (std::uint64_t bits = ++serial; bits != 0; bits /= 2) path += bits % 2 == 0 ? "/" : "./";
  return graph::text(path, file.number());
}

}  // namespace

Compiler::Compiler(const std::vector<std::string>& programs, std::vector<std::string> options,
                   std::string_view remedy, const std::vector<std::string>& gcc_options)
    : options_(std::move(options)) {
  std::string attempts;
  for (const std::string& program : programs) {
    const ProcessResult version = run_process({program, "--version"}, {"LC_ALL=C"});
    if (version.succeeded) {
      program_ = program;
      if (version.output.find("Free Software Foundation") != std::string::npos)
        options_.insert(options_.end(), gcc_options.begin(), gcc_options.end());
      identity_ = graph::text(program, "\n", version.output);
      for (const std::string& option : options_) identity_ += option + " ";
      return;
    }
    attempts += graph::text(attempts.empty() ? "" : "; ", program, ": ",
                            version.started ? "it does not answer --version" : version.output);
  }
  throw DeviceError(graph::text("cannot start a compiler (", attempts, "): ", remedy));
}

std::string Compiler::compile(std::string_view source) const {
  std::vector<std::string> command{program_};
  command.insert(command.end(), options_.begin(), options_.end());
  try {
    return compile_in(graph::environment("TMPDIR").value_or("/tmp"), command, source);
  } catch (const DeviceError& first) {
    // A full disk looks like any other failure of the compiler, and this folder is in memory.
    try {
      return compile_in("/dev/shm", command, source);
    } catch (const DeviceError&) {
      throw first;
    }
  }
}

const Compiler& c_compiler() {
  static const auto* const compiler = [] {
    const auto chosen = graph::environment("LAZULI_CC");
    return new Compiler(
        chosen ? std::vector{*chosen} : std::vector<std::string>{"cc", "gcc", "clang"},
        with_target({"-x", "c", "-std=gnu11", "-O3", "-ffp-contract=off", "-fno-math-errno",
                     "-fno-trapping-math", "-fwrapv", "-fno-strict-aliasing", "-fopenmp-simd",
                     "-fno-semantic-interposition", "-fno-stack-protector", "-nostartfiles",
                     "-Werror=implicit-function-declaration"}),
        "the CPU backend needs a C compiler; install gcc, or name one in LAZULI_CC",
        // On a long chain of `where`, that pass takes GCC a minute where the rest takes a second.
        {"-fno-tree-pre"});
  }();
  return *compiler;
}

Module::Module(std::string_view binary) {
  const Descriptor file(memfd_create("lazuli-kernel", MFD_CLOEXEC));
  if (!file || !file.write_all(binary)) {
    throw DeviceError(graph::text("cannot load a kernel: ", last_system_error()));
  }
  void* handle = dlopen(unique_path_to(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw DeviceError(graph::text("cannot load a kernel: ", dlerror()));
  handle_.reset(handle, dlclose);
}

void* Module::symbol(const char* name) const {
  if (void* address = dlsym(handle_.get(), name)) return address;
  throw DeviceError(graph::text("a compiled kernel has no ", name));
}

}  // namespace lazuli::runtime::cpu
