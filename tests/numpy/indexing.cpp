// Reading and assigning through NumPy's basic indexing.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

using Bound = std::optional<std::int64_t>;

std::string python_bound(Bound bound) { return bound ? text(*bound) : ""; }

TEST_CASE("slices clamp and count as Python's do") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.arange(5, dtype='int32')");
  const std::vector<Bound> bounds = {{}, 0, 2, 5, 9, -1, -5, -6, INT64_MAX, INT64_MIN};
  for (const Bound step : cases<Bound>({{}, 2, -1, -3, INT64_MAX, INT64_MIN}, {-3})) {
    for (const Bound start : bounds) {
      for (const Bound stop : bounds) {
        numpy.expect(
            x(Slice{start, stop, step}),
            text("x[", python_bound(start), ":", python_bound(stop), ":", python_bound(step), "]"));
        numpy.check();
      }
    }
  }
}

TEST_CASE("positions, new axes and an ellipsis match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((3, 4, 5), 'float32')");
  numpy.expect(x(), "x[()]");
  numpy.expect(x(-1), "x[-1]");
  numpy.expect(x(2, -4, 3), "x[2, -4, 3]");
  numpy.expect(x(ellipsis, 1), "x[..., 1]");
  numpy.expect(x(1, ellipsis, 0, newaxis, Slice{}), "x[1, ..., 0, None, :]");
  numpy.expect(x(newaxis, Slice{{}, {}, -2}, 1, Slice{1, -1}), "x[None, ::-2, 1, 1:-1]");
  numpy.expect(x(Slice{1, {}})(Slice{}, Slice{{}, {}, -1})(0, Slice{{}, {}, 2}),
               "x[1:][:, ::-1][0, ::2]");
  numpy.expect(x.slice({1, Slice{2, 2}}), "x[1, 2:2]");
  numpy.check();
}

TEST_CASE("assignments match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array original = numpy.input("original", "sample((4, 6), 'float32')");
  const Array row = numpy.input("row", "sample(6, 'int16')");
  Array x = original;
  const auto expect = [&](std::string_view statement) {
    numpy.run(text("x = original.copy(); ", statement));
    INFO(statement);
    numpy.expect(std::exchange(x, original), "x");
    numpy.check();
  };
  x.at(Slice{}, 2) = row(Slice{0, 4});
  expect("x[:, 2] = row[:4]");
  x.at(-1, -2) = 7;
  expect("x[-1, -2] = 7");
  x.at(Slice{{}, {}, -2}, Slice{4, 0, -3}) = x(Slice{0, 2}, Slice{0, 2});
  expect("x[::-2, 4:0:-3] = x[:2, :2]");
  x.at(ellipsis, Slice{{}, {}, -1}) = row;
  expect("x[..., ::-1] = row");
  x.at(newaxis, 1) = row(newaxis, newaxis, newaxis);
  expect("x[None, 1] = row[None, None, None]");
  x.at(Slice{3, 1}) = row;
  expect("x[3:1] = row");
  x.at(Slice{1, {}}) += x(Slice{{}, -1});
  expect("x[1:] += x[:-1]");
  x.at(Slice{}, Slice{{}, {}, 2}) -= 1;
  x.at(0) *= row;
  x.at(Slice{{}, {}, -3}, 5) /= 4;
  expect("x[:, ::2] -= 1; x[0] *= row; x[::-3, 5] /= 4");
  numpy.expect(original, "original");
  numpy.check();
}

TEST_CASE("an assigned value takes the target's type") {
  ON_EACH_BACKEND();
  Array x = zeros({4}, int8);
  x.at(0) = 2.9;
  x.at(Slice{1, 3}) = array({-1.5, 1e9});
  CHECK(equal(x, array<std::int8_t>({2, -1, 127, 0})));
}

TEST_CASE("a slice is a value, not an alias") {
  ON_EACH_BACKEND();
  Array x = array({1, 2, 3, 4});
  Array head = x(Slice{0, 2});
  head.at(0) = 8;
  x.at(1) = 9;
  CHECK(equal(x, {1, 9, 3, 4}));
  CHECK(equal(head, {8, 2}));
}

}  // namespace
}  // namespace lazuli::test
