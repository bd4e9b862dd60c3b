// lazuli-info: what works on this machine, and what to install for whatever does not.
//
// Each part is tried with a tiny job, so the advice is the error that a program would get.
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "graph/base/text.hpp"
#include "lazuli/lazuli.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/gpus.hpp"

namespace lazuli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage =
    "Usage: lazuli-info [--help | --version]\n"
    "Lists the devices, tries each library on each of them, and shows the kernel cache.\n"
    "The status is 1 if anything fails. Having no GPU is not a failure.\n";

struct Part {
  const char* name;
  /// How the file's name starts, for each kind of device.
  std::string_view cpu_library, cuda_library;
  std::function<bool()> works;
};

std::vector<Part> parts() {
  const auto matrix = [] { return array({{2.0F, 0.0F}, {0.0F, 4.0F}}); };
  const auto holds = [](const Array& x, const std::vector<float>& values) {
    return x.to_vector<float>() == values;
  };
  return {
      {"kernels", "", "libnvrtc.",
       [=] {
         return holds(matrix() + 1, {3, 1, 1, 5});
       }},
      {"FFT", "libfftw3", "libcufft.",
       [=] {
         return holds(real(fft(matrix(), {.batch_size = 2})), {2, 2, 4, -4});
       }},
      {"products", "libopenblas", "libcublas.",
       [=] {
         return holds(matmul(matrix(), matrix()), {4, 0, 0, 16});
       }},
      {"solvers", "libopenblas", "libcusolver.",
       [=] {
         return holds(eigvalsh(matrix()), {2, 4});
       }},
      {"random", "", "libcurand.",
       [] { return Generator(42).bits({4}).to_vector<unsigned>()[0] == 0x9ceaf053; }},
  };
}

std::string loaded_library(std::string_view start) {
  std::vector<fs::path> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* paths) {
        static_cast<std::vector<fs::path>*>(paths)->emplace_back(library->dlpi_name);
        return 0;
      },
      &loaded);
  for (const fs::path& path : loaded) {
    if (!start.empty() && path.filename().string().starts_with(start)) return path;
  }
  return {};
}

void print_row(std::string_view name, std::string_view value) {
  std::cout << "  " << std::left << std::setw(10) << name << value << std::endl;
}

/// Prints what `attempt` returns, or why it failed.
bool report(std::string_view name, const std::function<std::string()>& attempt) {
  try {
    print_row(name, attempt());
    return true;
  } catch (const std::exception& error) {
    print_row(name, graph::text("FAILED: ", error.what()));
    return false;
  }
}

bool report_device(Device device) {
  std::cout << '\n' << device << '\n';
  const DeviceScope scope(device);
  bool healthy = report("compiler", [device] {
    const std::string identity = runtime::context_of(device).backend->compiler_identity();
    // The program, and on the next line its version.
    std::string start = identity.substr(0, identity.find('\n', identity.find('\n') + 1));
    std::ranges::replace(start, '\n', ' ');
    return start;
  });
  for (const Part& part : parts()) {
    healthy &= report(part.name, [&] {
      if (!part.works()) throw Error("a test job gave the wrong result");
      const std::string path =
          loaded_library(device.is_cuda() ? part.cuda_library : part.cpu_library);
      return path.empty() ? "ok" : "ok, with " + path;
    });
  }
  return healthy;
}

std::string cache_contents() {
  const runtime::DiskCache cache;
  if (!cache.problem().empty()) return "not used, so every run compiles afresh: " + cache.problem();
  const std::string folder = runtime::DiskCache::folder().value_or("");
  std::size_t files = 0, bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code gone;
    const std::uintmax_t size = entry.file_size(gone);
    if (gone) continue;
    ++files;
    bytes += size;
  }
  return graph::text(folder, " (", files, " files, ", graph::byte_size(bytes), ")");
}

bool report_all() {
  std::vector<Device> found{Device::cpu()};
  bool healthy = report("GPUs", [&found]() -> std::string {
    found = devices();
    if (found.size() > 1) return graph::text(found.size() - 1);
    return "none: " + runtime::find_gpus().why_none;
  });
  healthy &= report("default", [] { return default_device().name(); });
  healthy &= report("cache", cache_contents);
  for (const Device device : found) healthy &= report_device(device);
  return healthy;
}

}  // namespace
}  // namespace lazuli

int main(int argc, char** argv) {
  const std::string_view option = argc > 1 ? argv[1] : "";
  if (option == "--help" || option == "-h") {
    std::cout << lazuli::usage;
    return 0;
  }
  if (argc > 1 && option != "--version") {
    std::cerr << "lazuli-info: unexpected argument '" << option << "'; see --help\n";
    return 1;
  }
  std::cout << "Lazuli " << LAZULI_VERSION_MAJOR << '.' << LAZULI_VERSION_MINOR << '.'
            << LAZULI_VERSION_PATCH << '\n';
  return argc > 1 || lazuli::report_all() ? 0 : 1;
}
