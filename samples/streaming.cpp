// Lazuli inside a CUDA pipeline of your own: frames come from pinned memory on your streams, one
// block's copy overlaps the other's work, and the result goes straight to your kernel.
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <numbers>
#include <span>
#include <vector>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/cuda.hpp"

namespace lz = lazuli;
using sample::check_cuda;

namespace {

constexpr int frame_size = 1024, bins = frame_size / 2 + 1, frames_a_block = 1024;
constexpr std::size_t block_samples = std::size_t{frames_a_block} * frame_size;

constexpr const char* peak_source = R"(
extern "C" __global__ void find_peaks(const float* power, int bins, int* peaks) {
  const int frame = blockIdx.x * blockDim.x + threadIdx.x;
  const float* row = power + frame * bins;
  int best = 0;
  for (int bin = 1; bin < bins; ++bin) best = row[bin] > row[best] ? bin : best;
  peaks[frame] = best;
})";

/// The bin of each frame's tone.
int tone_of(std::size_t frame) { return static_cast<int>(5 + frame * 37 % 500); }

void record(std::span<std::int16_t> samples) {
  std::array<std::int16_t, frame_size> wave{};
  for (int i = 0; i < frame_size; ++i) {
    wave[i] = static_cast<std::int16_t>(8000 * std::sin(2 * std::numbers::pi * i / frame_size));
  }
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i] = wave[i * tone_of(i / frame_size) % frame_size];
}

/// A stream and its buffers. The stream's own order keeps one block from overwriting the last.
struct Lane {
  sample::CudaStream stream = sample::make_stream();
  sample::CudaMemory samples = sample::device_memory(block_samples * sizeof(std::int16_t));
  sample::CudaMemory power = sample::device_memory(sizeof(float) * frames_a_block * bins);
  sample::CudaMemory peaks = sample::device_memory(sizeof(int) * frames_a_block);
};

/// The first frames of a lane's samples.
lz::Array frames_of(const Lane& lane, int count) {
  return lz::wrap(lane.samples.get(), {count, frame_size}, lz::int16, lz::default_device());
}

/// Queues one block from end to end, and waits for nothing.
void enqueue(const Lane& lane, const std::int16_t* samples, const lz::Function& power,
             const sample::CudaKernel& find_peaks, int* peaks) {
  cudaStream_t stream = lane.stream.get();
  check_cuda(cudaMemcpyAsync(lane.samples.get(), samples, block_samples * sizeof *samples,
                             cudaMemcpyHostToDevice, stream));
  const lz::StreamScope on_lane(stream);
  power.into({{lane.power.get(), {frames_a_block, bins}, lz::float32}},
             {frames_of(lane, frames_a_block)});
  find_peaks.launch(frames_a_block / 32, 32, stream, lane.power.get(), bins, lane.peaks.get());
  check_cuda(cudaMemcpyAsync(peaks, lane.peaks.get(), frames_a_block * sizeof *peaks,
                             cudaMemcpyDeviceToHost, stream));
}

/// From one frame in pinned memory until its spectrum is ready, as in a loop that cannot batch.
void print_latency(const Lane& lane, std::span<const std::int16_t> samples,
                   const lz::Function& power) {
  cudaStream_t stream = lane.stream.get();
  const lz::StreamScope on_lane(stream);
  const lz::Arrays frame{frames_of(lane, 1)};
  const std::vector<lz::Destination> spectrum{{lane.power.get(), {1, bins}, lz::float32}};
  power.into(spectrum, frame);  // a new shape is traced again
  std::vector<double> microseconds;
  for (std::size_t i = 0; i < frames_a_block; ++i) {
    const sample::Stopwatch watch;
    check_cuda(cudaMemcpyAsync(lane.samples.get(), &samples[i * frame_size],
                               frame_size * sizeof samples[0], cudaMemcpyHostToDevice, stream));
    power.into(spectrum, frame);
    check_cuda(cudaStreamSynchronize(stream));
    microseconds.push_back(1000 * watch.milliseconds());
  }
  std::ranges::sort(microseconds);
  std::cout << "latency of a frame: median " << microseconds[frames_a_block / 2]
            << " us, 99th percentile " << microseconds[frames_a_block * 99 / 100] << " us\n";
}

void streaming(sample::CommandLine& options) {
  std::int64_t wanted = 64;
  options.add("--blocks", wanted, 1, 1024, "blocks of 1024 frames");
  options.parse();
  const auto blocks = static_cast<std::size_t>(wanted);

  const lz::Device device = lz::default_device();
  if (!device.is_cuda())
    throw sample::Skipped("this sample needs a GPU, and the device is the CPU");
  check_cuda(cudaSetDevice(device.index()));
  std::cout << "device: " << device << '\n';

  const sample::CudaMemory input =
      sample::pinned_memory(blocks * block_samples * sizeof(std::int16_t));
  const sample::CudaMemory output = sample::pinned_memory(blocks * frames_a_block * sizeof(int));
  const std::span samples(static_cast<std::int16_t*>(input.get()), blocks * block_samples);
  const std::span peaks(static_cast<int*>(output.get()), blocks * frames_a_block);
  record(samples);

  const sample::CudaKernel find_peaks(peak_source, "find_peaks");
  // The window is the same in every call, so it is computed once.
  const lz::Function power = lz::compile([](const lz::Arrays& in) -> lz::Arrays {
    return {lz::abs2(lz::rfft(in[0] * lz::dsp::window(lz::dsp::Window::hann, frame_size)))};
  });
  const std::array<Lane, 2> lanes{};
  power.explain({frames_of(lanes[0], frames_a_block)});  // compiles, so that no block is late

  for (const std::size_t used : {1, 2}) {
    std::ranges::fill(peaks, -1);
    const sample::Stopwatch watch;
    for (std::size_t block = 0; block < blocks; ++block) {
      enqueue(lanes[block % used], &samples[block * block_samples], power, find_peaks,
              &peaks[block * frames_a_block]);
    }
    for (const Lane& lane : lanes) check_cuda(cudaStreamSynchronize(lane.stream.get()));
    std::cout << (used == 1 ? "one stream: " : "two streams: ") << watch.milliseconds() << " ms\n";
    bool right = true;
    for (std::size_t frame = 0; frame < peaks.size(); ++frame)
      right = right && peaks[frame] == tone_of(frame);
    sample::check_that("every frame's tone was found", right);
  }
  print_latency(lanes[0], samples, power);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(
      argc, argv,
      "Feeds Lazuli from pinned memory on two CUDA streams, and passes its result to a kernel.",
      streaming);
}
