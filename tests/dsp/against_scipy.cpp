// The signal tools against scipy.signal, for real and complex input.
#include "graph/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using dsp::Mode;
using dsp::Window;
using graph::text;

constexpr Match like_a_filter{.ulps = 16, .of_largest = true};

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
  scipy.expect(spectrum.power, "p", like_a_filter);

  // SciPy's spectrogram has other defaults than its welch.
  scipy.run(text("size = ", std::min(estimate.options.nperseg, x.shape(estimate.options.axis))));
  scipy.run(
      "f, t, p = scipy.signal.spectrogram(x, **{'window': 'hann', 'noverlap': size // 2, "
      "**keywords})");
  const dsp::Spectrogram spectrogram = dsp::spectrogram(x, estimate.options);
  scipy.expect(spectrogram.times, "t", {.ulps = 2});
  scipy.expect(spectrogram.power, "p", like_a_filter);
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

TEST_CASE("fftconvolve in each mode") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [mode, mode_name] = GENERATE(table<Mode, std::string>(
      {{Mode::full, "full"}, {Mode::same, "same"}, {Mode::valid, "valid"}}));
  struct Operands {
    std::string a, b;
    Axes axes;
  };
  const std::vector<Operands> cases = {{"100, 'float64'", "14, 'float64'", {}},
                                       {"6, 'float64'", "31, 'float64'", {}},
                                       {"40, 'complex64'", "7, 'float32'", {}},
                                       {"(12, 17), 'float32'", "(4, 5), 'float32'", {}},
                                       {"(5, 30), 'float64'", "(1, 8), 'int16'", {}},
                                       {"(1, 30), 'float64'", "(5, 8), 'float64'", -1},
                                       {"(30, 5), 'complex128'", "(8, 5), 'complex128'", 0},
                                       {"9, 'float64'", "1, 'float64'", {}}};
  Oracle scipy;
  for (const Operands& operands : cases) {
    CAPTURE(operands.a, operands.b);
    const Array a = scipy.input("a", "sample(" + operands.a + ")");
    const Array b = scipy.input("b", "sample(" + operands.b + ")");
    scipy.expect(dsp::fftconvolve(a, b, mode, operands.axes),
                 text("scipy.signal.fftconvolve(a, b, '", mode_name, "', ",
                      operands.axes.is_default() ? "None" : text(operands.axes), ")"),
                 like_a_filter);
    scipy.check();
  }
  CHECK(dsp::fftconvolve(zeros({0}), ones({3}), mode).shape() == Shape{0});
}

TEST_CASE("resample up and down, between even and odd lengths") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float32, complex128);
  const int axis = GENERATE(0, -1);
  Oracle scipy;
  const Array x = scipy.input("x", text("sample((15, 16), '", dtype, "')"));
  for (const int num : {1, 2, 9, 10, 16, 33, 40}) {
    scipy.expect(dsp::resample(x, num, axis),
                 text("scipy.signal.resample(x, ", num, ", axis=", axis, ")"),
                 {.ulps = 16, .floor = 1, .of_largest = true});
    scipy.check();
  }
}

TEST_CASE("hilbert gives the analytic signal, in one kernel where transforms fuse") {
  ON_EACH_BACKEND();
  Oracle scipy;
  const Array x = scipy.input("x", "sample((15, 64), 'float32')");
  if (default_device() != Device::cpu()) CHECK(explain({dsp::hilbert(x)}).steps.size() == 1);
  scipy.expect(dsp::hilbert(x), "scipy.signal.hilbert(x)", like_a_filter);
  scipy.expect(dsp::hilbert(x, 0), "scipy.signal.hilbert(x, axis=0)", like_a_filter);
  scipy.check();
}

TEST_CASE("a bad signal or option is refused where it is written") {
  const Array x = zeros({100});
  CHECK_THROWS_SAYING(dsp::window(Window::hann, -1), ArgumentError, "window: shape (-1,)");
  CHECK_THROWS_SAYING(dsp::window(Window::hann, 4, {.dtype = int32}), ArgumentError, "int32");
  CHECK_THROWS_SAYING(dsp::welch(zeros({0})), ArgumentError, "has no samples");
  CHECK_THROWS_SAYING(dsp::welch(x, {.fs = 0}), ArgumentError, "fs must be positive");
  CHECK_THROWS_SAYING(dsp::welch(x, {.nperseg = 0}), ArgumentError, "nperseg must be at least 1");
  CHECK_THROWS_SAYING(dsp::welch(x, {.nperseg = 8, .noverlap = 8}), ArgumentError,
                      "welch: noverlap = 8 must be less than the 8 samples of a segment");
  CHECK_THROWS_SAYING(dsp::spectrogram(x, {.nperseg = 8, .nfft = 7}), ArgumentError,
                      "spectrogram: nfft = 7");
  CHECK_THROWS_SAYING(dsp::welch(x, {.window = ones({101})}), ArgumentError, "longer");
  CHECK_THROWS_SAYING(dsp::welch(x, {.window = ones({8}), .nperseg = 9}), ArgumentError, "differs");
  CHECK_THROWS_SAYING(dsp::welch(x, {.window = ones({2, 4})}), ArgumentError, "a real vector");
  CHECK_THROWS_SAYING(dsp::fftconvolve(x, ones({2, 2})), ArgumentError, "the same number of axes");
  CHECK_THROWS_SAYING(dsp::fftconvolve(ones({2, 5}), ones({3, 4}), Mode::valid), ArgumentError,
                      "at least as large");
  CHECK_THROWS_SAYING(dsp::fftconvolve(ones({2, 5}), ones({3, 4}), Mode::full, 1), ArgumentError,
                      "along axis 0, which is not convolved");
  CHECK_THROWS_SAYING(dsp::resample(x, 0), ArgumentError, "num must be at least 1, but is 0");
  CHECK_THROWS_SAYING(dsp::hilbert(zeros({4}, complex64)), ArgumentError, "needs real input");
}

}  // namespace lazuli::test
