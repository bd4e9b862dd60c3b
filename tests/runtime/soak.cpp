// Mixed work for LAZULI_SOAK_SECONDS, after which the driver must have as much memory free as
// before.
#include <chrono>
#include <random>

#include "tests/runtime/gpu.hpp"
#include "tests/runtime/helpers.hpp"

using namespace lz::test;

namespace {

/// Every kind of step, at sizes that change. True if each value is right.
bool mixed_round(std::mt19937& random) {
  const auto rows = std::uniform_int_distribution(1, 64)(random);
  const auto length = 64 << std::uniform_int_distribution(0, 3)(random);
  const auto odd_length = std::uniform_int_distribution(1100, 1400)(random) | 1;

  const lz::Array noise = lz::Generator(random()).normal({rows, length});
  const lz::Array round_trip = lz::irfft(lz::rfft(noise * 2));
  const lz::Array by_library = lz::fft(lz::ones({rows, odd_length}), {.batch_size = 16});
  const lz::Array ones = filled(rows * length, 1).reshape({rows, length});
  const lz::Array gram = lz::matmul(ones, ones.T());
  const lz::Array solved = lz::solve(lz::eye(rows) * 2, gram);
  lz::Array state = ones;
  for (int i = 0; i < 100; ++i) state = 0.5F * (lz::roll(state, i, 1) + state) + 1;

  return lz::max(lz::abs(round_trip - 2 * noise)).item<float>() < 1e-4F &&
         is_all(lz::round(lz::real(by_library(lz::Slice{}, 0))), odd_length) &&
         is_all(solved, length / 2) && is_all(state, 101);
}

}  // namespace

TEST_CASE("mixed work gives all its memory back") {
  ON_EACH_BACKEND();
  const std::size_t before = lz::stats().bytes_in_use;
  std::mt19937 random(1);
  for (int i = 0; i < 2; ++i) CHECK(mixed_round(random));
  CHECK(lz::stats().bytes_in_use == before);
}

#ifdef LAZULI_HAS_CUDA

TEST_CASE("mixed work holds a GPU's memory flat", "[gpu][soak]") {
  ON_GPU();
  const CallersGpu gpu;
  const std::chrono::seconds duration(
      lz::graph::environment_number("LAZULI_SOAK_SECONDS", 1, 1'000'000).value_or(10));
  start_afresh();
  const std::size_t in_use = lz::stats().bytes_in_use;
  std::mt19937 random(2);
  int rounds = 0;
  // The least that the driver had free after any round.
  const auto run_for = [&](std::chrono::milliseconds time) {
    std::size_t least = SIZE_MAX;
    const auto end = std::chrono::steady_clock::now() + time;
    do {
      const auto stream = gpu.make_stream();
      const lz::StreamScope scope(++rounds % 2 == 0 ? stream.get() : lz::cuda_stream());
      REQUIRE(mixed_round(random));
      least = std::min(least, gpu.free_bytes());
    } while (std::chrono::steady_clock::now() < end);
    return least;
  };
  const auto free_once_cleared = [&gpu] {
    start_afresh();
    return gpu.free_bytes();
  };

  // The first part loads the libraries' own kernels, which they keep.
  run_for(std::chrono::milliseconds(duration) / 2);
  const std::size_t baseline = free_once_cleared();
  const std::size_t least = run_for(std::chrono::milliseconds(duration) / 2);
  const std::size_t after = free_once_cleared();
  WARN(rounds << " rounds; MiB free: " << baseline / mebibyte << " before, " << least / mebibyte
              << " at the least, " << after / mebibyte << " after");
  CHECK(least + 512 * mebibyte >= baseline);
  CHECK(after + 64 * mebibyte >= baseline);
  CHECK(lz::stats().bytes_in_use == in_use);
}

#endif
