// Reductions, scans and composites near overflow and underflow, about a large mean, and beside 1.
// Each is held to NumPy in long double, whose range holds the square of any float64.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

struct Route {
  Shape shape;
  int axis;
  DType dtype;
};

/// On a GPU: rows on chip, streamed, and split into parts, then strided rows, whole and split.
std::vector<Route> routes(const std::vector<DType>& types, const std::vector<Route>& few) {
  std::vector<Route> every;
  for (const DType dtype : types) {
    for (const Shape& shape : {Shape{8, 7}, Shape{8, 2000}, Shape{8, 20000}, Shape{2, 200003}})
      every.push_back({shape, 1, dtype});
    for (const Shape& shape : {Shape{600, 64}, Shape{100000, 4}})
      every.push_back({shape, 0, dtype});
  }
  return cases(every, few, few);
}

/// `rows` are always the last axis in Python, and `laid` moves them to the route's.
class RouteOracle : public Oracle {
 public:
  explicit RouteOracle(const Route& route) {
    run(graph::text("T, axis, rows, n = np.dtype('", route.dtype, "'), ", route.axis, ", ",
                    route.shape[1 - route.axis], ", ", route.shape[route.axis]));
    run(R"(
limits = np.finfo(T)
def laid(v): return np.moveaxis(v.astype(T), 1, axis)
def by_row(*values): return np.resize(np.array(values, np.longdouble), (rows, 1))
def wide(v): return v.astype(np.clongdouble if T.kind == 'c' else np.longdouble)
def real(v): return v.astype(limits.dtype)
)");
  }
};

TEST_CASE("a product is right where only the product of some elements overflows") {
  ON_EACH_BACKEND();
  CHECK(equal(prod(arange(100, float32)), {0}));
  CHECK(equal(cumprod(arange(200, float32), 0), std::vector<float>(200, 0)));
  for (const Route& route :
       routes({float32, float64, complex64},
              {{{2, 33000}, 1, float32}, {{600, 64}, 0, float64}, {{2, 500}, 1, complex64}})) {
    CAPTURE(route.shape, route.dtype);
    RouteOracle numpy(route);
    // The prefixes are powers of two from all over the range, so that every product is exact.
    numpy.run(R"(
reach = limits.maxexp // 2 - 2
steps = np.diff(rng.integers(-reach, reach, (rows, n)), prepend=0)
steps[0, :4] = [-2 * reach, 2 * reach, 2 * reach, -2 * reach + steps[0, :4].sum()]
turns = rng.choice([1, -1, 1j, -1j] if T.kind == 'c' else [1, -1], (rows, n))
)");
    const Array x = numpy.input("x", "laid(np.ldexp(1.0, steps) * turns)");
    numpy.expect(prod(x, route.axis), "x.prod(axis)", {.any_zero = true});
    numpy.expect(cumprod(x, route.axis), "x.cumprod(axis)", {.any_zero = true});
    numpy.check();
  }
}

TEST_CASE("products of zeros, subnormals, extremes and infinities match NumPy") {
  ON_EACH_BACKEND();
  for (const DType dtype : cases<DType>({float32, float64}, {float32})) {
    Oracle numpy;
    const Array x = numpy.input("x", text("np.stack(pairs(special('", dtype, "')), 1)"));
    // A subnormal product is rounded twice.
    const Match match{.ulps = 1, .floor = dtype == float32 ? 0x1p-126 : 0x1p-1022};
    numpy.expect(prod(x, 1), "x.prod(1)", match);
    numpy.expect(cumprod(x, 1), "x.cumprod(1)", match);
    numpy.check();
  }
}

TEST_CASE("a product keeps its range across rows, and past an exponent of 32 bits") {
  ON_EACH_BACKEND();
  const Array rows = broadcast_to(array({{0x1p100F}, {0x1p-100F}}), {2, 4});
  CHECK(equal(prod(cumsum(rows, 1)), {24 * 24}));
  if (is_emulated()) return;
  CHECK(equal(prod(full({3000000}, 0x1p1000)), {inf}));
  CHECK(equal(cumprod(full({3000000}, 0x1p-1000), 0)(-1), {0}));
}

TEST_CASE("a running sum moves only in the direction of each element, if those have one sign") {
  ON_EACH_BACKEND();
  for (const Route& route : routes({float32, float64}, {{{8, 2000}, 1, float32},
                                                        {{2, 140003}, 1, float32},
                                                        {{2, 33000}, 1, float64},
                                                        {{20000, 4}, 0, float32}})) {
    CAPTURE(route.shape, route.dtype);
    RouteOracle numpy(route);
    const Array x = numpy.input(
        "x", "laid(rng.random((rows, n)) ** 24 * (rng.random((rows, n)) < 0.5) * by_row(1, -1))");
    const Array sums = cumsum(x, route.axis);
    numpy.expect(sums, "real(wide(x).cumsum(axis))", {.ulps = 4, .any_zero = true});
    numpy.check();
    const Array moves = sign(diff(sums, {.axis = route.axis}));
    const Array signs = numpy.value("np.sign(np.delete(x, 0, axis))");
    CHECK(equal(count_nonzero((moves != 0) & (moves != signs)), {0}));
  }
}

TEST_CASE("a distribution function of strided rows on chip never falls") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.float32(rng.random((600, 16)) ** 24)");
  const Array shares = cumsum(x / sum(x, 0, {.keepdims = true}), 0);
  numpy.expect(shares, "precisely(lambda v: (v / v.sum(0)).cumsum(0), x)", {.ulps = 8});
  numpy.check();
  CHECK(equal(count_nonzero(diff(shares, {.axis = 0}) < 0), {0}));
}

TEST_CASE("a running sum that is split into parts passes on infinities and NaN") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(R"(
x = np.float32(rng.integers(0, 3, (2, 70003)))
x[0, [25000, 50000]], x[1, 30001] = [-np.inf, np.inf], np.nan
)");
  numpy.expect(cumsum(numpy.value("x"), 1), "x.cumsum(1)");
  numpy.check();
}

TEST_CASE("means, spreads and norms are right at any scale") {
  ON_EACH_BACKEND();
  for (const Route& route :
       routes({float32, float64, complex64},
              {{{8, 2000}, 1, float32}, {{600, 64}, 0, complex64}, {{8, 33000}, 1, float64}})) {
    CAPTURE(route.shape, route.dtype);
    RouteOracle numpy(route);
    numpy.run(R"(
top, least = limits.max, limits.tiny
scales = by_row(top / 4096, least * 64, top ** 0.5 / 2, 1, top / 8, top ** 0.3125, least ** 0.4, 0)
)");
    const Array x = numpy.input("x", "laid((2 + sample((rows, n), T) / 2) * scales)");
    const Match match{.ulps = 4};
    numpy.expect(mean(x, route.axis), "wide(x).mean(axis).astype(T)", match);
    numpy.expect(var(x, route.axis), "real(wide(x).var(axis))", match);
    numpy.expect(stddev(x, route.axis), "real(wide(x).std(axis))", match);
    for (const double ord : cases<double>({2, 3, 60, -1, -2}, {2, -3})) {
      // The sizes are divided by the scale first, since long double cannot hold a 60th power.
      numpy.expect(
          vector_norm(x, route.axis, {.ord = ord}),
          text("real(np.linalg.norm(np.moveaxis(wide(x), axis, 1) / (scales + (scales == 0)), ",
               ord, ", 1) * scales[:, 0])"),
          {.ulps = 8, .floor = graph::real_type(route.dtype) == float32 ? 0x1p-126 : 0x1p-1022});
    }
    numpy.check();
  }
}

TEST_CASE("the 2-norm of any two numbers is their hypotenuse") {
  ON_EACH_BACKEND();
  CHECK(close(vector_norm(array({3e20F, 4e20F})), {5e20}, {.rtol = 2e-7, .atol = 0}));
  Oracle numpy;
  const Array x = numpy.input("x", "np.stack(pairs(special('float32')), 1)");
  numpy.expect(vector_norm(x, 1), "np.float32(np.linalg.norm(np.float64(x), axis=1))", {.ulps = 1});
  numpy.expect(vector_norm(x(Slice{}, Slice{0, 1}), 1), "abs(x[:, 0])");
  numpy.check();
}

TEST_CASE("a variance does not carry the rounding of its mean") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.float32(2e6 + 3 * (np.arange(20000) % 7))");
  numpy.expect(var(x), "np.float32(np.float64(x).var())", {.ulps = 4});
  numpy.expect(stddev(numpy.value("np.full(20000, 0.1, 'float32')")), "np.float32(0)");
  numpy.check();
}

TEST_CASE("logsumexp keeps terms that are small beside the largest") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.float32([[0, -20], [-80, 0], [0, 0], [3e38, -3e38]])");
  numpy.expect(logsumexp(x, 1), "np.float32(np.logaddexp(*np.float64(x).T))", {.ulps = 4});
  const Array z = numpy.input("z", "np.complex64([[0, -20 + 1j], [1 + 2j, -1j]])");
  numpy.expect(logsumexp(z, 1), "precisely(lambda v: np.log(np.exp(v).sum(1)), z)", {.ulps = 4});
  numpy.check();
}

TEST_CASE("complex functions are right at both ends of the range") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(R"(
a, b = pairs(np.complex64(np.array([3e38, 1e20, 1, 1e-10, 1e-39, 1e-43]) * (1 - 0.75j)))
z = np.complex64([88.9 + 0.8j, 1000, 30 - 2j])
)");
  const Array a = numpy.value("a");
  const Match match{.ulps = 8, .floor = 0x1p-126, .any_zero = true};
  numpy.expect(a / conj(numpy.value("b")), "precisely(np.divide, a, b.conj())", match);
  numpy.expect(sign(a), "precisely(np.sign, a)", match);
  numpy.expect(pow(a(Slice{0, 24}), -2), "precisely(lambda v: v ** -2, a[:24])", match);
  numpy.expect(expm1(numpy.value("z")), "precisely(lambda v: np.exp(v) - 1, z)", match);
  numpy.check();
}

TEST_CASE("sigmoid and sinc are right far from 0") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array z = numpy.input("z", "np.complex64([-100 + 1j, 100 + 1j, -80 - 2j, -500, 500j])");
  const Match match{.ulps = 8, .floor = 0x1p-126, .any_zero = true};
  numpy.expect(sigmoid(z), "precisely(lambda v: 1 / (1 + np.exp(-v)), z)", match);
  numpy.expect(sigmoid(real(z)), "precisely(scipy.special.expit, z.real)", match);
  numpy.expect(sinc(array({3e38F, -3e38F})), "np.zeros(2, 'float32')");
  // Rounding pi times these heights costs up to half as many ulps as that product is large.
  const Array w = numpy.input("w", "np.complex64([29.5j, 0.25 - 29j, 3.5 + 13j, 1e-40j, 0])");
  numpy.expect(sinc(w), "precisely(np.sinc, w)", {.ulps = 64, .any_zero = true});
  // The real parts are even, so the sine is that of the imaginary part.
  const Array v = numpy.input("v", "np.complex64([3e38 + 50j, -2e38 - 2j])");
  numpy.expect(sinc(v), "precisely(lambda v: 1j * np.sinh(np.pi * v.imag) / (np.pi * v), v)",
               {.ulps = 96, .any_zero = true});
  numpy.check();
}

TEST_CASE("complex powers of two keep their digits at any size") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.expect(exp2(numpy.input("n", "np.complex64(np.arange(-126, 128))")),
               "np.complex64(2.0 ** np.arange(-126, 128))");
  const Array z = numpy.input("z", "np.complex64([127.3 + 1j, -120.7 - 0.5j, 128.2 + 1.1j])");
  numpy.expect(exp2(z), "precisely(np.exp2, z)", {.ulps = 4});
  numpy.check();
}

TEST_CASE("a complex product is right if its modulus fits") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("a, b = pairs(np.complex64(1.844e19 * np.exp(1j * np.arange(0, 6.3, np.pi / 8))))");
  numpy.expect(numpy.value("a") * numpy.value("b"), "precisely(np.multiply, a, b)", {.ulps = 2});
  numpy.check();
}

TEST_CASE("linspace spans the whole range, and takes steps that are subnormal") {
  ON_EACH_BACKEND();
  constexpr double top = 0x1.8p1023, least = 0x1p-1074;
  CHECK(equal(linspace(-top, top, 5, {.dtype = float64}), {-top, -top / 2, 0, top / 2, top}));
  CHECK(equal(linspace(-0x1p127, 0x1p127, 3), {-0x1p127, 0, 0x1p127}));
  Oracle numpy;
  numpy.expect(linspace(0, 3 * least, 9, {.dtype = float64}), "np.linspace(0, 3 * 5e-324, 9)");
  numpy.check();
}

TEST_CASE("means and norms of a few coordinates are right at any scale") {
  ON_EACH_BACKEND();
  for (const DType dtype : cases<DType>({float32, float64, complex64}, {float32})) {
    RouteOracle numpy({{40, 3}, 1, dtype});
    numpy.run("scales = by_row(limits.max / 8, limits.tiny * 64, limits.max ** 0.5, 1, 0)");
    const Array x = numpy.input("x", "laid((2 + sample((rows, n), T) / 4) * scales)");
    // A mean is unrolled only if it has a reader.
    const Array means = -mean(x(Slice{}, newaxis) + x, 2);
    const Array norms = vector_norm(x(Slice{}, newaxis) - x, 2);
    numpy.expect(means, "-wide(x[:, None] + x).mean(2).astype(T)", {.ulps = 2, .any_zero = true});
    numpy.expect(norms, "real(np.linalg.norm(wide(x[:, None] - x), axis=2))", {.ulps = 2});
    numpy.check();
  }
}

TEST_CASE("a long product of numbers near 1 does not drift") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.float32(1 + (rng.random(1 << 20) - 0.5) / 1024)");
  numpy.expect(prod(x), "np.float32(np.float64(x).prod())", {.ulps = 32});
  numpy.check();
}

}  // namespace
}  // namespace lazuli::test
