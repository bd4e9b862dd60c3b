// The smallest and oddest inputs of the signal tools, against scipy.signal.
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

using graph::text;

TEST_CASE("signals of one or two samples") {
  ON_EACH_LIBRARY_BACKEND();
  const int n = GENERATE(1, 2);
  constexpr Match match{.ulps = 8, .floor = 1, .any_zero = true};
  Oracle scipy;
  const Array x = scipy.input("x", text("sample(", n, ", 'float64')"));
  const Array z = scipy.input("z", text("sample(", n, ", 'complex128')"));
  scipy.expect(dsp::resample(x, 3), "scipy.signal.resample(x, 3)", match);
  scipy.expect(dsp::resample(z, 3), "scipy.signal.resample(z, 3)", match);
  scipy.expect(dsp::hilbert(x), "scipy.signal.hilbert(x)", match);
  scipy.expect(dsp::welch(x, {.detrend = dsp::Detrend::none}).power,
               "scipy.signal.welch(x, detrend=False)[1]", match);
  scipy.expect(dsp::fftconvolve(x, z, dsp::Mode::same), "scipy.signal.fftconvolve(x, z, 'same')",
               match);
  scipy.expect(dsp::fftconvolve(x(0), z(0)), "scipy.signal.fftconvolve(x[0], z[0])", match);
  scipy.check();
}

TEST_CASE("a signal with no samples has an empty spectrum") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle scipy;
  const Array x = scipy.input("x", "np.zeros((2, 0))");
  const dsp::Spectrum spectrum = dsp::welch(x);
  scipy.expect(spectrum.power, "scipy.signal.welch(x)[1]");
  scipy.expect(spectrum.frequencies, "np.zeros(0)");
  scipy.expect(dsp::spectrogram(x).power, "np.zeros((2, 0, 0))");
  scipy.check();
}

TEST_CASE("windows stay between 0 and 1") {
  ON_EACH_LIBRARY_BACKEND();
  for (const auto kind : {dsp::Window::hann, dsp::Window::blackman}) {
    const Array window = dsp::window(kind, 9, {.periodic = false, .dtype = float64});
    CHECK(equal(sqrt(window)(Slice{0, 9, 4}), {0, 1, 0}));
  }
}

TEST_CASE("spectra keep their digits at any level whose density fits, and about a large mean") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [gain, offset, fs] =
      GENERATE(table<double, double, double>({{3e18, 0, 100}, {1e-24, 0, 1e-18}, {1, 2e6, 1}}));
  CAPTURE(gain, offset, fs);
  constexpr Match match{.ulps = 16, .of_largest = true};
  Oracle scipy;
  const Array x =
      scipy.input("x", text("np.float32(sample(4096, float) * ", gain, " + ", offset, ")"));
  scipy.expect(dsp::welch(x, {.fs = fs}).power,
               text("np.float32(scipy.signal.welch(np.float64(x), ", fs, ")[1])"), match);
  scipy.expect(
      dsp::spectrogram(x, {.fs = fs}).power,
      text("np.float32(scipy.signal.spectrogram(np.float64(x), ", fs, ", 'hann', 256, 128)[2])"),
      match);
  scipy.check();
}

TEST_CASE("an empty batch of signals, and segments with gaps between them") {
  ON_EACH_LIBRARY_BACKEND();
  CHECK(dsp::welch(zeros({0, 64}), {.nperseg = 16}).power.shape() == Shape{0, 9});
  CHECK(dsp::spectrogram(zeros({0, 64}), {.nperseg = 16}).power.shape() == Shape{0, 9, 7});
  CHECK(dsp::resample(zeros({0, 64}), 10).shape() == Shape{0, 10});
  CHECK(dsp::hilbert(zeros({0, 64})).shape() == Shape{0, 64});
  Oracle scipy;
  const Array x = scipy.input("x", "sample(100, 'float64')");
  scipy.expect(dsp::welch(x, {.nperseg = 16, .noverlap = -5}).power,
               "scipy.signal.welch(x, nperseg=16, noverlap=-5)[1]",
               {.ulps = 16, .of_largest = true});
  scipy.check();
}

}  // namespace lazuli::test
