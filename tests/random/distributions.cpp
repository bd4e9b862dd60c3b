// Types, shapes, moments and goodness of fit, against scipy.stats. Seeds are fixed, so no test is
// left to chance.
#include <algorithm>
#include <cmath>
#include <functional>

#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::text;

constexpr std::int64_t sample_size = 200000;
constexpr double least_p_value = 1e-4;

/// Holds a sample against a distribution of scipy.stats.
class Fit {
 public:
  Fit(const Array& sample, const std::string& distribution) {
    save_npy(folder_ / "sample.npy", sample);
    scipy_.run(
        text("x = np.load('", (folder_ / "sample.npy").string(), "').astype(float).ravel()"));
    scipy_.run("d = scipy.stats." + distribution);
  }

  /// The mean and the variance are within 4.5 standard errors.
  void check_moments() {
    scipy_.run("m, v, k = d.stats('mvk'); z = (x - m) / np.sqrt(v)");
    CHECK(number("abs(z.mean()) * np.sqrt(x.size)") < 4.5);
    CHECK(number("abs((z * z).mean() - 1) * np.sqrt(x.size / (k + 2))") < 4.5);
  }
  void check_kolmogorov_smirnov() {
    CHECK(number("scipy.stats.kstest(x, d.cdf).pvalue") > least_p_value);
  }
  /// Over about 50 bins that are cut at quantiles.
  void check_chi_square() {
    scipy_.run("edges = np.unique(d.ppf(np.linspace(0.001, 0.999, 50)))");
    scipy_.run("edges = edges[d.sf(edges) > 0]");
    scipy_.run("seen = np.bincount(np.searchsorted(edges, x), minlength=edges.size + 1)");
    scipy_.run("due = np.diff([0, *d.cdf(edges), 1]) * x.size");
    CHECK(number("scipy.stats.chisquare(seen, due).pvalue") > least_p_value);
  }

 private:
  double number(const std::string& expression) { return scipy_.value(expression).item<double>(); }

  TemporaryFolder folder_;
  Oracle scipy_;
};

void check_continuous(const Array& sample, const std::string& distribution) {
  INFO(distribution);
  Fit fit(sample, distribution);
  fit.check_moments();
  fit.check_kolmogorov_smirnov();
}

void check_discrete(const Array& sample, const std::string& distribution) {
  INFO(distribution);
  Fit fit(sample, distribution);
  fit.check_moments();
  fit.check_chi_square();
}

}  // namespace

TEST_CASE("every draw has the shape and type asked for, and repeats with its seed") {
  ON_EACH_LIBRARY_BACKEND();
  const Shape shape =
      GENERATE(Shape{2}, Shape{2, 2}, Shape{2, 2, 2}, Shape{3}, Shape{3, 3}, Shape{3, 3, 3},
               Shape{1}, Shape{7}, Shape{3, 5}, Shape{}, Shape{0, 3});
  const auto check = [&](DType dtype, const std::function<Array(Generator&)>& draw) {
    CAPTURE(shape, dtype);
    Generator first(3, 8);
    Generator second(3, 8);
    const Array x = draw(first);
    CHECK(x.shape() == shape);
    CHECK(x.dtype() == dtype);
    CHECK(matches(x, draw(second)));
    if (graph::is_float(dtype)) {
      CHECK(std::ranges::all_of(x.to_vector<double>(), [](double v) { return std::isfinite(v); }));
    }
  };
  for (const DType dtype : {float32, float64}) {
    check(dtype, [&](Generator& g) { return g.uniform(shape, {.dtype = dtype}); });
    check(dtype, [&](Generator& g) { return g.normal(shape, {.dtype = dtype}); });
    check(dtype, [&](Generator& g) { return g.lognormal(shape, {.dtype = dtype}); });
  }
  check(uint32, [&](Generator& g) { return g.poisson(shape); });
  for (const DType dtype : {int8, int16, int32, int64, uint8, uint16, uint32, uint64}) {
    check(dtype, [&](Generator& g) { return g.bits(shape, dtype); });
  }
}

TEST_CASE("uniform, normal and log-normal samples fit their distributions") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float32, float64);
  CAPTURE(dtype);
  Generator g(11);
  const Shape n{sample_size};
  check_continuous(g.uniform(n, {.dtype = dtype}), "uniform()");
  check_continuous(g.uniform(n, {.low = -3, .high = 5, .dtype = dtype}), "uniform(-3, 8)");
  check_continuous(g.normal(n, {.dtype = dtype}), "norm()");
  check_continuous(g.normal(n, {.mean = 2, .stddev = 3, .dtype = dtype}), "norm(2, 3)");
  check_continuous(g.lognormal(n, {.mean = 1, .stddev = 0.5, .dtype = dtype}),
                   "lognorm(0.5, scale=np.e)");
  // Independent parts with half the variance each make the power exponential.
  const Array z = g.normal(n, {.mean = 1, .stddev = 2, .dtype = graph::complex_type(dtype)});
  check_continuous(abs2(z - 1), "expon(scale=4)");
  check_continuous(angle(z - 1), "uniform(-np.pi, 2 * np.pi)");
}

TEST_CASE("half types have the right moments") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float16, bfloat16);
  Generator g(12);
  const Array u = g.uniform({sample_size}, {.dtype = dtype}).astype(float32);
  Fit(u, "uniform()").check_moments();
  CHECK(max(u).item<float>() < 1);
  Fit(g.normal({sample_size}, {.dtype = dtype}).astype(float32), "norm()").check_moments();
}

TEST_CASE("Poisson samples fit, below and above cuRAND's limit") {
  ON_EACH_LIBRARY_BACKEND();
  const double lambda = GENERATE(0.01, 1.0, 30.5, 1000.0, 400000.0, 400001.5, 1e9);
  Generator g(13);
  const Array first = g.poisson({sample_size}, {.lambda = lambda});
  check_discrete(first, text("poisson(", lambda, ")"));
  CHECK(!equal(first, g.poisson({sample_size}, {.lambda = lambda})));
}

TEST_CASE("Poisson at its extremes") {
  ON_EACH_LIBRARY_BACKEND();
  Generator g(14);
  CHECK(equal(g.poisson({5}, {.lambda = 0}), zeros({5}, uint32)));
  CHECK(equal(g.poisson({5}, {.lambda = 1e-300, .dtype = int8}), zeros({5}, int8)));
  const Array huge = g.poisson({sample_size}, {.lambda = 1e18, .dtype = int64});
  check_continuous(huge - 1000000000000000000LL, "norm(0, 1e9)");
  check_discrete(huge % 8, "randint(0, 8)");
}

TEST_CASE("integers and bits fill their ranges evenly") {
  ON_EACH_LIBRARY_BACKEND();
  Generator g(15);
  const Shape n{sample_size};
  check_discrete(g.integers(n, -3, 4), "randint(-3, 4)");
  check_discrete(g.integers(n, 0, 256, uint8), "randint(0, 256)");
  check_continuous(g.integers(n, INT64_MIN, INT64_MAX), "uniform(-2.0**63, 2.0**64)");
  check_discrete(g.bits(n, int8), "randint(-128, 128)");
  check_discrete(g.bits(n, uint16), "randint(0, 65536)");
  check_continuous(g.bits(n, int32), "uniform(-2.0**31, 2.0**32)");
  check_continuous(g.bits(n, uint64), "uniform(0, 2.0**64)");
}

TEST_CASE("a range or spread of nothing gives one value") {
  ON_EACH_LIBRARY_BACKEND();
  Generator g(16);
  CHECK(equal(g.uniform({2}, {.low = 3, .high = 3}), {3, 3}));
  CHECK(equal(g.normal({2}, {.mean = 3, .stddev = 0}), {3, 3}));
  CHECK(equal(g.integers({2}, 3, 4), {3, 3}));
}

TEST_CASE("a bad draw is refused where it is written") {
  Generator g(1);
  CHECK_THROWS_SAYING(g.normal({2}, {.dtype = int32}), ArgumentError,
                      "normal: needs a floating or complex type, but got int32");
  CHECK_THROWS_SAYING(g.lognormal({2}, {.dtype = uint8}), ArgumentError, "lognormal: needs a real");
  CHECK_THROWS_SAYING(g.poisson({2}, {.dtype = float32}), ArgumentError,
                      "poisson: needs an integer type, but got float32");
  CHECK_THROWS_SAYING(g.uniform({2}, {.dtype = complex64}), ArgumentError, "complex64");
  CHECK_THROWS_SAYING(g.bits({2}, boolean), ArgumentError, "needs an integer type");
  CHECK_THROWS_SAYING(g.uniform({-2}), ArgumentError, "uniform: shape (-2,)");
  CHECK_THROWS_SAYING(g.uniform({2}, {.low = 2, .high = 1}), ArgumentError,
                      "low = 2 is above high = 1");
  CHECK_THROWS_SAYING(g.uniform({2}, {.high = NAN}), ArgumentError, "not finite");
  CHECK_THROWS_SAYING(g.uniform({2}, {.low = -3e38, .high = 3e38}), ArgumentError,
                      "not finite in float32");
  CHECK_THROWS_SAYING(g.uniform({2}, {.low = 1 + 1e-9, .high = 1 + 2e-9}), ArgumentError,
                      "float32 has no value in");
  CHECK_THROWS_SAYING(g.normal({2}, {.mean = NAN}), ArgumentError, "the mean must be finite");
  CHECK_THROWS_SAYING(g.poisson({2}, {.lambda = -1}), ArgumentError, "but is -1");
  CHECK_THROWS_SAYING(g.poisson({2}, {.lambda = 5e9}), ArgumentError, "may not fit in uint32");
  CHECK_THROWS_SAYING(g.integers({2}, 5, 5), ArgumentError, "the range [5, 5) is empty");
  CHECK_THROWS_SAYING(g.integers({2}, 0, 257, uint8), ArgumentError, "does not fit in uint8");
  CHECK(g.offset() == 0);
  CHECK_THROWS_SAYING(Generator(1, UINT64_MAX - 4).bits({8}), ArgumentError, "end of the stream");
}

TEST_CASE("exponential and gamma draws have their distributions") {
  ON_EACH_BACKEND();
  const DType dtype = GENERATE(float32, float64);
  Generator random(11);
  Fit(random.exponential({sample_size}, {.scale = 3, .dtype = dtype}), "expon(scale=3)")
      .check_kolmogorov_smirnov();
  for (const double k : {0.3, 1.0, 2.5, 1e6}) {
    CAPTURE(dtype, k);
    Fit fit(random.gamma({sample_size}, {.shape = k, .scale = 2, .dtype = dtype}),
            text("gamma(", k, ", scale=2)"));
    fit.check_moments();
    fit.check_kolmogorov_smirnov();
  }
  CHECK(equal(random.gamma({2}, {.shape = 0, .scale = 2, .dtype = dtype}), {0, 0}));
}

TEST_CASE("a long shuffle has each item once, and no pattern") {
  ON_EACH_BACKEND();
  const std::int64_t n = GENERATE(1 << 16, 200003, (1 << 18) - 1);
  const Array order = Generator(7).permutation(n), places = arange(n);
  CHECK(array_equal(sort(order), places));
  CHECK(array_equal(Generator(7).choice(n, {50}, {.replace = false}), order(Slice{0, 50})));
  // Chi-squared of a 64 x 64 table has a mean of 63^2, and a deviation of 89.
  const auto chi_squared = [n](const Array& a, const Array& b) {
    const Array counts = bincount(a * 64 + b, 64 * 64).astype(float64);
    const double expected = static_cast<double>(n) / (64 * 64);
    return (sum(square(counts - expected)) / expected).item<double>();
  };
  for (const Array& other :
       {places, roll(order, 1, 0), roll(order, 512, 0), Generator(8).permutation(n)}) {
    CHECK(std::abs(chi_squared(floor_divide(order * 64, n), floor_divide(other * 64, n)) - 3969) <
          400);
    CHECK(std::abs(chi_squared(order % 64, other % 64) - 3969) < 400);
  }
}

TEST_CASE("permutations and choices draw each item as often as is due") {
  ON_EACH_BACKEND();
  Generator random(12);
  const auto keys = Generator(12).bits({1000}, uint64).to_vector<std::uint64_t>();
  const auto order = random.permutation(1000).to_vector<std::size_t>();
  const auto is_not_before = [&](std::size_t a, std::size_t b) { return keys.at(a) >= keys.at(b); };
  CHECK(order.size() == 1000);
  CHECK((std::ranges::adjacent_find(order, is_not_before) == order.end()));

  const Array weights = array({0, 1, 3, 3, 1, 0});
  Fit(random.choice(6, {sample_size}, {.p = weights}), "binom(3, 0.5, loc=1)").check_chi_square();
  std::vector<int> firsts;
  for (int turn = 0; turn < 400; ++turn) {
    const auto taken = random.choice(6, {4}, {.replace = false, .p = weights}).to_vector<int>();
    REQUIRE(std::ranges::is_permutation(taken, std::array{1, 2, 3, 4}));
    firsts.push_back(taken[0]);
  }
  Fit(array(firsts), "binom(3, 0.5, loc=1)").check_chi_square();
}

TEST_CASE("multivariate normals have their covariance, even a singular one") {
  ON_EACH_LIBRARY_BACKEND();
  const Array covariance = array({{2.0, 1.0, 3.0}, {1.0, 1.0, 2.0}, {3.0, 2.0, 5.0}});
  const Array x =
      Generator(13).multivariate_normal(array({1.0, -2.0, 0.0}), covariance, {sample_size});
  Fit(x(Slice{}, 0), "norm(1, 2**0.5)").check_moments();
  Fit(x(Slice{}, 0) - x(Slice{}, 1), "norm(3, 1)").check_moments();
  CHECK(close(max(abs(x(Slice{}, 0) + x(Slice{}, 1) - x(Slice{}, 2) + 1)), {0}, {.atol = 1e-6}));
}

TEST_CASE("a refused choice or gamma takes no words") {
  Generator random(1);
  REFUSED(random.choice(3, {4}, {.replace = false}),
          "choice: cannot choose 4 distinct items from 3");
  REFUSED(random.choice(3, {4}, {.p = ones({2})}),
          "choice: p has shape (2,), but there are 3 items");
  REFUSED(random.permutation(-1), "permutation: ");
  REFUSED(random.gamma({1}, {.shape = -1}),
          "gamma: shape must be finite and at least 0, but is -1");
  REFUSED(random.exponential({1}, {.dtype = int32}), "exponential: needs a real floating type");
  REFUSED(random.multivariate_normal(ones({2}), eye(3)), "does not match a covariance of (3, 3)");
  CHECK(random.offset() == 0);
}

}  // namespace lazuli::test
