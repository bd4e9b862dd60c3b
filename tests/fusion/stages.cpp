// Work that runs by sub-batch, or that is summed across the rows of a phase, against the CPU with
// fusion off and one library call for each transform.
#include <functional>

#include "tests/fusion/reference.hpp"

using namespace lazuli::test;
using lz::Array;

namespace {

using BatchSize = std::optional<std::int64_t>;

void check_against_plain(const lz::Shape& shape, BatchSize size,
                         const std::function<Array(const Array&, BatchSize)>& write) {
  CAPTURE(shape);
  const Array actual = write(sample(shape), size);
  INFO(lz::explain({actual}));
  lz::eval(actual);
  const lz::DeviceScope cpu(lz::Device::cpu());
  const ScopedOptions unfused({.fuse = false});
  CHECK(relative_error(actual, write(sample(shape), {})) < 2e-6);
}

Array power_of(const Array& x, BatchSize size, int axis = -1) {
  return lz::abs2(lz::rfft(x + 1, {.axis = axis, .batch_size = size}));
}

}  // namespace

TEST_CASE("a reduction across the batch takes its sub-batches in turn") {
  ON_EACH_BACKEND();
  check_against_plain({23, 50}, 4,
                      [](const Array& x, BatchSize n) { return lz::mean(power_of(x, n), 0); });
  check_against_plain({3, 7, 45}, 5,
                      [](const Array& x, BatchSize n) { return lz::sum(power_of(x, n)); });
  check_against_plain({9, 20000}, 4,
                      [](const Array& x, BatchSize n) { return lz::argmax(power_of(x, n)); });
}

TEST_CASE("long, strided and odd rows run by sub-batch") {
  ON_EACH_BACKEND();
  check_against_plain({5, 80000}, 2,
                      [](const Array& x, BatchSize n) { return lz::cumsum(power_of(x, n), 1); });
  check_against_plain({6, 40, 36}, 32,
                      [](const Array& x, BatchSize n) { return power_of(x, n, 1); });
  check_against_plain({7, 33}, 3, [](const Array& x, BatchSize n) {
    return lz::irfft(lz::rfft(x, {.batch_size = n}),
                     {.n = 33, .norm = lz::Norm::forward, .batch_size = n});
  });
}

TEST_CASE("a value that needs the whole batch waits for it") {
  ON_EACH_BACKEND();
  check_against_plain({10, 24}, 3, [](const Array& x, BatchSize n) {
    const Array power = power_of(x, n);
    return power / lz::max(power) + lz::roll(power, 1, 0) / 1000;
  });
  check_against_plain({10, 24}, 3, [](const Array& x, BatchSize n) {
    const Array spectrum = lz::fft(x * 2, {.batch_size = n});
    return lz::ifft(spectrum * lz::mean(x), {.batch_size = n ? BatchSize(4) : n}) + spectrum;
  });
}

TEST_CASE("rows are summed while they are on chip") {
  ON_EACH_BACKEND();
  check_against_plain({3, 131, 60}, {},
                      [](const Array& x, BatchSize n) { return lz::sum(power_of(x, n), 1); });
  check_against_plain({17, 2, 9, 16}, {}, [](const Array& x, BatchSize n) {
    return lz::sum(power_of(x, n), {0, 2});
  });
  check_against_plain({77, 37}, {}, [](const Array& x, BatchSize) {
    return lz::mean(lz::abs(lz::cumsum(x, 1)), 0);
  });
  check_against_plain({40, 64}, {}, [](const Array& x, BatchSize n) {
    const Array level = lz::mean(x, 1, {.keepdims = true});
    const Array spectrum = lz::mean(power_of(x - level, n), 0);
    lz::eval(spectrum);
    return lz::concatenate({spectrum / 1e4, lz::flatten(level)});
  });
}
