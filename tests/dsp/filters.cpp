// Convolution, resampling and the analytic signal against scipy.signal.
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

using graph::text;

using dsp::Mode;

constexpr Match like_a_filter{.ulps = 16, .of_largest = true};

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

TEST_CASE("fftconvolve by blocks, over one to three axes") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [first, second, axes] = GENERATE(table<std::string, std::string, Axes>(
      {{"30001, 'float32'", "64, 'float32'", {}},
       {"33, 'complex128'", "9000, 'float64'", {}},
       {"(20000, 3), 'float32'", "(9, 3), 'float32'", 0},
       {"(2, 150, 333), 'float32'", "(1, 6, 5), 'float32'", {}},
       {"(100, 2, 90), 'complex64'", "(3, 2, 4), 'float32'", {0, 2}},
       {"(40, 41, 70), 'float32'", "(2, 3, 2), 'float32'", {}}}));
  CAPTURE(first, second);
  Oracle scipy;
  const Array a = scipy.input("a", "sample(" + first + ")");
  const Array b = scipy.input("b", "sample(" + second + ")");
  for (const auto& [mode, name] :
       {std::pair(Mode::full, "full"), {Mode::same, "same"}, {Mode::valid, "valid"}}) {
    scipy.expect(dsp::fftconvolve(a, b, mode, axes),
                 text("scipy.signal.fftconvolve(a, b, '", name, "', ",
                      axes.is_default() ? "None" : text(axes), ")"),
                 like_a_filter);
  }
  scipy.check();
}

TEST_CASE("the kernel that convolves an image by blocks stores nothing but its result") {
  ON_EACH_BACKEND();
  Oracle scipy;
  const Array image = scipy.input("image", "sample((70, 201), 'float32')");
  const Array taps = scipy.input("taps", "sample((4, 5), 'float32')");
  const Array result = dsp::fftconvolve(image, taps, Mode::same)(Slice{3, {}}) + image(0);
  if (default_device() != Device::cpu()) CHECK(explain({result}).steps.size() == 2);
  scipy.expect(result, "scipy.signal.fftconvolve(image, taps, 'same')[3:] + image[0]",
               like_a_filter);
  scipy.check();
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

TEST_CASE("a bad filter is refused where it is written") {
  const Array x = zeros({100});
  CHECK_THROWS_SAYING(dsp::fftconvolve(x, ones({2, 2})), ArgumentError, "the same number of axes");
  CHECK_THROWS_SAYING(dsp::fftconvolve(ones({2, 5}), ones({3, 4}), Mode::valid), ArgumentError,
                      "at least as large");
  CHECK_THROWS_SAYING(dsp::fftconvolve(ones({2, 5}), ones({3, 4}), Mode::full, 1), ArgumentError,
                      "along axis 0, which is not convolved");
  CHECK_THROWS_SAYING(dsp::resample(x, 0), ArgumentError, "num must be at least 1, but is 0");
  CHECK_THROWS_SAYING(dsp::hilbert(zeros({4}, complex64)), ArgumentError, "needs real input");
}

}  // namespace lazuli::test
