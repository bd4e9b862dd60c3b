// Scatters, histograms, and indexing by arrays.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

/// NumPy's `ufunc.at`, in extended precision, without the indices that are out of range.
constexpr const char* scatter_helpers = R"(
def scatter(base, i, v, how):
    out = base.astype({'f': 'g', 'V': 'd', 'c': 'G'}.get(base.dtype.kind, base.dtype))
    keep = (i >= -len(base)) & (i < len(base))
    v = np.broadcast_to(v, i.shape + base.shape[1:])[keep].astype(out.dtype)
    if how == 0:
        for at, value in zip(i[keep], v):
            out[at] = value
    else:
        [np.add, np.multiply, np.minimum, np.maximum][how - 1].at(out, i[keep], v)
    return out.astype(base.dtype)
)";

struct ScatterCase {
  Combine combine;
  DType dtype;
  std::int64_t length, count;
  const char* rest = "()";  ///< the shape of what one index selects
};

void check_scatters(const std::vector<ScatterCase>& all) {
  Oracle numpy;
  numpy.run(scatter_helpers);
  for (const ScatterCase& c : all) {
    const int how = static_cast<int>(c.combine);
    INFO("combine " << how << ' ' << c.dtype << ' ' << c.count << " into " << c.length);
    const auto sample = [&](std::int64_t n) {
      return text("sample((", n, ",) + ", c.rest, ", '", c.dtype, "')");
    };
    const Array base = numpy.input("base", sample(c.length)), v = numpy.input("v", sample(c.count));
    // Every third index is one of a few, and some are out of range.
    numpy.run(text("n = ", c.length, "; i = rng.integers(-n - 2, n + 2, ", c.count,
                   "); i[::3] %= 3; i[1] = 2**40; i[2] = -2**63"));
    const bool rounds = c.combine == Combine::add || c.combine == Combine::multiply;
    numpy.expect(scatter(base, numpy.value("i"), v, {.combine = c.combine}),
                 text("scatter(base, i, v, ", how, ")"), rounds ? summed : Match{});
    numpy.check();
    CHECK(identical(base, numpy.value("base")));
  }
}

TEST_CASE("scatter combines repeated indices, and skips those out of range") {
  ON_EACH_BACKEND();
  check_scatters({{Combine::replace, float32, 9, 40, "(3,)"},
                  {Combine::add, float32, 50, 30000},
                  {Combine::add, int64, 20000, 30000},
                  {Combine::min, float64, 9, 40},
                  {Combine::multiply, int16, 5, 7},
                  {Combine::max, int8, 300000, 40}});
}

TEST_CASE("scatters of every type, by every route", "[gpu][sweep]") {
  ON_EACH_BACKEND();
  for (const DType dtype : all_types) {
    DYNAMIC_SECTION(dtype) {
      for (const Combine combine : {Combine::replace, Combine::add, Combine::min, Combine::max}) {
        check_scatters({{combine, dtype, 100, 1000001},
                        {combine, dtype, 1500, 1000001},
                        {combine, dtype, 60000, 1500001},
                        {combine, dtype, 250000, 1000001},
                        {combine, dtype, 100000, 300, "(5,)"}});
      }
      check_scatters({{Combine::multiply, dtype, 30, 40, "(2,)"}});
    }
  }
}

TEST_CASE("a scattered sum keeps each element's own scale, its infinities and NaN") {
  ON_EACH_BACKEND();
  const Array i = array({0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5});
  const Array v =
      array({1e300, 2e300, 5e-324, 1e-323, inf, 1.0, inf, -inf, not_a_number, 1.0, 0.1, 0.2});
  CHECK(identical(
      scatter(full({7}, -0.0), i, v, {.combine = Combine::add}),
      array({1e300 + 2e300, 1.5e-323, inf, not_a_number, not_a_number, 0.1 + 0.2, -0.0})));
}

TEST_CASE("a scattered sum repeats to the bit, in any order of its values", "[gpu]") {
  ON_GPU();
  Generator rng(1);
  const Array i = rng.integers({1 << 22}, 0, 20000), v = rng.lognormal({1 << 22}, {.stddev = 5});
  const auto total = [](const Array& at, const Array& x) {
    return scatter(zeros({20000}), at, x, {.combine = Combine::add});
  };
  CHECK(identical(total(i, v), total(flip(i), flip(v))));
}

TEST_CASE("put_along_axis, bincount and histogram") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((4, 500), 'float32')");
  const Array at = numpy.input("at", "rng.integers(-500, 500, (4, 3))");
  numpy.run("y = x.copy(); np.put_along_axis(y, at, 7, 1)");
  numpy.expect(put_along_axis(x, at, 7, 1), "y");
  const Array n = numpy.input("n", "sample(2000, 'int8')");
  numpy.run("kept = (n >= 0) & (n < 60)");
  numpy.expect(bincount(n, 60), "np.bincount(n[kept], minlength=60)");
  numpy.check();

  // Values on the edges, and next to them.
  numpy.run("e = np.linspace(-1, 2, 31).astype('float32')");
  const Array z = numpy.input(
      "z", "np.concatenate([e, np.nextafter(e, 9), np.nextafter(e, -9), special('float32')])");
  const Histogram fixed = histogram(z, 30, {.range = std::pair{-1.0, 2.0}});
  numpy.expect(fixed.counts, "np.histogram(z, 30, (-1, 2))[0]");
  numpy.expect(fixed.edges, "e");
  numpy.check();
  if (is_emulated()) return;

  numpy.expect(bincount(n, 60, flatten(x)), "np.bincount(n[kept], x.ravel()[kept], 60)", summed);
  numpy.expect(histogram(x, 17).counts, "np.histogram(x, 17)[0]");
  numpy.expect(histogram(x, 17).edges, "np.histogram(x, 17)[1]");
  numpy.expect(histogram(ones({3}, int32), 4).counts, "np.histogram([1, 1, 1], 4)[0]");
  numpy.expect(histogram(zeros({0}), 4).counts, "np.zeros(4, int)");
  numpy.expect(histogram(n, 9, {.weights = abs(n) * 0.5, .density = true}).counts,
               "np.histogram(n, 9, weights=abs(n) * 0.5, density=True)[0]", summed);
  numpy.check();
}

TEST_CASE("arrays and masks index as in NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((4, 5, 6), 'int32')");
  const Array i = numpy.input("i", "np.array([[3], [-1], [0]])");
  const Array j = numpy.input("j", "np.array([4, 1], 'uint8')");
  const Array m = numpy.input("m", "x[0] > 0");
  numpy.expect(x(i), "x[i]");
  numpy.expect(x(i, j), "x[i, j]");
  numpy.expect(x(Slice{1, {}}, i, j), "x[1:, i, j]");
  numpy.expect(x(i, Slice{{}, {}, -2}, j), "x[i, ::-2, j]");
  numpy.expect(x(2, Slice{}, j), "x[2, :, j]");
  numpy.expect(x(newaxis, ellipsis, j, 1), "x[None, ..., j, 1]");
  numpy.expect(x(Slice{}, m), "x[:, m]");
  numpy.expect(x(j(1), j(0)), "x[1, 4]");
  numpy.expect(x(j(Slice{0, 0})), "x[j[:0]]");
  numpy.check();
  CHECK(equal(x(array({9}), array({-9}), 0), x(Slice{3, 4}, 0, 0)));
  CHECK(x(full({}, true)).shape() == Shape{1, 4, 5, 6});
}

TEST_CASE("assignment through arrays and masks") {
  ON_EACH_BACKEND();
  Oracle numpy;
  Array x = numpy.input("x", "sample((4, 5, 6), 'int32')");
  const Array i = numpy.input("i", "np.array([3, -1, 0])"),
              j = numpy.input("j", "np.array([1, 1, 5])");
  x.at(i, Slice{1, {}, 2}, j) += x(0, 0, Slice{0, 2});
  x.at(x > 50) = 0;
  x.at(Slice{}, 2, j) -= 3;
  numpy.run("np.add.at(x, (i, slice(1, None, 2), j), x[0, 0, :2].copy()); x[x > 50] = 0");
  numpy.run("np.subtract.at(x, (slice(None), 2, j), 3)");
  numpy.expect(x, "x");
  numpy.check();

  // The values come from the memory that is written.
  Array y = array({1.0F, -2.0F, 3.0F, -4.0F});
  y.at(array({1, 2, 3})) = y(Slice{0, 3});
  CHECK(equal(y, {1, 1, -2, 3}));
  if (is_emulated()) return;
  y.at(y > 0) = array({5, 6, 8});
  y.at(array({0, 0, 7})) *= 2;
  y.at(array({3, 3})) /= array({2, 4});
  CHECK(equal(y, {20, 6, -2, 1}));
}

TEST_CASE("scatters and indices refuse bad arguments") {
  Array x = ones({3, 4});
  const Array i = zeros({2}, int32);
  REFUSED(scatter(x, x, 1), "scatter: the indices must be integers, not float32");
  REFUSED(scatter(x, i, ones({3, 4})), "scatter: cannot broadcast (3, 4) to (2, 4)");
  REFUSED(put_along_axis(x, i, 1, 0), "indices of shape (2,) do not match shape (3, 4)");
  REFUSED(bincount(x, 3), "bincount: the values must be integers, not float32");
  REFUSED(bincount(i, -1), "bincount: the length -1 is negative");
  REFUSED(bincount(i, 3, x), "bincount: the weights have shape (3, 4), but the values (2,)");
  REFUSED(histogram(x, 0), "histogram: needs at least 1 bin, but got 0");
  REFUSED(histogram(x, 2, {.range = std::pair{1.0, 0.0}}), "the range from 1 to 0");
  REFUSED(x(x), "slice: an array of indices must hold integers or booleans, not float32");
  REFUSED(x(i > 0), "slice: a mask of shape (2,) cannot index axes of shape (3,)");
  REFUSED(x(i, zeros({3}, int32)), "slice: cannot broadcast (2,) with (3,)");
  REFUSED(x(i, i, i), "too many indices for shape (3, 4): got 3");
  REFUSED(x.at(i) = ones({3}), "at: cannot broadcast (3,) to (2, 4)");
  Array counts = i;
  REFUSED(counts.at(i) += 0.5, "cannot store a result of type float64 in an array of type int32");
}

TEST_CASE("a loop's body may sort and scatter") {
  ON_EACH_BACKEND();
  const Arrays result =
      fori_loop(3, {array({4, 1, 3, 2})}, [](const Array& turn, const Arrays& state) {
        Array x = sort(state[0]);
        x.at(turn) += 10;
        return Arrays{x};
      });
  CHECK(equal(result[0], {2, 4, 21, 13}));
}

}  // namespace
}  // namespace lazuli::test
