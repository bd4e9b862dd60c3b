// A Welch spectrum of a file that is twenty times the memory limit, beside what it cannot avoid:
// reading the file, and copying it to the GPU.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "bench/measure.hpp"
#include "bench/reference.hpp"
#include "samples/support/cuda.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t block_bytes = 64 << 20, gibibyte = 1 << 30;

/// One block over and over, in the folder for temporary files.
class Recording {
 public:
  Recording(const Array& block, std::int64_t blocks) {
    const std::vector<float> samples = block.to_vector<float>();
    std::ofstream out(path, std::ios::binary);
    for (std::int64_t i = 0; i < blocks; ++i)
      out.write(reinterpret_cast<const char*>(samples.data()), block_bytes);
    if (out.flush()) return;
    fs::remove(path);
    throw std::runtime_error("there is no room for " + path.string() + "; set TMPDIR or --shrink");
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { unlink(path.c_str()); }

  const fs::path path = fs::temp_directory_path() / ("lazuli-bench-" + std::to_string(getpid()));
};

/// With every core, each into a buffer of its own that stays in its cache.
void read_all(const fs::path& path) {
  constexpr std::int64_t step = 1 << 20;
  const int file = open(path.c_str(), O_RDONLY);
  std::atomic<std::int64_t> next = 0;
  const auto read = [&] {
    std::vector<char> buffer(step);
    while (pread(file, buffer.data(), step, next.fetch_add(step)) > 0) {
    }
  };
  std::vector<std::jthread> threads;
  for (unsigned i = 0; i < std::thread::hardware_concurrency(); ++i) threads.emplace_back(read);
  threads.clear();
  close(file);
}

Measurement welch_of_file() {
  const std::int64_t blocks = shrunk(20 * gibibyte / block_bytes);
  const Array block = input({block_bytes / 4});
  const Recording recording(block, blocks);
  const auto spectrum = [](const Array& x) { return lz::dsp::welch(x, {.nperseg = 1024}).power; };
  const Array x = lz::open_raw(recording.path, lz::float32), expected = spectrum(block);
  lz::eval(expected);

  const lz::Options usual = lz::options();
  lz::set_options({.memory_limit = gibibyte});
  const auto peak_for = [&](std::int64_t count) {
    lz::reset_stats();
    expect_same(spectrum(x(lz::Slice{0, count})), expected, 1e-3);
    return static_cast<double>(lz::stats().peak_bytes_in_use);
  };
  const double tenth = peak_for(x.size() / 10), whole = peak_for(x.size());
  if (settings().shrink == 1) expect_near(whole, tenth, 0.01 * tenth);
  const auto nothing = [] {};
  const double ours = milliseconds([&] { lz::synchronize(spectrum(x)); }, nothing, 1);
  lz::set_options(usual);

  const sample::CudaMemory host = sample::pinned_memory(block_bytes),
                           device = sample::device_memory(block_bytes);
  const auto copy = [&] {
    for (std::int64_t i = 0; i < blocks; ++i)
      sample::check_cuda(cudaMemcpy(device.get(), host.get(), block_bytes, cudaMemcpyHostToDevice));
  };
  return {.ms = ours,
          .reference_ms = std::max(milliseconds([&] { read_all(recording.path); }, nothing, 1),
                                   milliseconds(copy, nothing, 1)),
          .bytes = static_cast<double>(blocks * block_bytes)};
}

}  // namespace

Rows file_rows() { return {{"welch", welch_of_file}}; }

}  // namespace bench
