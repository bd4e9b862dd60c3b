// How often long, prime and overlapping transforms pass over their data, on an H100.
#include <algorithm>

#include "tests/plans/planning.hpp"

using namespace lazuli::test;
using lz::Array;

TEST_CASE("a filter is one pass where a row fits a block, padded or not, and otherwise three") {
  ON_PLANNED_H100();
  const auto [length, dtype, passes] =
      GENERATE(table<int, lz::DType, int>({{1009, lz::complex64, 1},
                                           {16384, lz::complex64, 1},
                                           {8192, lz::complex128, 1},
                                           {16384, lz::complex128, 3},
                                           {100003, lz::complex64, 3},
                                           {1 << 20, lz::complex64, 3}}));
  CAPTURE(length, dtype);
  const Array z = stored({256, length}, dtype), gain = stored({length}, dtype);
  CHECK(passes_over(z, lz::abs2(lz::ifft(lz::fft(z * gain) * gain))) == passes);
  // A long prime is padded and then cropped, and a reduction cannot see through the crop.
  CHECK(passes_over(z, lz::max(lz::abs(lz::ifft(lz::fft(z) * gain)), 1)) ==
        passes + (length == 100003 ? 1 : 0));
}

TEST_CASE("long real rows are filtered in three passes, and their mean power takes two") {
  ON_PLANNED_H100();
  const Array x = stored({256, 1 << 18});
  CHECK(passes_over(x, lz::irfft(lz::rfft(x) * stored({(1 << 17) + 1}))) == 3);
  CHECK(passes_over(x, lz::mean(lz::abs2(lz::rfft(x)), 0)) == 2);
  // A prime of this size is one of the passes, and the row is not padded as a whole.
  const Array rough = stored({1024, 127 * 512});
  CHECK(passes_over(rough, lz::mean(lz::abs2(lz::rfft(rough)), 0)) == 2);
}

TEST_CASE("the transforms of two inputs share the kernel in which they meet") {
  ON_PLANNED_H100();
  const Array a = stored({4096, 2048}), b = stored({4096, 2048});
  const Array cross = lz::rfft(a) * lz::conj(lz::rfft(b));
  CHECK(passes_over(a, lz::irfft(cross)) == 1);
  CHECK(passes_over(a, lz::mean(cross, 0)) == 1);
}

TEST_CASE("a convolution with a short kernel is one pass, with no scratch of the signal's size") {
  ON_PLANNED_H100();
  const auto [signal, taps] = GENERATE(table<lz::Shape, lz::Shape>(
      {{{50'000'000}, {300}}, {{16, 3'000'000}, {16, 4000}}, {{5000, 7000}, {15, 21}}}));
  const lz::dsp::Mode mode =
      GENERATE(lz::dsp::Mode::full, lz::dsp::Mode::same, lz::dsp::Mode::valid);
  const lz::Axes axes = signal[0] == taps[0] ? lz::Axes(1) : lz::Axes();
  const Array x = stored(signal);
  const Array y = lz::abs(lz::dsp::fftconvolve(x, stored(taps), mode, axes));
  CHECK(passes_over(x, y) == 1);
  CHECK(lz::explain({y}).peak_bytes < static_cast<std::size_t>(y.size()) * 4 + (4 << 20));
}

TEST_CASE("the rows of a half spectrum start on sectors while its columns are transformed") {
  ON_PLANNED_H100();
  const Array x = stored({4, 1024, 1024});
  const Array y = lz::irfft2(lz::rfft2(x) * stored({1024, 513}));
  CHECK(passes_over(x, y) == 3);
  CHECK(lz::explain({y}).peak_bytes == 4 * 1024 * (1024 * 4 + 520 * 8));
}
