// The copy rate: the limit that memory sets, measured without Lazuli.
#include <cstring>
#include <thread>

#include "bench/measure.hpp"

#ifdef LAZULI_HAS_CUDA
#include "samples/support/cuda.hpp"
#endif

namespace bench {
namespace {

double host_copy(std::size_t bytes) {
  const std::vector<char> from(bytes, 1);
  std::vector<char> to(bytes);
  const std::size_t parts = std::max(std::thread::hardware_concurrency(), 1U);
  const auto copy = [&] {
    std::vector<std::jthread> threads;
    for (std::size_t part = 0; part < parts; ++part) {
      const std::size_t begin = bytes * part / parts, end = bytes * (part + 1) / parts;
      threads.emplace_back([&, begin, end] { std::memcpy(&to[begin], &from[begin], end - begin); });
    }
  };
  return milliseconds(copy, [] {});
}

double device_copy([[maybe_unused]] std::size_t bytes) {
#ifdef LAZULI_HAS_CUDA
  const Array from = input({bytes / sizeof(float)});
  const void* source = from.data();
  const sample::CudaMemory to = sample::device_memory(bytes);
  return milliseconds(
      [&] {
        sample::check_cuda(
            cudaMemcpyAsync(to.get(), source, bytes, cudaMemcpyDeviceToDevice, nullptr));
      },
      [] { sample::check_cuda(cudaDeviceSynchronize()); });
#else
  throw std::runtime_error("the benchmark was built without the CUDA toolkit's libraries");
#endif
}

Measurement copy_rate() {
  const bool on_gpu = lz::default_device().is_cuda();
  const auto bytes = static_cast<std::size_t>(shrunk(1 << 30));
  return {.ms = on_gpu ? device_copy(bytes) : host_copy(bytes),
          .bytes = 2 * static_cast<double>(bytes)};
}

}  // namespace

Rows copy_rows() { return {{"copy", copy_rate}}; }

}  // namespace bench
