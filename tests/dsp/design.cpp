// Windows and filter designs against scipy.signal.
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

using dsp::Band;
using graph::text;

constexpr Match like_a_design{.ulps = 2000, .of_largest = true, .any_zero = true};

TEST_CASE("the windows with a parameter or many cosines") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  numpy.run("from scipy.signal import windows as w");
  for (const auto& [size, periodic] : {std::pair(1, true), {16, true}, {16, false}, {33, false}}) {
    const dsp::WindowOptions options{.periodic = periodic, .dtype = float64};
    const auto expect = [&, n = size](const Array& x, const char* name,
                                      const char* parameter = "") {
      numpy.expect(x,
                   text("w.", name, "(", n, parameter, ", sym=not ", options.periodic ? 1 : 0, ")"),
                   {.ulps = 16, .of_largest = true});
    };
    expect(dsp::window(dsp::Window::bartlett, size, options), "bartlett");
    expect(dsp::window(dsp::Window::flattop, size, options), "flattop");
    expect(dsp::window(dsp::Window::blackmanharris, size, options), "blackmanharris");
    expect(dsp::kaiser(size, 8.6, options), "kaiser", ", 8.6");
    expect(dsp::gaussian(size, 2.5, options), "gaussian", ", 2.5");
    for (const double alpha : {0.0, 0.3, 2.0})
      expect(dsp::tukey(size, alpha, options), "tukey", text(", ", alpha).c_str());
    numpy.check();
  }
}

TEST_CASE("designs have SciPy's coefficients, in its order") {
  const DeviceScope scope(Device::cpu());
  const auto [band, cutoff, words] = GENERATE(table<Band, std::vector<double>, std::string>(
      {{Band::lowpass, {0.2}, "0.2, 'lowpass'"},
       {Band::lowpass, {0.001}, "0.001, 'lowpass'"},
       {Band::highpass, {0.35}, "0.35, 'highpass'"},
       {Band::bandpass, {0.1, 0.3}, "[0.1, 0.3], 'bandpass'"},
       {Band::bandpass, {0.02, 0.9}, "[0.02, 0.9], 'bandpass'"},
       {Band::bandstop, {0.55, 0.7}, "[0.55, 0.7], 'bandstop'"}}));
  Oracle numpy;
  numpy.run(
      "from scipy.signal import *\nfir = lambda n, edges, band: firwin(n, edges, pass_zero=band)");
  for (const int order : {1, 2, 5, 8}) {
    numpy.expect(dsp::butter(order, cutoff, band),
                 text("butter(", order, ", ", words, ", output='sos')"), like_a_design);
    numpy.expect(dsp::cheby1(order, 0.5, cutoff, band),
                 text("cheby1(", order, ", 0.5, ", words, ", output='sos')"), like_a_design);
    numpy.expect(dsp::firwin(10 * order + 1, cutoff, band),
                 text("fir(", 10 * order + 1, ", ", words, ")"), like_a_design);
  }
  numpy.check();
}

TEST_CASE("a notch, a steady state and the responses of filters") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  numpy.run("from scipy.signal import *");
  const Array sections = numpy.input("s", "ellip(5, 1, 40, 0.3, output='sos')");
  const Array b = numpy.input("b", "sample(40, 'float64')"), a = numpy.input("a", "s[1, 3:]");
  numpy.expect(dsp::iirnotch(0.1, 30), "np.concatenate(iirnotch(0.1, 30))[None]", like_a_design);
  numpy.expect(dsp::firwin(20, {0.3}), "firwin(20, 0.3)", like_a_design);
  numpy.expect(dsp::sosfilt_zi(sections), "sosfilt_zi(s)", like_a_design);
  numpy.expect(dsp::freqz(b, a, 50).frequencies, "freqz(b, a, 50)[0]", like_a_design);
  numpy.expect(dsp::freqz(b, a, 50).response, "freqz(b, a, 50)[1]", like_a_design);
  numpy.expect(dsp::sosfreqz(sections).response, "sosfreqz(s)[1]", like_a_design);
  numpy.check();
}

TEST_CASE("an impossible design is refused with its values") {
  CHECK_THROWS_WITH(dsp::butter(4, {1000}), ContainsSubstring("between 0 and 1, but one is 1000"));
  CHECK_THROWS_WITH(dsp::butter(0, {0.1}), ContainsSubstring("from 1 to 64, but is 0"));
  CHECK_THROWS_WITH(dsp::butter(64, {1e-9}), ContainsSubstring("float64 cannot hold"));
  CHECK_THROWS_WITH(dsp::butter(4, {0.1}, Band::bandpass),
                    ContainsSubstring("two cutoffs, but got 1"));
  CHECK_THROWS_WITH(dsp::cheby1(4, 1, {0.5, 0.25}, Band::bandstop),
                    ContainsSubstring("0.5 and 0.25"));
  CHECK_THROWS_WITH(dsp::cheby1(4, 0, {0.5}), ContainsSubstring("ripple"));
  CHECK_THROWS_WITH(dsp::firwin(20, {0.5}, Band::highpass),
                    ContainsSubstring("even number of taps, 20"));
  CHECK_THROWS_WITH(dsp::iirnotch(0.5, 0), ContainsSubstring("quality of 0"));
}

}  // namespace lazuli::test
