// The running extremes, against NumPy's `accumulate`.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

TEST_CASE("cummax and cummin keep the type of their input") {
  ON_EACH_BACKEND();
  Oracle numpy;
  for (const DType dtype : {boolean, int8, uint64, float16}) {
    const Array x = numpy.input("x", text("sample((5, 19), '", dtype, "')"));
    numpy.expect(cummax(x, 1), "np.maximum.accumulate(x, 1)");
    numpy.expect(cummin(x, 1), "np.minimum.accumulate(x, 1)");
  }
  // Ordered by real part, then imaginary, even where the real part is the least there is.
  numpy.run("z = sample((5, 19), 'complex64'); z.real[0] = -np.inf; z.real[1] = 1; z[0, 0] -= 9j");
  numpy.expect(cummax(numpy.value("z"), 1), "np.maximum.accumulate(z, 1)");
  numpy.check();
}

TEST_CASE("cummax carries NaN along either axis") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(R"(
x = sample((6, 70), 'float32')
x[0, 0] = x[2, 33] = x[5, 69] = np.nan
x[1, :5] = -np.inf
x[2, 10] = np.inf
)");
  const Array x = numpy.value("x");
  for (const int axis : {0, 1, -1}) {
    numpy.expect(cummax(x, axis), text("np.maximum.accumulate(x, ", axis, ")"));
    numpy.check();
  }
}

TEST_CASE("cummax crosses the parts of a long row") {
  ON_EACH_BACKEND();
  Oracle numpy;
  // Negative and rising, so that the maximum keeps changing and is never 0.
  numpy.run("x = sample(300000, 'float32') + np.linspace(-100, -10, 300000, dtype='float32')");
  for (const char* change : {"pass", "x[70001] = -1; x[200003] = np.nan"}) {
    numpy.run(change);
    numpy.expect(cummax(numpy.value("x"), 0), "np.maximum.accumulate(x)");
    numpy.check();
  }
}

TEST_CASE("cummax takes empty arrays and single elements, and refuses a bad axis") {
  ON_EACH_BACKEND();
  Oracle numpy;
  for (const char* shape : {"(0, 3)", "(3, 0)", "(1, 1)"}) {
    const Array x = numpy.input("x", text("sample(", shape, ", 'int16')"));
    for (const int axis : {0, 1}) {
      numpy.expect(cummax(x, axis), text("np.maximum.accumulate(x, ", axis, ")"));
    }
    CHECK_THROWS_SAYING(cummax(x, 2), ArgumentError, "cummax: axis 2 is out of range");
  }
  numpy.check();
}

}  // namespace
}  // namespace lazuli::test
