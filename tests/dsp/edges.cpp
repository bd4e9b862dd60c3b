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

TEST_CASE("no output of lfilter depends on a later sample") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle scipy;
  scipy.run("x = sample(400, float); x[200] = np.nan");
  const Array x = scipy.value("x");
  for (const char* design :
       {"scipy.signal.butter(4, 0.2)", "scipy.signal.firwin(99, 0.2), np.ones(1)"}) {
    scipy.run(text("b, a = ", design));
    scipy.expect(dsp::lfilter(scipy.value("b"), scipy.value("a"), x).output,
                 "scipy.signal.lfilter(b, a, x)", {.ulps = 256, .floor = 1});
  }
  scipy.check();
}

TEST_CASE("lfilter takes echoes and plucked strings of any delay") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [delay, length, dtype] =
      GENERATE(table<int, int, const char*>({{65, 700, "float64"},
                                             {441, 2000, "float64"},
                                             {441, 300, "float64"},
                                             {100, 600, "complex128"}}));
  CAPTURE(delay, length, dtype);
  constexpr Match match{.ulps = 64, .of_largest = true, .any_zero = true};
  Oracle scipy;
  const Array x = scipy.input("x", text("sample((", length, ", 2), '", dtype, "')"));
  const Array first = scipy.input("first", text("sample((", delay, ", 2), '", dtype, "')"));
  const Array b = scipy.input("b", "np.array([1, 0.5])");
  for (const char* taps :
       {"a[-1] = -1", "a[-2:] = -0.99", "a[1], a[-1] = -0.4, -1.3", "a[7:43:7] = 0.2", "pass"}) {
    scipy.run(text("a = np.zeros(", delay + 1, ", x.dtype); a[0] = 2; ", taps));
    scipy.run("y, last = scipy.signal.lfilter(b, a, x, 0, first)");
    const auto [y, last] = dsp::lfilter(b, scipy.value("a"), x, {.axis = 0, .state = first});
    scipy.expect(y, "y", match);
    scipy.expect(last, "last", match);
  }
  scipy.check();
  REFUSED(dsp::lfilter(b, array({0.0, 1.0, 0.1, 0.1}), x), "a[0] must not be 0");
}

TEST_CASE("segments of 256 are not taken for granted") {
  ON_EACH_LIBRARY_BACKEND();
  const Array brief = noise({100}, float64), x = noise({2048}, float64);
  CHECK(relative_error(dsp::istft(dsp::stft(brief)), brief) < 1e-14);
  const Array spectra = dsp::stft(x, {.nperseg = 512});
  REFUSED(dsp::istft(spectra), "257 bins need nperseg = 512, or nfft = 512");
  CHECK(relative_error(dsp::istft(spectra, {.nperseg = 512}), x) < 1e-14);
  REFUSED(dsp::periodogram(ones({256}), {.window = ones({100})}), "the window has 100 samples");
}

TEST_CASE("a spiral, an empty batch, signals of two ranks, and flat images") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle scipy;
  const Array x = scipy.input("x", "sample((3, 128), 'float32')");
  scipy.expect(dsp::czt(x, {.w = std::polar(0.998, -0.05)}),
               "np.complex64(scipy.signal.czt(x, w=0.998 * np.exp(-0.05j)))",
               {.ulps = 4, .of_largest = true});
  scipy.expect(dsp::csd(x, x(0), {.nperseg = 32}).power, "scipy.signal.csd(x, x[0], nperseg=32)[1]",
               {.ulps = 16, .of_largest = true, .any_zero = true});
  scipy.check();
  CHECK(dsp::czt(zeros({0, 40}), {.m = 7}).shape() == Shape{0, 7});
  const Array levels = broadcast_to(arange(256, uint8), {8, 256});
  for (const double sigma : {0.7, 1.0, 3.0})
    CHECK(equal(dsp::gaussian_filter(levels, sigma, 0), levels));
  CHECK(equal(dsp::uniform_filter(array({true, true, true, false}), 3), {1, 1, 0, 0}));
}

}  // namespace lazuli::test
