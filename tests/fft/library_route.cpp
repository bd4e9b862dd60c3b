// Transforms as library calls: sub-batches, memory, plans, and the edges where engines have failed.
#include <cmath>

#include "tests/support/library_routes.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using namespace std::complex_literals;

constexpr Tolerance to_rounding{.rtol = 1e-6, .atol = 1e-6};

Array impulse(const Shape& shape) {
  Array x = zeros(shape, complex64);
  x.at(std::vector<Index>(shape.size(), 0)) = 1;
  return x;
}

float largest_distance(const Array& x, const Operand& from) {
  return max(abs(x - from)).item<float>();
}

void check_second_use(int n) {
  const Array x = impulse({n, n});
  for (int use = 0; use < 2; ++use) CHECK(largest_distance(fft2(x), 1) < 1e-5);
}

void check_memory_over_lengths(int count) {
  clear_caches();
  const std::size_t before = stats().bytes_in_use;
  const std::size_t limit = before + (1 << 20);
  const ScopedOptions limited({.memory_limit = limit});
  for (int n = 1; n <= count; ++n) {
    const Array x = array(std::vector<std::complex<float>>(static_cast<std::size_t>(n), 1));
    REQUIRE(fft(x).to_vector<std::complex<float>>()[0].real() == Approx(n));
    REQUIRE(stats().bytes_in_use + stats().bytes_cached <= limit);
  }
  clear_caches();
  CHECK(stats().bytes_in_use == before);
  CHECK(stats().bytes_cached == 0);
}

}  // namespace

TEST_CASE("batch_size caps the transforms in a call, remainder included") {
  ON_EACH_BACKEND();
  const auto [batch_size, calls] = GENERATE(table<int, int>({{1, 300}, {128, 3}, {1000, 1}}));
  const Array x = noise({300, 64}, complex64);
  const Array whole = fft(x);
  eval(whole);
  const Array y = fft(x, {.batch_size = batch_size});
  CHECK(calls_of(StepKind::fft, {y}) == calls);
  reset_stats();
  eval(y);
  CHECK(stats().fft_calls == calls);
  CHECK(relative_error(y, whole) < 3e-7);
}

TEST_CASE("the options give a batch size to transforms that name none") {
  ON_EACH_BACKEND();
  const Array x = noise({300, 64}, complex64);
  SECTION("by count") {
    const ScopedOptions capped({.fft_batch_size = 128});
    CHECK(calls_of(StepKind::fft, {fft(x)}) == 3);
    CHECK(calls_of(StepKind::fft, {fft(x, {.batch_size = 150})}) == 2);
  }
  SECTION("by scratch memory") {
    constexpr std::size_t scratch = 32 << 10;
    const ScopedOptions small({.fuse_fft = false, .fft_scratch_bytes = scratch});
    const Array peaks = max(abs2(fft(x * 2)), 1);
    CHECK(calls_of(StepKind::fft, {peaks}) >= 5);
    CHECK(explain({peaks}).peak_bytes < 2 * scratch);
  }
}

TEST_CASE("the work around a transform runs by sub-batch too") {
  ON_EACH_LIBRARY_BACKEND();
  const Array x = noise({4096, 4096}, float32);
  const Array w = noise({4096}, float32, 2);
  const Array peaks = max(abs2(fft(x * w, {.batch_size = 32})), 1);
  reset_stats();
  const std::size_t before = stats().bytes_in_use;
  synchronize(peaks);
  CHECK(stats().fft_calls == 128);
  CHECK(stats().peak_bytes_in_use - before < 16 << 20);
  const Slice some{{}, {}, 585};
  CHECK(close(peaks(some), max(abs2(fft((x(some) * w).astype(float64))), 1), {.rtol = 1e-5}));
}

TEST_CASE("real transforms of odd rows and offsets, which break a library's alignment") {
  ON_EACH_LIBRARY_BACKEND();
  const int n = GENERATE(5, 9, 64);
  const int batch_size = GENERATE(1, 3, 100);
  CAPTURE(n, batch_size);
  const Array x = noise({7 * n + 1}, float32)(Slice{1, {}}).reshape({7, n});
  const Array spectrum = rfft(x, {.batch_size = batch_size});
  CHECK(relative_error(spectrum, rfft(x.astype(float64))) < 3e-7);
  CHECK(relative_error(irfft(spectrum, {.n = n, .batch_size = batch_size}), x) < 5e-7);
  const Array unscaled = irfft(spectrum, {.n = n, .norm = Norm::forward, .batch_size = batch_size});
  CHECK(relative_error(unscaled, x * n) < 5e-7);
}

TEST_CASE("a middle or leading axis takes a handful of launches") {
  ON_EACH_LIBRARY_BACKEND();
  const int axis = GENERATE(0, 1);
  const ScopedOptions route({.fuse_fft = GENERATE(false, true)});
  const Array x = noise({60, 50, 70}, complex64);
  const Array y = fft(x, {.axis = axis});
  reset_stats();
  eval(y);
  CHECK(stats().fft_calls + stats().kernel_launches <= 3);
  const Array rows = copy(swapaxes(x, axis, 2));
  CHECK(relative_error(y, swapaxes(fft(rows), axis, 2)) < 5e-7);
}

TEST_CASE("x = fft(x) reuses x's memory unless something else holds it") {
  ON_EACH_BACKEND();
  Array x = noise({16, 4096}, complex64);
  const Array expected = fft(noise({16, 4096}, complex64));
  eval(expected);
  const void* const memory = x.data();
  SECTION("alone") {
    x = fft(x);
    CHECK(x.data() == memory);
  }
  SECTION("held") {
    const Array holder = x;
    x = fft(x);
    CHECK(x.data() != memory);
    CHECK(equal(holder, noise({16, 4096}, complex64)));
  }
  CHECK(relative_error(x, expected) < 3e-7);
}

TEST_CASE("an inverse real transform leaves its input alone") {
  ON_EACH_BACKEND();
  const Array spectrum = array<std::complex<float>>({{8, 4}, {2, 2}});
  CHECK(equal(irfft2(spectrum), {4, 1, 2, 1}));
  CHECK(equal(irfft2(spectrum), {4, 1, 2, 1}));
  CHECK(equal(irfft2(spectrum, {.norm = Norm::forward}), {16, 4, 8, 4}));
  CHECK(equal(spectrum, {8, 4, 2, 2}));
}

TEST_CASE("small transforms with known answers") {
  ON_EACH_BACKEND();
  CHECK(equal(irfft(array({0.0i, 0.0i, 4.0 + 9.0i}), {.n = 4}), {1, -1, 1, -1}));
  const Array spectrum = rfft(array({1.0, 2.0, 6.0}));
  CHECK(close(spectrum, {9, -3.0 + 2.0i * std::sqrt(3.0)}, to_rounding));
  CHECK(close(irfft(spectrum, {.n = 3}), {1, 2, 6}, to_rounding));
  CHECK(close(irfft(spectrum), {3, 6}, to_rounding));
  CHECK(equal(fft(array({3.0}), {.n = 2}), {3, 3}));
}

TEST_CASE("an empty batch gives an empty result, and an empty axis can be padded") {
  ON_EACH_LIBRARY_BACKEND();
  CHECK(equal(fft(zeros({0, 4})), zeros({0, 4}, complex64)));
  CHECK(equal(rfft(zeros({0, 4}), {.batch_size = 2}), zeros({0, 3}, complex64)));
  CHECK(equal(irfft2(zeros({0, 2, 3}, complex128)), zeros({0, 2, 4}, float64)));
  CHECK(equal(fft(zeros({0}), {.n = 3}), {0, 0, 0}));
}

TEST_CASE("plans for looped and batched transforms do not collide") {
  ON_EACH_LIBRARY_BACKEND();
  const auto check_rows = [](const Array& y) {
    CHECK(close(y, broadcast_to(array({4, 0, 0, 0}), y.shape()), to_rounding));
  };
  check_rows(fft(ones({6, 4})));
  check_rows(fft(ones({2, 3, 4})));
  check_rows(fft(ones({7, 4}), {.batch_size = 3}));
}

TEST_CASE("a plan with a large prime factor is good on its second use") {
  ON_EACH_LIBRARY_BACKEND();
  check_second_use(857);
}

TEST_CASE("a large cuFFT plan with a large prime factor is good on its second use", "[gpu]") {
  ON_GPU();
  check_second_use(5999);
}

TEST_CASE("transforms of many lengths stay within the memory limit, and free it all") {
  ON_EACH_LIBRARY_BACKEND();
  // cuFFT is slow to plan a new length.
  check_memory_over_lengths(default_device().is_cuda() ? 20 : 500);
}

TEST_CASE("cuFFT plans of 500 lengths stay within the memory limit", "[gpu]") {
  ON_GPU();
  check_memory_over_lengths(500);
}

}  // namespace lazuli::test
