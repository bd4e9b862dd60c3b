// Special functions, grids, and work on samples that may hold NaN.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

TEST_CASE("special functions match SciPy, out to their tails") {
  ON_EACH_BACKEND();
  const DType dtype = GENERATE(float32, float64);
  Oracle numpy;
  numpy.run(text("import scipy.special as sp; t = '", dtype,
                 "'; tiny = np.geomspace(np.finfo(t).tiny, 1, 200)"));
  const Array p = numpy.input(
      "p", "np.concatenate([tiny, 1 - tiny, -tiny, rng.random(200), [2, np.nan]]).astype(t)");
  const Array x = numpy.input("x", "np.append(np.linspace(-80, 80, 401), np.nan).astype(t)");
  constexpr Match special{.ulps = 16, .any_zero = true};
  numpy.expect(erfinv(p), "precisely(sp.erfinv, p)", special);
  numpy.expect(ndtri(p), "precisely(sp.ndtri, p)", special);
  numpy.expect(i0(x), "precisely(sp.i0, x)", special);
  // Rounding x / sqrt(2) costs x^2 units in the last place.
  numpy.expect(ndtr(x / 16), "precisely(sp.ndtr, x / 16)", {.ulps = 48});
  // CUDA's bounds past |x| = 8 are absolute: 2.2e-6 and 5e-12.
  const bool is_cuda = default_device() != Device::cpu() && !is_emulated();
  const Match bessel{.ulps = !is_cuda           ? 4.0
                             : dtype == float32 ? 19.0
                                                : 22600.0,
                     .floor = 1,
                     .any_zero = true};
  numpy.expect(j0(x), "precisely(sp.j0, x)", bessel);
  numpy.expect(j1(x), "precisely(sp.j1, x)", bessel);
  numpy.check();
}

TEST_CASE("sines and cosines keep their digits at every size of angle, and near their zeros") {
  ON_EACH_BACKEND();
  Oracle numpy;
  // Of all float32 values, the last comes nearest to a multiple of pi / 2.
  const Array x = numpy.input("x", R"(np.float32([-1, 1])[:, None] * np.float32([
      *np.geomspace(1e-44, 3e38, 5000), *np.geomspace(1, 1e8, 5000).round() * np.pi / 2,
      0, np.inf, np.nan, 2**17, 2**17 - 2**-7, 16367173 * 2.0**72]))");
  const Match close{.ulps = default_device() == Device::cpu() ? 4.0 : 2.0};
  numpy.expect(sin(x), "precisely(np.sin, x)", close);
  numpy.expect(cos(x), "precisely(np.cos, x)", close);
  numpy.check();
}

TEST_CASE("logaddexp, nan_to_num and polyval") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array a = numpy.input("a", "pairs(special('float32'))[0]");
  const Array b = numpy.input("b", "pairs(special('float32'))[1]");
  numpy.expect(logaddexp(a, b), "np.logaddexp(a, b)", {.ulps = 4, .floor = 1, .any_zero = true});
  numpy.expect(nan_to_num(a.astype(float16)), "np.nan_to_num(a.astype('float16'))");
  numpy.expect(nan_to_num(make_complex(a, b), {.nan = 1, .neginf = -2}),
               "np.nan_to_num(join(a, b, 'complex64'), nan=1, neginf=-2)");
  const Array p = numpy.input("p", "sample(5, 'float32')");
  numpy.expect(polyval(p, a), "np.polyval(p, a)", {.any_zero = true});
  numpy.check();
}

TEST_CASE("the nan reductions leave NaN out") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("x = sample((5, 9), 'float32'); x[0] = x[1, ::2] = x[2, 1:] = np.nan");
  const Array x = numpy.value("x"), rest = x(Slice{1, {}});
  numpy.expect(nansum(x, 1), "np.nansum(x, 1)", summed);
  numpy.expect(nanprod(x, 1), "np.nanprod(x, 1)", summed);
  numpy.expect(nanmean(x, 1, {.keepdims = true}), "np.nanmean(x, 1, keepdims=True)", summed);
  numpy.expect(nanvar(x, 1, {.ddof = 1}), "np.nanvar(x, 1, ddof=1)", summed);
  numpy.expect(nanstd(x, 1), "np.nanstd(x, 1)", summed);
  numpy.expect(nanmin(x, 1), "np.nanmin(x, 1)");
  numpy.expect(nanmax(x, 1), "np.nanmax(x, 1)");
  numpy.expect(nanargmin(rest, 1), "np.nanargmin(x[1:], 1)");
  numpy.expect(nanargmax(rest, 1), "np.nanargmax(x[1:], 1)");
  numpy.check();
}

TEST_CASE("gradient, trapezoid, unwrap, cov and corrcoef") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array y = numpy.input("y", "sample((3, 20), 'float64') * 4");
  const Array x = numpy.input("x", "np.cumsum(rng.random(20) + 0.5)");
  constexpr Match rounded{.ulps = 16, .of_largest = true, .any_zero = true};
  numpy.expect(gradient(y, {.dx = 0.3, .axis = 0}), "np.gradient(y, 0.3, axis=0)", rounded);
  numpy.expect(gradient(y, {.x = x}), "np.gradient(y, x, axis=1)", rounded);
  numpy.expect(trapezoid(y, {.dx = 0.3}), "np.trapezoid(y, dx=0.3)", rounded);
  numpy.expect(trapezoid(y, {.x = x}), "np.trapezoid(y, x)", rounded);
  numpy.expect(unwrap(y), "np.unwrap(y)", rounded);
  numpy.expect(unwrap(round(y), {.discont = 2, .period = 4}), "np.unwrap(y.round(), 2, period=4)",
               rounded);
  numpy.expect(cov(y.T(), {.rowvar = false, .ddof = 0}), "np.cov(y, ddof=0)", rounded);
  numpy.expect(corrcoef(y, {.y = x}), "np.corrcoef(y, x)", rounded);
  numpy.check();
}

TEST_CASE("meshgrid, split, unravel_index and nonzero") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array m = numpy.input("m", "sample((2, 6, 3), 'bool')");
  const auto expect_each = [&](const std::vector<Array>& parts, const std::string& expression) {
    CHECK(text(parts.size()) == numpy.text("len(" + expression + ")"));
    for (std::size_t i = 0; i < parts.size(); ++i)
      numpy.expect(parts[i], text(expression, "[", i, "]"));
  };
  expect_each(meshgrid({arange(2), arange(3), arange(4)}),
              "np.meshgrid(range(2), range(3), range(4))");
  expect_each(meshgrid({arange(2), arange(3)}, Indexing::ij),
              "np.meshgrid(range(2), range(3), indexing='ij')");
  expect_each(split(m, 3, 1), "np.split(m, 3, 1)");
  expect_each(split(m, {2}, 1), "np.split(m, [2], 1)");
  expect_each(split(m, {4, -3, 9}, 1), "np.split(m, [4, -3, 9], 1)");
  expect_each(unravel_index(array({0, 17, 35}), m.shape()),
              "np.unravel_index([0, 17, 35], m.shape)");
  expect_each(nonzero(m), "np.nonzero(m)");
  numpy.check();
}

TEST_CASE("these functions refuse bad arguments") {
  const Array x = ones({3, 4});
  REFUSED(split(x, 2), "split: cannot cut axis 0 of shape (3, 4) into 2 equal parts");
  REFUSED(unravel_index(x, {3, 4}), "unravel_index: the indices must be integers, not float32");
  REFUSED(gradient(ones({1})), "gradient: needs at least 2 samples");
  REFUSED(trapezoid(x, {.x = ones({3})}), "trapezoid: x of shape (3,) does not match axis 1");
  REFUSED(unwrap(x, {.period = 0}), "unwrap: the period must be positive and finite, but is 0");
  REFUSED(cov(x, {.y = ones({3})}), "cov: x has 4 observations, but y has 3");
  REFUSED(polyval(x, x), "polyval: p must have 1 axis");
  REFUSED(nanmin(zeros({0})), "nanmin: cannot reduce an empty axis");
  REFUSED(ndtr(x.astype(complex64)), "ndtr: is not defined for complex64");
}

}  // namespace
}  // namespace lazuli::test
