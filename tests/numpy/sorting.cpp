// Sorts, selections and searches, on each route: in registers, in a block, and by radix.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

/// `hard` has many ties, and every special value. `order` is a stable sort in either direction.
constexpr const char* sort_helpers = R"(
def hard(shape, dtype):
    x = sample(shape, dtype)
    odd = special(dtype)
    odd = np.append(odd, -odd[-1:]) if odd.dtype.kind == 'f' else odd  # a negative NaN
    return np.where(rng.random(shape) < 0.3, rng.choice(odd, shape), x).astype(dtype)
def order(x, axis=-1, descending=False):
    x = x.astype('float32') if x.dtype == bfloat16 else x
    if not descending:
        return np.argsort(x, axis, kind='stable')
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind='stable'), axis)
)";

struct SortCase {
  const char* shape;
  DType dtype;
  int axis = -1;
  bool descending = false;
};

void check_sorts(const std::vector<SortCase>& all) {
  Oracle numpy;
  numpy.run(sort_helpers);
  for (const SortCase& c : all) {
    INFO(c.shape << ' ' << c.dtype << " axis " << c.axis << " descending " << c.descending);
    const Array x = numpy.input("x", text("hard(", c.shape, ", '", c.dtype, "')"));
    numpy.run(text("at = order(x, ", c.axis, ", ", c.descending ? "True" : "False", ")"));
    const SortOptions options{.axis = c.axis, .descending = c.descending};
    numpy.expect(sort(x, options), text("np.take_along_axis(x, at, ", c.axis, ")"));
    numpy.expect(argsort(x, options), "at");
    numpy.check();
  }
}

struct TopCase {
  const char* shape;
  DType dtype;
  int k;
  int axis = -1;
  bool largest = true;
};

void check_top_k(const std::vector<TopCase>& all) {
  Oracle numpy;
  numpy.run(sort_helpers);
  for (const TopCase& c : all) {
    INFO(c.shape << ' ' << c.dtype << " k " << c.k);
    const Array x = numpy.input("x", text("hard(", c.shape, ", '", c.dtype, "')"));
    numpy.run(text("at = order(x, ", c.axis, ", ", c.largest ? "True" : "False", ").take(range(",
                   c.k, "), ", c.axis, ")"));
    const TopK top = top_k(x, c.k, {.axis = c.axis, .largest = c.largest});
    numpy.expect(top.values, text("np.take_along_axis(x, at, ", c.axis, ")"));
    numpy.expect(top.indices, "at");
    numpy.check();
  }
}

TEST_CASE("sorts on chip are stable, and put NaN last") {
  ON_EACH_BACKEND();
  check_sorts({{"(150, 7)", float32},
               {"(3, 70, 2)", float64, 1, true},
               {"(2, 1100)", int16, -1, true},
               {"(5, 6)", complex64, 0}});
}

TEST_CASE("radix sorts are stable, and put NaN last") {
  ON_EACH_BACKEND();
  check_sorts({{"(2, 40001)", float32, -1, true}, {"(70001,)", int8}});
}

TEST_CASE("top_k gives the first of equal values, from short rows and long") {
  ON_EACH_BACKEND();
  check_top_k({{"(9, 300)", float32, 5}, {"(2500, 2)", int64, 40, 0, false}});
}

TEST_CASE("sorts take empty arrays and single elements") {
  ON_EACH_BACKEND();
  check_sorts({{"(0, 3)", float32}, {"(3, 0)", complex64}, {"(3, 1)", float32}});
  check_top_k({{"(3, 4)", float32, 0}, {"(0, 4)", float32, 2}});
}

TEST_CASE("sorts of every type", "[gpu][sweep]") {
  ON_EACH_BACKEND();
  for (const DType dtype : all_types) {
    DYNAMIC_SECTION(dtype) {
      check_sorts({{"(300, 25)", dtype},
                   {"(33, 1000)", dtype, -1, true},
                   {"(3, 4096)", dtype},
                   {"(1000003,)", dtype},
                   {"(20000, 3)", dtype, 0, true}});
      check_top_k({{"(70, 1024)", dtype, 16}, {"(2, 300001)", dtype, 100, -1, false}});
    }
  }
}

TEST_CASE("sorts of lengths on both sides of each route's limit", "[gpu]") {
  ON_EACH_BACKEND();
  for (const char* shape :
       {"(999, 2)", "(500, 32)", "(99, 33)", "(40, 257)", "(9, 2049)", "(5, 8192)", "(5, 8193)",
        "(3, 16384)", "(700, 16385)", "(30000001,)"}) {
    check_sorts({{shape, float32}});
    check_top_k({{shape, float32, 1}, {shape, float32, 2}});
  }
  check_top_k(
      {{"(7, 5000)", float32, 256}, {"(7, 5000)", float32, 257}, {"(99999,)", float32, 999}});
}

TEST_CASE("a sort reaches past 2^31 elements", "[gpu]") {
  ON_GPU();
  constexpr std::int64_t each = (1 << 23) + 1, count = 256 * each;
  const Array x = (arange(count) % 256).astype(uint8), rank = arange(count);
  CHECK(all(sort(x) == floor_divide(rank, each)).item<bool>());
  CHECK(all(argsort(x) == rank % each * 256 + floor_divide(rank, each)).item<bool>());
  CHECK(equal(median(x), {127.5}));
  CHECK(equal(top_k(x, 2).indices, {255, 511}));
  CHECK(all(bincount(x, 256) == each).item<bool>());
}

TEST_CASE("median and quantile of short rows") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(
      "x = sample((4, 3, 10), 'float32'); x[1, 1, 4] = x[2, 0] = np.nan; x[0, 0, 0] = np.inf");
  const Array x = numpy.value("x");
  numpy.expect(x - median(x, 2, {.keepdims = true}), "x - np.median(x, 2, keepdims=True)");
  numpy.expect(quantile(x, 0.3, 2), "np.quantile(x, 0.3, 2)", summed);
  numpy.check();
  numpy.expect(nanmedian(x, 2), "np.nanmedian(x, 2)");
  const Array n = numpy.input("n", "sample((4, 3, 5), 'int16')");
  const Array q = numpy.input("q", "np.array([[0, 0.25], [0.9, 1]])");
  numpy.expect(quantile(n, q, {0, 2}, {.keepdims = true}),
               "np.quantile(n, q, (0, 2), keepdims=True)", summed);
  numpy.expect(median(zeros({0, 2}), 0), "np.full(2, np.nan, 'float32')");
  numpy.check();
  CHECK(equal(quantile(array({1.0, 2.0}), array({-0.1, 0.5, 2.0})),
              {not_a_number, 1.5, not_a_number}));
}

TEST_CASE("median and quantile of long rows") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("x = sample((3, 20000), 'float32'); x[1] = np.round(x[1] + 2); x[2, 77] = np.nan");
  const Array x = numpy.value("x");
  numpy.expect(median(x, 1), "np.median(x, 1)");
  numpy.check();
  if (is_emulated()) return;
  for (const double q : {0.0, 0.37, 1.0}) {
    numpy.expect(quantile(x, q, 1), text("np.quantile(x.astype(float), ", q, ", 1)"),
                 {.ulps = 2, .any_zero = true, .any_type = true});
    numpy.check();
  }
  const Array y = numpy.input("y", "x.T.astype(float)");
  numpy.expect(nanquantile(y, array({0.1, 0.5}), 0), "np.nanquantile(y, [0.1, 0.5], 0)", summed);
  numpy.check();
}

TEST_CASE("searchsorted, interp and unique") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(sort_helpers);
  for (const DType dtype : cases<DType>({float32, int8, complex64}, {float32})) {
    const Array a = numpy.input("a", text("np.sort(hard(21, '", dtype, "'))"));
    const Array v = numpy.input("v", text("hard((4, 50), '", dtype, "')"));
    numpy.expect(searchsorted(a, v), "np.searchsorted(a, v)");
    numpy.expect(searchsorted(a, v, Side::right), "np.searchsorted(a, v, 'right')");
    numpy.check();
  }
  const Array x =
      numpy.input("x", "np.append(sample(50, 'float64') * 2, [np.nan, np.inf, 0, -1, 2])");
  numpy.expect(interp(x, array({-1, 0, 0, 2}), array({3.0, 1.0, 5.0, -2.0})),
               "np.interp(x, [-1, 0, 0, 2], [3, 1, 5, -2])", summed);
  numpy.expect(unique(numpy.input("u", "np.tile(special('float32'), 2)")), "np.unique(u)",
               {.any_zero = true});
  numpy.check();
  CHECK(equal(searchsorted(array({1, 2, 3}), 2.5), {2}));
  CHECK(equal(searchsorted(ones({3}, uint8), 300), {3}));
  CHECK(equal(searchsorted(zeros({0}), 1), {0}));
  CHECK(unique(zeros({0, 2})).shape() == Shape{0});
}

TEST_CASE("sorts and searches refuse bad arguments") {
  const Array x = ones({3, 4});
  REFUSED(sort(x, {.axis = 2}), "sort: axis 2 is out of range");
  REFUSED(top_k(x, 5), "top_k: k = 5 is not from 0 to 4, the extent of axis 1 of shape (3, 4)");
  REFUSED(top_k(x, -1), "top_k: k = -1");
  REFUSED(quantile(x, 1.5), "quantile: q = 1.5 is not from 0 to 1");
  REFUSED(median(x.astype(complex64)), "median: is not defined for complex64");
  REFUSED(median(x, 0, {.dtype = int32}), "median: dtype must be a real floating type, not int32");
  REFUSED(searchsorted(x, 1),
          "searchsorted: the sorted array must have 1 axis, but has shape (3, 4)");
  REFUSED(interp(x, ones({3}), ones({4})), "have shapes (3,) and (4,)");
}

}  // namespace
}  // namespace lazuli::test
