// The elementwise functions that are more than one op, and the cases where NumPy is no guide.
#include "tests/numpy/elementwise.hpp"

namespace lazuli::test {
namespace {

TEST_CASE("composite functions match NumPy") {
  ON_EACH_BACKEND();
  for (const DType dtype :
       cases<DType>({int16, float16, float32, float64, complex128}, {float32})) {
    CAPTURE(dtype);
    Oracle numpy;
    prepare_inputs(numpy, dtype);
    const Array x = numpy.input("x", "np.append(sample(99, T), T.type(0))");
    const Array y = numpy.input("y", "sample(100, T)");
    numpy.expect(sinc(x), "precisely(np.sinc, x)", cancelling);
    numpy.expect(sigmoid(x), "precisely(inexact(lambda v: 1 / (1 + np.exp(-v))), x)", cancelling);
    numpy.expect(clip(x, -1, 1), "np.clip(x, -1, 1)");
    numpy.expect(clip(x, y, 0.5), "np.clip(x, y, 0.5)");
    numpy.expect(isclose(x, y, {.rtol = 0.5, .atol = 0.25}), "np.isclose(x, y, 0.5, 0.25)");
    if (!is_complex(dtype)) {
      numpy.expect(polar(x, y),
                   "(x * np.exp(1j * y.astype(float))).astype(make_complex(x, y).dtype)",
                   composed_any_zero);
    }
    numpy.check();
  }
}

TEST_CASE("powers by a number match NumPy, whether or not they have a cheaper form") {
  ON_EACH_BACKEND();
  for (const DType dtype : cases<DType>({int32, float16, float32, complex128}, {float32})) {
    CAPTURE(dtype);
    Oracle numpy;
    prepare_inputs(numpy, dtype);
    const Array x = numpy.input("x", is_complex(dtype) ? "ordinary" : "x");
    // A complex power's angle is rounded before its sine is taken.
    const Match match = is_complex(dtype) ? Match{.ulps = 32} : library;
    for (const int n : {0, 1, 2, 3, 4, 7}) {
      numpy.expect(pow(x, n), text("precisely(lambda v: v ** ", n, ", x)"), match);
    }
    for (const double p : {0.5, -1.0, -2.0, 2.5}) {
      numpy.expect(pow(x, p), text("precisely(lambda v: v ** float(", p, "), x)"), match);
    }
    numpy.check();
  }
}

TEST_CASE("complex powers match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("a, b = pairs(np.array([0, 1, -1, 2, -3, 0.5, 1j, -0.5 + 2j, 1.5 - 1j], 'complex64'))");
  numpy.expect(pow(numpy.value("a"), numpy.value("b")), "precisely(np.power, a, b)",
               {.ulps = 16, .any_zero = true});
  numpy.check();
}

TEST_CASE("where NumPy raises or rounds poorly, the result is still right") {
  ON_EACH_BACKEND();
  CHECK(equal(pow(array({2, 1, -1, -1, 0}), array({-1, -5, -3, -4, -1})), {0, 1, -1, 1, 0}));
  const std::complex<float> small(1e-10F, 1e-10F);
  CHECK(close(log1p(array({small})), {std::complex<double>(small)}, {.rtol = 1e-6, .atol = 0}));
  const Array zeros = array({0.0F, -0.0F});
  CHECK(identical(maximum(zeros, flip(zeros)), array({0.0F, 0.0F})));
  CHECK(identical(minimum(zeros, flip(zeros)), array({-0.0F, -0.0F})));
}

TEST_CASE("closeness follows NumPy at infinities and NaN") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("a, b = pairs(np.array([0, 1e-9, 1, 1 + 1e-6, 1.1, np.inf, -np.inf, np.nan]))");
  const Array a = numpy.value("a");
  const Array b = numpy.value("b");
  numpy.expect(isclose(a, b), "np.isclose(a, b)");
  numpy.expect(isclose(a, b, {.equal_nan = true}), "np.isclose(a, b, equal_nan=True)");
  numpy.check();
  CHECK(allclose(a, a, {.equal_nan = true}));
  CHECK_FALSE(allclose(a, b, {.equal_nan = true}));
  CHECK(array_equal(array({1, 2}), array({1.0, 2.0})));
  CHECK_FALSE(array_equal(array({1, 2}), array({1.0, 3.0})));
  CHECK_FALSE(array_equal(array({1, 1}), array({1})));
}

}  // namespace
}  // namespace lazuli::test
