// Peaks and prominences, against SciPy.
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

TEST_CASE("find_peaks applies each condition as SciPy does") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(
      "from scipy.signal import *\nwalk = np.random.default_rng(1).normal(size=301).cumsum()");
  const Array x = numpy.input("x", "(walk - walk.mean()).astype('float32')");
  const Array all = dsp::find_peaks(x);
  numpy.expect(all, "find_peaks(x)[0]");
  numpy.expect(dsp::peak_prominences(x, all), "peak_prominences(x, find_peaks(x)[0])[0]");
  numpy.expect(dsp::find_peaks(x, {.distance = 9}), "find_peaks(x, distance=9)[0]");
  numpy.expect(dsp::find_peaks(x, {.height = -1, .distance = 4, .prominence = 1.5}),
               "find_peaks(x, -1, distance=4, prominence=1.5)[0]");
  numpy.expect(dsp::find_peaks(x, {.height = 1e9, .distance = 4, .prominence = 1}), "np.arange(0)");
  numpy.check();
}

TEST_CASE("flat tops, equal peaks, NaN and short signals") {
  ON_EACH_BACKEND();
  const std::string signal = GENERATE("np.uint8([5, 5, 1, 3, 3, 3, 0, 3, 3, 2, 4, 4, 9, 0, 7, 7])",
                                      "np.array([0, 2, 1, np.nan, 1, 3, 2, np.inf, 0, 1, np.nan])",
                                      "np.array([0.0, 1])", "np.zeros(0)");
  Oracle numpy;
  numpy.run("from scipy.signal import *");
  const Array x = numpy.input("x", signal), peaks = dsp::find_peaks(x);
  numpy.expect(peaks, "find_peaks(x)[0]");
  numpy.expect(dsp::peak_prominences(x, peaks), "peak_prominences(x, find_peaks(x)[0])[0]");
  numpy.check();
}

TEST_CASE("impossible searches for peaks are refused") {
  const Array x = array({0.0F, 1.0F, 0.0F});
  CHECK_THROWS_SAYING(dsp::find_peaks(x, {.distance = 0}), ArgumentError, "but is 0");
  CHECK_THROWS_SAYING(dsp::find_peaks(x.reshape({1, 3})), ArgumentError, "(1, 3)");
  CHECK_THROWS_SAYING(dsp::find_peaks(x.astype(complex64)), ArgumentError, "complex64");
  CHECK_THROWS_SAYING(dsp::peak_prominences(x, x), ArgumentError, "must be integers");
  CHECK_THROWS_SAYING(dsp::peak_prominences(x, array({1, 3})), ArgumentError,
                      "peak 3 is outside 3 samples");
}

}  // namespace lazuli::test
