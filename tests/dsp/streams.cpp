// Direct and recursive filters, changes of rate, short-time transforms and images, against SciPy.
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

using graph::text;

constexpr Match like_a_sum{.ulps = 32, .of_largest = true};
constexpr Match like_a_recursion{.ulps = 2000, .of_largest = true};

TEST_CASE("convolve and correlate, whichever way they run") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [mode, word] = GENERATE(table<dsp::Mode, std::string>(
      {{dsp::Mode::full, "full"}, {dsp::Mode::same, "same"}, {dsp::Mode::valid, "valid"}}));
  Oracle numpy;
  for (const auto& [first, second] : {std::pair("5, 'complex64'", "12, 'complex64'"),
                                      {"(9, 12), 'int16'", "(2, 5), 'int16'"},
                                      {"300, 'float32'", "100, 'float32'"}}) {
    const Array a = numpy.input("a", text("sample(", first, ")")),
                b = numpy.input("b", text("sample(", second, ")"));
    const Match match = a.dtype() == int16 ? Match{} : like_a_sum;
    numpy.expect(dsp::convolve(a, b, mode),
                 text("scipy.signal.convolve(a, b, '", word, "', 'direct')"), match);
    numpy.expect(dsp::correlate(a, b, mode),
                 text("scipy.signal.correlate(a, b, '", word, "', 'direct')"), match);
    numpy.check();
  }
}

TEST_CASE("sosfilt carries a stream from block to block") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array sections = numpy.input("s", "scipy.signal.butter(3, 0.2, output='sos')");
  const Array x = numpy.input("x", "sample((60, 3), 'complex128')");
  numpy.run("y, z = scipy.signal.sosfilt(s, x, 0, np.zeros((2, 2, 3)))");
  dsp::FilterOptions options{.axis = 0};
  for (const auto& [from, to] : {std::pair(0, 1), {1, 30}, {30, 30}, {30, 31}, {31, 60}}) {
    const auto [y, state] = dsp::sosfilt(sections, x(Slice{from, to}), options);
    numpy.expect(y, text("y[", from, ":", to, "]"), like_a_recursion);
    options.state = state;
    eval(y, state);
  }
  numpy.expect(*options.state, "z", like_a_recursion);
  numpy.check();
  CHECK_THROWS_WITH(dsp::sosfilt(sections, x, options = {.state = options.state}),
                    ContainsSubstring("must have shape (2, 60, 2), but has (2, 2, 3)"));
}

TEST_CASE("a signal of many blocks goes through many sections, from a state") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [order, signal, axis] = GENERATE(table<int, std::string, int>(
      {{14, "(2, 1003), 'float32'", 1}, {3, "(2, 290, 33), 'complex128'", 1}}));
  Oracle numpy;
  const Array sections =
      numpy.input("s", text("scipy.signal.butter(", order, ", 0.2, output='sos')"));
  const Array x = numpy.input("x", text("sample(", signal, ")"));
  const Array start = numpy.input("start", "np.stack([x[:, i:i + 2] for i in range(len(s))])");
  numpy.run("y, z = scipy.signal.sosfilt(s, x, 1, start)");
  const auto [y, state] = dsp::sosfilt(sections, x, {.axis = axis, .state = start});
  const Match match =
      x.dtype() == float32 ? Match{.ulps = 1, .of_largest = true} : like_a_recursion;
  numpy.expect(y, "y.astype(x.dtype)", match);
  numpy.expect(state, "z.astype(x.dtype)", match);
  numpy.check();
}

TEST_CASE("a NaN reaches only the later outputs of a recursive filter") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.where(np.arange(500) == 301, np.nan, 1)");
  numpy.expect(dsp::sosfilt(dsp::butter(2, {0.3}), x).output,
               "scipy.signal.sosfilt(scipy.signal.butter(2, 0.3, output='sos'), x)",
               like_a_recursion);
  numpy.check();
}

TEST_CASE("lfilter of any order carries a stream, and filtfilt goes both ways") {
  ON_EACH_LIBRARY_BACKEND();
  const std::string design =
      GENERATE("sample(9, 'float64'), np.array([2.0])", "np.array([1.0]), np.array([2, -1.5])",
               "scipy.signal.butter(5, 0.3)", "np.array([1, 2.0]), np.poly([0.5] * 4 + [0])",
               "np.array([1, 2.0]), np.poly([0.5, -0.9, 0.2, 0.3 + 0.3j, 0.3 - 0.3j])");
  Oracle numpy;
  numpy.run("from scipy.signal import *\nb, a = " + design);
  const Array b = numpy.value("b"), a = numpy.value("a"),
              x = numpy.input("x", "sample((50, 2), 'float64')");
  dsp::FilterOptions options{
      .axis = 0, .state = numpy.input("start", "sample((max(len(a), len(b)) - 1, 2), 'float64')")};
  numpy.run("y, z = lfilter(b, a, x, 0, start)");
  for (const auto& [from, to] : {std::pair(0, 2), {2, 50}}) {
    const auto [y, state] = dsp::lfilter(b, a, x(Slice{from, to}), options);
    numpy.expect(y, text("y[", from, ":", to, "]"), like_a_recursion);
    options.state = state;
  }
  numpy.expect(*options.state, "z", like_a_recursion);
  numpy.expect(dsp::filtfilt(b, a, x, 0), "filtfilt(b, a, x, 0)", like_a_recursion);
  numpy.check();
}

TEST_CASE("smoothing, channels and interpolation") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((43, 5), 'float64')"),
              h = numpy.input("h", "sample(14, 'float64')");
  const Array places =
      numpy.input("p", "np.round(sample((2, 30), 'float64') * [[30], [4]] + [[20], [2]], 1)");
  numpy.expect(dsp::savgol_filter(x, 11, 3, {.axis = 0}),
               "scipy.signal.savgol_filter(x, 11, 3, axis=0)", like_a_recursion);
  numpy.expect(dsp::savgol_filter(x, 5, 4, {.derivative = 2, .spacing = 0.5}),
               "scipy.signal.savgol_filter(x, 5, 4, 2, 0.5)", like_a_recursion);
  numpy.expect(dsp::channelize(h, x.T()(0), 4),
               "np.array([np.convolve(x[:, 0] * (-1j) ** (k * np.arange(43) % 4), h)[:43:4] for k "
               "in range(4)])",
               like_a_sum);
  numpy.expect(dsp::map_coordinates(x, places), "scipy.ndimage.map_coordinates(x, p, order=1)",
               like_a_sum);
  numpy.check();
}

TEST_CASE("cross spectra, other estimates and chirps") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  numpy.run("from scipy.signal import *");
  const Array x = numpy.input("x", "sample((2, 200), 'float64') + np.arange(200) / 50"),
              y = numpy.input("y", "sample((1, 200), 'float64')");
  const auto expect = [&](const Array& actual, const char* expected) {
    numpy.expect(actual, expected, like_a_recursion);
  };
  using namespace dsp;
  expect(welch(x, {.nperseg = 32,
                   .detrend = Detrend::linear,
                   .scaling = Scaling::spectrum,
                   .one_sided = false,
                   .average = Average::median})
             .power,
         "welch(x, nperseg=32, detrend='linear', scaling='spectrum', return_onesided=False, "
         "average='median')[1]");
  expect(csd(x, y(Slice{}, Slice{0, 150}), {.fs = 3, .nperseg = 32}).power,
         "csd(x, y[[0, 0], :150], 3, nperseg=32)[1]");
  expect(coherence(x, y, {.nperseg = 32}).power, "coherence(x, y, nperseg=32)[1]");
  expect(periodogram(x.T(), {.nfft = 101, .axis = 0}).power,
         "periodogram(x.T, nfft=101, axis=0)[1]");
  expect(detrend(x), "detrend(x)");
  expect(czt(x), "czt(x)");
  expect(czt(x.T(), {.m = 30, .w = std::polar(1.0, -0.01), .a = std::polar(1.0, 0.4), .axis = 0}),
         "czt(x.T, 30, np.exp(-0.01j), np.exp(0.4j), axis=0)");
  expect(chirp(x, 1, 2, 5), "chirp(x, 1, 2, 5)");
  numpy.check();
}

TEST_CASE("a long float32 signal stays accurate through poles near the unit circle") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array sections = numpy.input("s", "scipy.signal.butter(2, 0.0005, output='sos')");
  const Array x = numpy.input("x", "sample(100003, 'float32') + 1");
  numpy.expect(dsp::sosfilt(sections, x).output, "scipy.signal.sosfilt(s, x).astype('float32')",
               {.ulps = 2, .of_largest = true});
  numpy.check();
}

TEST_CASE("sosfiltfilt and decimate") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array sections = numpy.input("s", "scipy.signal.butter(3, 0.2, output='sos')");
  const Array x = numpy.input("x", "sample((2, 101), 'float64')");
  numpy.expect(dsp::sosfiltfilt(sections, x.T(), 0), "scipy.signal.sosfiltfilt(s, x.T, 0)",
               like_a_recursion);
  numpy.expect(dsp::decimate(x, 4), "scipy.signal.decimate(x, 4)", like_a_recursion);
  numpy.check();
  CHECK_THROWS_WITH(dsp::sosfiltfilt(sections, x, 0), ContainsSubstring("needs over 12 samples"));
}

TEST_CASE("upfirdn and resample_poly") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [up, down] = GENERATE(table<int, int>({{1, 3}, {4, 1}, {6, 4}, {147, 160}, {2, 6}}));
  Oracle numpy;
  const Array h = numpy.input("h", "sample(14, 'float32')");
  const Array x =
      numpy.input("x", up == 6 ? "sample((5, 2), 'complex64')" : "sample((51, 2), 'float32')");
  numpy.expect(dsp::upfirdn(h, x, up, down, 0),
               text("scipy.signal.upfirdn(h, x, ", up, ", ", down, ", 0)"), like_a_sum);
  numpy.expect(dsp::resample_poly(x, up, down, 0),
               text("scipy.signal.resample_poly(x, ", up, ", ", down, ", 0)"), like_a_sum);
  numpy.check();
}

TEST_CASE("a resampler with many phases takes them in groups") {
  ON_EACH_BACKEND();
  const auto [up, down] = GENERATE(table<int, int>({{147, 320}, {160, 147}, {97, 5}, {13, 101}}));
  Oracle numpy;
  const Array x = numpy.input("x", "sample((2, 9001), 'float32')");
  numpy.expect(dsp::resample_poly(x, up, down, 1),
               text("scipy.signal.resample_poly(x, ", up, ", ", down, ", 1)"), like_a_sum);
  numpy.check();
}

TEST_CASE("stft, and istft at any hop") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [size, overlap, nfft, dtype] =
      GENERATE(table<int, int, int, DType>({{32, 16, 32, float32},
                                            {25, 18, 25, float64},
                                            {20, 18, 32, float32},
                                            {16, 12, 16, complex64}}));
  Oracle numpy;
  const Array x = numpy.input("x", text("sample((2, 203), '", dtype, "')"));
  numpy.run(text("options = dict(nperseg=", size, ", noverlap=", overlap, ", nfft=", nfft, ")\n",
                 "s = scipy.signal.stft(x, **options)[2]"));
  const dsp::StftOptions options{.nperseg = size, .noverlap = overlap, .nfft = nfft};
  const Array s = dsp::stft(x, options);
  numpy.expect(s, "s", like_a_sum);
  numpy.expect(dsp::istft(s * abs(s), options),
               "scipy.signal.istft(s * abs(s), input_onesided=np.isrealobj(x), "
               "**options)[1].astype(x.dtype)",
               {.ulps = 200, .of_largest = true});
  numpy.check();
}

TEST_CASE("the filters of images mirror their edges") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  numpy.run("from scipy.ndimage import *");
  const Array x = numpy.input("x", "sample((4, 23), 'float32')"),
              bytes = numpy.input("b", "sample((9, 7, 3), 'uint8')");
  numpy.expect(dsp::median_filter(x, 5), "median_filter(x, 5)");
  numpy.expect(dsp::median_filter(bytes, 2, {0, 1}), "median_filter(b, 2, axes=(0, 1))");
  numpy.expect(dsp::gaussian_filter(x, 1.7), "gaussian_filter(x, 1.7)", like_a_sum);
  numpy.expect(dsp::gaussian_filter(x, 0), "x");
  numpy.expect(dsp::uniform_filter(x, 4, 1), "uniform_filter(x, 4, axes=1)", like_a_sum);
  numpy.check();
}

}  // namespace lazuli::test
