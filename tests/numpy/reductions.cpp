// The options and edge cases of reductions and scans.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

TEST_CASE("norms of every order match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((4, 9), 'complex64') * sample((4, 9), 'bool')");
  numpy.run("inf = np.inf");
  for (const double ord : {0.0, 0.5, 1.0, 2.0, 3.0, 7.0, -1.0, inf, -inf}) {
    numpy.expect(vector_norm(x, -1, {.ord = ord}),
                 text("precisely(lambda v: np.linalg.vector_norm(v, axis=-1, ord=", ord, "), x)"),
                 {.ulps = 16});
  }
  numpy.check();
}

TEST_CASE("softmax and logsumexp match SciPy, where exp alone would overflow") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(R"(
x = sample((6, 33), 'float32') + np.float32([[0], [1000], [-1000], [0], [0], [0]])
x[3, 5], x[4, :], x[5, 2] = -np.inf, -np.inf, np.inf
)");
  const Array x = numpy.value("x");
  numpy.expect(softmax(x), "precisely(lambda v: scipy.special.softmax(v, -1), x)", {.ulps = 16});
  numpy.expect(logsumexp(x, 1), "precisely(lambda v: scipy.special.logsumexp(v, 1), x)", summed);
  numpy.expect(softmax(x(0).astype(float16)),
               "precisely(scipy.special.softmax, x[0].astype('float16'))", {.ulps = 1});
  numpy.expect(logsumexp(arange(5)), "scipy.special.logsumexp(np.arange(5))", summed);
  numpy.check();
}

TEST_CASE("reductions take keepdims, a dtype, and no axis at all") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((4, 30), 'int8')");
  numpy.expect(sum(x, {.keepdims = true}), "x.sum(keepdims=True)");
  numpy.expect(argmax(x, {.keepdims = true}), "x.argmax(keepdims=True)");
  numpy.expect(sum(x, {.dtype = int8}), "x.sum(dtype='int8')");
  numpy.expect(sum(x, {.dtype = boolean}), "x.sum(dtype='bool')");
  numpy.expect(mean(x, {.dtype = float32}), "x.mean(dtype='float32')");
  numpy.expect(mean(x, {.dtype = int32}), "x.mean(dtype='int32')");
  numpy.expect(var(x, {.dtype = float32}), "x.var().astype('float32')", summed);
  const Axes none = std::vector<int>{};
  numpy.expect(sum(x, none), "x.sum(())");
  numpy.expect(var(x, none), "x.var(())");
  numpy.expect(argmin(x, none), "np.zeros(x.shape, 'int64')");
  numpy.expect(max(x(1, 2)), "x[1, 2].max()");
  numpy.check();
}

TEST_CASE("reductions of nothing match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.zeros((3, 0), 'float32')");
  numpy.expect(sum(x, 1), "x.sum(1)");
  numpy.expect(prod(x, 1), "x.prod(1)");
  numpy.expect(mean(x, 1), "x.mean(1)");
  numpy.expect(var(x, 1), "x.var(1)");
  numpy.expect(any(x, 1), "x.any(1)");
  numpy.expect(all(x, 1), "x.all(1)");
  numpy.expect(count_nonzero(x, 1), "np.count_nonzero(x, 1)");
  numpy.expect(vector_norm(x, 1, {.ord = inf}), "np.zeros(3, 'float32')");
  numpy.expect(logsumexp(x, 1), "np.full(3, -np.inf, 'float32')");
  numpy.expect(vecdot(x, x), "np.vecdot(x, x)");
  numpy.expect(max(x, 0), "x.max(0)");
  numpy.expect(cumsum(x, 1), "x.cumsum(1)");
  numpy.expect(softmax(x), "x");
  numpy.expect(var(ones({3, 2}) * arange(2, float32), 1, {.ddof = 2}),
               "np.full(3, np.inf, 'float32')");
  numpy.check();
}

TEST_CASE("infinities and NaN pass through reductions and scans as in NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("x = np.stack(pairs(np.float32([1, -2, np.inf, -np.inf, np.nan])), 1).repeat(20, 1)");
  const Array x = numpy.value("x");
  numpy.expect(sum(x, 1), "x.sum(1)");
  numpy.expect(prod(x, 1), "x.prod(1)");
  numpy.expect(max(x, 1), "x.max(1)");
  numpy.expect(min(x, 1), "x.min(1)");
  numpy.expect(argmax(x, 1), "x.argmax(1)");
  numpy.expect(argmin(x, 1), "x.argmin(1)");
  numpy.expect(cumsum(x, 1), "x.cumsum(1)");
  numpy.check();
}

TEST_CASE("var does not cancel") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample(5000, 'float64') + 1e9");
  numpy.expect(var(x), "(x - 1e9).var()", {.ulps = 4096});  // the mean itself is rounded at 1e-7
  numpy.check();
}

TEST_CASE("scans along any axis match NumPy, however long") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((3, 70, 5), 'int32')");
  for (const int axis : {0, 1, -1}) numpy.expect(cumsum(x, axis), text("x.cumsum(", axis, ")"));
  const Array line = numpy.input("line", "sample(100003, 'int8')");
  numpy.expect(cumsum(line, 0), "line.cumsum()");
  numpy.expect(cumprod(line | 1, 0), "(line | 1).cumprod()");
  numpy.expect(diff(x, {.n = 3, .axis = 1}), "np.diff(x, 3, 1)");
  numpy.expect(diff(x, {.n = 0}), "x");
  numpy.expect(diff(x, {.n = INT32_MAX}), "x[..., :0]");
  numpy.check();
}

TEST_CASE("vecdot pairs the named axis of each operand") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array a = numpy.input("a", "sample((4, 2, 3), 'int32')");
  const Array b = numpy.input("b", "sample((4, 3), 'int32')");
  numpy.expect(vecdot(a, b, 0), "np.vecdot(a, b, axis=0)");
  numpy.expect(vecdot(a, b(0)), "np.vecdot(a, b[0])");
  numpy.check();
}

TEST_CASE("flatnonzero matches NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  for (const std::string_view values :
       cases<std::string_view>({"sample((9, 7), 'bool')", "np.ones(64)", "np.zeros(3)",
                                "np.ones(0)", "np.float32(np.nan)", "rng.random(70001) < 0.01"},
                               {"sample((9, 7), 'bool')"})) {
    CAPTURE(values);
    const Array x = numpy.input("x", values);
    numpy.expect(flatnonzero(x), "np.flatnonzero(x)");
    numpy.expect(flatnonzero(x, 50, -7), "np.append(np.flatnonzero(x), [-7] * 50)[:50]");
    numpy.check();
  }
}

}  // namespace
}  // namespace lazuli::test
