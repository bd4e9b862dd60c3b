// Pulse compression written by hand with cuFFTDx, as one kernel. cufftdx.py compiles it for each
// LENGTH, ELEMENTS a thread, BLOCKS a multiprocessor and ARCHITECTURE.
//
//   cufftdx_pulses ROWS ROUNDS    checks the result, and prints the milliseconds of each round
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cufftdx.hpp>
#include <vector>

namespace {

using namespace cufftdx;

using Base = decltype(Block() + Size<LENGTH>() + Type<fft_type::c2c>() + Precision<float>() +
                      ElementsPerThread<ELEMENTS>() + FFTsPerBlock<1>() + SM<ARCHITECTURE>());
using Forward = decltype(Base() + Direction<fft_direction::forward>());
using Inverse = decltype(Base() + Direction<fft_direction::inverse>());
using Point = Forward::value_type;

__global__ void __launch_bounds__(Forward::max_threads_per_block, BLOCKS)
    compress(const float2* __restrict__ pulses, const float* __restrict__ window,
             const float2* __restrict__ reply, float* __restrict__ power) {
  extern __shared__ __align__(16) Point shared[];
  const std::size_t row = std::size_t{blockIdx.x} * LENGTH;
  Point points[Forward::storage_size];
  for (unsigned i = 0; i < ELEMENTS; ++i) {
    const unsigned at = threadIdx.x + i * Forward::stride;
    const float2 value = pulses[row + at];
    points[i] = Point(value.x * window[at], value.y * window[at]);
  }
  Forward().execute(points, shared);
  for (unsigned i = 0; i < ELEMENTS; ++i) {
    const float2 gain = reply[threadIdx.x + i * Forward::stride];
    const Point bin = points[i];
    points[i] = Point(bin.x * gain.x - bin.y * gain.y, bin.x * gain.y + bin.y * gain.x);
  }
  Inverse().execute(points, shared);
  constexpr float scale = 1.0f / LENGTH / LENGTH;
  for (unsigned i = 0; i < ELEMENTS; ++i) {
    power[row + threadIdx.x + i * Forward::stride] =
        (points[i].x * points[i].x + points[i].y * points[i].y) * scale;
  }
}

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::exit(1);
}
void check(cudaError_t result) { require(result == cudaSuccess, cudaGetErrorString(result)); }

/// `values`, repeated on the device.
template <class T>
T* upload(const std::vector<T>& values, std::size_t copies = 1) {
  T* memory = nullptr;
  const std::size_t bytes = values.size() * sizeof(T);
  check(cudaMalloc(&memory, bytes * copies));
  for (std::size_t i = 0; i < copies; ++i)
    check(cudaMemcpyAsync(memory + i * values.size(), values.data(), bytes, cudaMemcpyDefault));
  return memory;
}

float uniform() { return static_cast<float>(drand48()); }

}  // namespace

int main(int argc, char** argv) {
  require(argc == 3, "give the rows and the rounds");
  const int rows = std::atoi(argv[1]), rounds = std::atoi(argv[2]);
  // This reply delays a pulse by one sample, so the result is known.
  std::vector<float2> pulse, reply;
  std::vector<float> window, result(LENGTH);
  for (int i = 0; i < LENGTH; ++i) {
    const double angle = -2 * M_PI * i / LENGTH;
    reply.push_back({static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
    pulse.push_back({uniform(), uniform()});
    window.push_back(uniform());
  }
  const float2 *const pulses = upload(pulse, rows), *const gains = upload(reply);
  float *const weights = upload(window), *const power = upload(result, rows);
  check(cudaFuncSetAttribute(compress, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             Forward::shared_memory_size));
  const auto milliseconds = [&] {
    constexpr int calls = 10;
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) {
      compress<<<rows, Forward::block_dim, Forward::shared_memory_size>>>(pulses, weights, gains,
                                                                          power);
    }
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    const auto taken = std::chrono::steady_clock::now() - start;
    return std::chrono::duration<double, std::milli>(taken).count() / calls;
  };

  milliseconds();
  check(cudaMemcpy(result.data(), power + std::size_t{LENGTH} * (rows - 1), LENGTH * sizeof(float),
                   cudaMemcpyDefault));
  for (int i = 0; i < LENGTH; ++i) {
    const float expected = std::pow(std::hypot(pulse[i].x, pulse[i].y) * window[i], 2.0f);
    require(std::abs(result[(i + 1) % LENGTH] - expected) < 1e-5f, "the result is wrong");
  }
  for (int round = 0; round < rounds; ++round) std::printf("%f\n", milliseconds());
}
