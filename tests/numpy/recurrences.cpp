// Linear recurrences, against a plain loop in double precision.
#include "graph/lazy/primitives.hpp"
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

constexpr const char* recurrence_helpers = R"(
def recur(a, b, axis):
    dtype = np.result_type(a, b)
    wide = {'f': 'float64', 'c': 'complex128'}.get(dtype.kind, dtype)
    a, y = (np.moveaxis(x, axis, 0).astype(wide) for x in np.broadcast_arrays(a, b))
    for i in range(1, len(y)):
        y[i] += a[i] * y[i - 1]
    return np.moveaxis(y, 0, axis).astype(dtype)
)";
constexpr Match recurred{.ulps = 16, .of_largest = true};

struct RecurrenceCase {
  const char* shape;
  DType dtype;
  int axis;
};

TEST_CASE("linear_recurrence along short rows, down columns, and across the parts of a long row") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(recurrence_helpers);
  for (const RecurrenceCase& c : std::vector<RecurrenceCase>{
           {"(7, 301)", complex64, 1}, {"(100003,)", float32, 0}, {"(70001, 3)", int32, 0}}) {
    INFO(c.shape << ' ' << c.dtype);
    const std::string sample = text("sample(", c.shape, ", '", c.dtype, "')");
    // Odd integers never multiply to 0, so each output depends on the whole row before it.
    const Array a = numpy.input("a", sample + (c.dtype == int32 ? " | 1" : " * 0.02 + 0.9"));
    numpy.expect(linear_recurrence(a, numpy.input("b", sample), c.axis),
                 text("recur(a, b, ", c.axis, ")"), c.dtype == int32 ? Match{} : recurred);
    numpy.check();
  }
}

TEST_CASE("a recurrence stays at zero under factors whose product overflows") {
  ON_EACH_BACKEND();
  const Array y = linear_recurrence(2, (arange(600) == 597).astype(float32));
  CHECK(equal(y(Slice{595, {}}), {0, 0, 1, 2, 4}));
}

TEST_CASE("a state of two elements runs a resonator") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample(70001, 'float64')");
  const auto all = [&](double value) { return full(x.shape(), value); };
  const std::vector<Array> state =
      graph::recurrence({all(1.2), all(-0.8), all(1), all(0), x, all(0)}, 0);
  numpy.run("y = [0, 0]\nfor v in x.tolist(): y.append(1.2 * y[-1] - 0.8 * y[-2] + v)");
  numpy.expect(state[0], "y[2:]", recurred);
  numpy.expect(state[1], "y[1:-1]", recurred);
  numpy.check();
}

TEST_CASE("linear_recurrence takes single elements and empty arrays, and refuses bad shapes") {
  ON_EACH_BACKEND();
  CHECK(equal(linear_recurrence(5, array({3})), {3}));
  CHECK(linear_recurrence(ones({2, 1}), zeros({0})).shape() == Shape{2, 0});
  REFUSED(linear_recurrence(ones({3}), ones({4})),
          "linear_recurrence: cannot broadcast (3,) with (4,)");
  REFUSED(linear_recurrence(1, ones({4}), 1), "linear_recurrence: axis 1 is out of range");
}

}  // namespace
}  // namespace lazuli::test
