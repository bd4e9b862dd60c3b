// Windows and spectral estimates against scipy.signal, for real and complex input.
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using dsp::Window;
using graph::text;

constexpr Match like_a_spectrum{.ulps = 16, .of_largest = true};

/// Options, and the same as SciPy's keywords.
struct Estimate {
  dsp::SpectrumOptions options;
  std::string keywords;
};

void expect_spectra(Oracle& scipy, const Array& x, const Estimate& estimate) {
  INFO(estimate.keywords);
  scipy.run("keywords = dict(" + estimate.keywords + ")");
  scipy.run("f, p = scipy.signal.welch(x, **keywords)");
  const dsp::Spectrum spectrum = dsp::welch(x, estimate.options);
  scipy.expect(spectrum.frequencies, "f", {.ulps = 2});
  scipy.expect(spectrum.power, "p", like_a_spectrum);

  // SciPy's spectrogram has other defaults than its welch.
  scipy.run(text("size = ", std::min(estimate.options.nperseg, x.shape(estimate.options.axis))));
  scipy.run(
      "f, t, p = scipy.signal.spectrogram(x, **{'window': 'hann', 'noverlap': size // 2, "
      "**keywords})");
  const dsp::Spectrogram spectrogram = dsp::spectrogram(x, estimate.options);
  scipy.expect(spectrogram.times, "t", {.ulps = 2});
  scipy.expect(spectrogram.power, "p", like_a_spectrum);
  scipy.check();
}

}  // namespace

TEST_CASE("windows, periodic and symmetric") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [kind, name] = GENERATE(table<Window, std::string>({{Window::boxcar, "boxcar"},
                                                                 {Window::hann, "hann"},
                                                                 {Window::hamming, "hamming"},
                                                                 {Window::blackman, "blackman"}}));
  Oracle scipy;
  for (const int size : {0, 1, 2, 9, 64}) {
    const std::string call = text("scipy.signal.windows.", name, "(", size);
    scipy.expect(dsp::window(kind, size), call + ", False).astype('float32')",
                 {.ulps = 1, .floor = 1e-6, .any_zero = true});
    scipy.expect(dsp::window(kind, size, {.periodic = false, .dtype = float64}), call + ")",
                 {.ulps = 4, .floor = 1, .any_zero = true});
    scipy.check();
  }
}

TEST_CASE("welch and spectrogram with their defaults") {
  ON_EACH_BACKEND();
  Oracle scipy;
  const Array x = scipy.input("x", "sample(3000, 'float32') + 2");
  expect_spectra(scipy, x, {{}, ""});
}

TEST_CASE("welch and spectrogram with each option") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float64, complex64, int16);
  Oracle scipy;
  const Array x = scipy.input("x", text("sample((90, 200), '", dtype, "')"));
  const Array w = scipy.input("w", "1 + rng.random(20)");
  expect_spectra(
      scipy, x,
      {{.fs = 48000, .window = Window::hamming, .nperseg = 33, .noverlap = 7, .nfft = 45},
       "fs=48000, window='hamming', nperseg=33, noverlap=7, nfft=45"});
  expect_spectra(scipy, x,
                 {{.window = w, .nperseg = 20, .detrend = dsp::Detrend::none, .axis = 0},
                  "window=w, nperseg=20, detrend=False, axis=0"});
  if (dtype == float64) expect_spectra(scipy, x, {{}, ""});  // shorter than a default segment
}

TEST_CASE("welch never stores its spectrogram where transforms fuse") {
  ON_EACH_BACKEND();
  if (default_device() == Device::cpu()) return;
  const Array power = dsp::welch(noise({1 << 24}, float32), {.nperseg = 1024}).power;
  CHECK(calls_of(StepKind::fft, {power}) == 0);
  CHECK(explain({power}).peak_bytes < 16 << 20);
}

TEST_CASE("a bad signal or option is refused where it is written") {
  const Array x = zeros({100});
  CHECK_THROWS_SAYING(dsp::window(Window::hann, -1), ArgumentError, "window: shape (-1,)");
  CHECK_THROWS_SAYING(dsp::window(Window::hann, 4, {.dtype = int32}), ArgumentError, "int32");
  CHECK_THROWS_SAYING(dsp::welch(x, {.fs = 0}), ArgumentError, "fs must be positive");
  CHECK_THROWS_SAYING(dsp::welch(x, {.nperseg = 0}), ArgumentError, "nperseg must be at least 1");
  CHECK_THROWS_SAYING(dsp::welch(x, {.nperseg = 8, .noverlap = 8}), ArgumentError,
                      "welch: noverlap = 8 must be less than the 8 samples of a segment");
  CHECK_THROWS_SAYING(dsp::spectrogram(x, {.nperseg = 8, .nfft = 7}), ArgumentError,
                      "spectrogram: nfft = 7");
  CHECK_THROWS_SAYING(dsp::welch(x, {.window = ones({101})}), ArgumentError, "longer");
  CHECK_THROWS_SAYING(dsp::welch(x, {.window = ones({8}), .nperseg = 9}), ArgumentError, "differs");
  CHECK_THROWS_SAYING(dsp::welch(x, {.window = ones({2, 4})}), ArgumentError, "a real vector");
}

}  // namespace lazuli::test
