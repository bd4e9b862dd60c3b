// How often the signal tools pass over their data, on an H100.
#include "tests/plans/planning.hpp"

namespace lazuli::test {

TEST_CASE("a mask between stft and istft never stores the spectrogram") {
  ON_PLANNED_H100();
  const Array x = stored({1 << 26});
  const dsp::StftOptions options{.nperseg = 1024, .noverlap = GENERATE(512, 768)};
  const Array y = [&] {
    const Array s = dsp::stft(x, options);
    return dsp::istft(where(abs(s) > 0.1, s, 0), options);
  }();
  CHECK(passes_over(x, y) == 1);
}

TEST_CASE("short filters, changes of rate and small medians are one pass") {
  ON_PLANNED_H100();
  const Array x = stored({1 << 26}), image = stored({8192, 8192});
  CHECK(passes_over(x, dsp::convolve(x, stored({31}), dsp::Mode::same)) == 1);
  CHECK(passes_over(x, dsp::correlate(image, stored({5, 5}))) == 1);
  CHECK(passes_over(x, dsp::median_filter(image, 5)) == 1);
  for (const auto& [up, down] : {std::pair(1, 4), {3, 1}, {3, 2}})
    CHECK(passes_over(x, dsp::resample_poly(x, up, down)) == 1);
  // Outputs come 160 at a time, and a copy drops those past the end.
  CHECK(passes_over(x, dsp::resample_poly(x(Slice{0, 147 << 18}), 160, 147)) == 1);
  CHECK(passes_over(x, dsp::resample_poly(x, 160, 147)) == 2);
}

}  // namespace lazuli::test
