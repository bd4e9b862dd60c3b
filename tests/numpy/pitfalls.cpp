// Views, aliasing, reductions and arithmetic that array libraries are known to get wrong.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

TEST_CASE("an array can be updated from its own transpose") {
  ON_EACH_BACKEND();
  Array x = array({{1, 2}, {3, 4}});
  x += x.T();
  CHECK(equal(x, {2, 5, 5, 8}));

  Oracle numpy;
  Array large = numpy.input("large", "sample((1000, 1000), 'float32')");
  large += large.T();
  CHECK(equal(large, numpy.value("large + large.T")));
}

TEST_CASE("a shift can be stored onto its source") {
  ON_EACH_BACKEND();
  Array x = array({0, 1, 2, 3, 4});
  x = fftshift(x);
  CHECK(equal(x, {3, 4, 0, 1, 2}));
  Array y = array({0, 1, 2, 3, 4});
  y.at(Slice{}) = ifftshift(y);
  CHECK(equal(y, {2, 3, 4, 0, 1}));
}

TEST_CASE("a matrix can be squared into itself") {
  ON_EACH_BACKEND();
  Array x = array({{1.0F, 2.0F}, {3.0F, 4.0F}});
  x = matmul(x, x);
  CHECK(equal(x, {7, 10, 15, 22}));
}

TEST_CASE("a negative stride fuses") {
  ON_EACH_BACKEND();
  CHECK(equal(flip(array({1, 2, 3})) * 10, {30, 20, 10}));
}

TEST_CASE("misaligned slices and odd rows are read rightly") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.arange(1025, dtype='float32')");
  for (const int offset : {1, 2, 3, 4}) {
    numpy.expect(x(Slice{offset, {}}) + 1, text("x[", offset, ":] + 1"));
    numpy.check();
    numpy.expect(x.reshape({25, 41})(Slice{}, Slice{offset, offset + 36}) + 1,
                 text("x.reshape(25, 41)[:, ", offset, ":", offset + 36, "] + 1"));
    numpy.check();
  }
}

TEST_CASE("max and argmax do not skip NaN") {
  ON_EACH_BACKEND();
  const Array x = array({2.0, not_a_number, 9.0, not_a_number});
  CHECK(equal(max(x), {not_a_number}));
  CHECK(equal(argmax(x), {1}));
  CHECK(equal(argmin(x), {1}));
  CHECK(equal(max(array({{1.0, 8.0}, {not_a_number, 2.0}}), 0), {not_a_number, 8}));
}

TEST_CASE("ties go to the first, however far apart") {
  ON_EACH_BACKEND();
  CHECK(equal(argmax(array({1, 6, 6, 6})), {1}));
  std::vector<float> values(2'100'000);
  values[70'001] = values[1'070'001] = values[2'070'001] = 6;
  CHECK(equal(argmax(array(values)), {70'001}));
  CHECK(equal(argmin(-array(values)), {70'001}));
}

TEST_CASE("a float32 sum does not stall, and a mean divides last") {
  ON_EACH_BACKEND();
  CHECK(equal(sum(ones({1 << 25, 2}), 0), {33554432, 33554432}));
  CHECK(equal(mean(ones({1000})), {1}));
  CHECK(equal(mean(ones({49}, complex128)), {1}));
  CHECK(equal(sum(ones({4096}, float16)), {4096}));
}

TEST_CASE("floor division and remainders of negative numbers round down") {
  ON_EACH_BACKEND();
  const Array a = array({-9, 9, 5, INT32_MIN});
  const Array b = array({4, -4, 0, -1});
  CHECK(equal(floor_divide(a, b), {-3, -3, 0, INT32_MIN}));
  CHECK(equal(a % b, {3, -3, 0, 0}));
  CHECK(equal(array({-1.5}) % 4, {2.5}));
}

TEST_CASE("arithmetic takes over a temporary, and leaves a named operand whole") {
  ON_EACH_BACKEND();
  const Array x = array({1.0F, 2.0F});
  const Operand named = x + 1;
  CHECK(equal(named * x, {2, 6}));
  CHECK(equal(x - named, {-1, -1}));
  CHECK(equal(x / named + named, {2.5, 2.0F / 3 + 3}));
  CHECK(equal(Array(x) * Array(x) - x, {0, 2}));
  CHECK(equal(x, {1, 2}));
}

TEST_CASE("a float32 product keeps all its bits") {
  ON_EACH_BACKEND();
  const Array matrix = full({256, 256}, 2049.0F);
  CHECK(equal(matmul(eye(256), matrix), matrix));
}

TEST_CASE("the position of the extreme of narrow integers that were widened") {
  ON_EACH_BACKEND();
  const DType wide = GENERATE(int32, uint32, uint64);
  const Array x = (arange(20001) == 2).astype(uint8), y = 1 - x;
  eval(x, y);
  CHECK(equal(argmax(x.astype(wide)), {2}));
  CHECK(equal(argmin(y.astype(wide)), {2}));
}

TEST_CASE("searches, bins and determinants do not round or overflow on the way") {
  ON_EACH_BACKEND();
  CHECK(equal(searchsorted(array({0.1F, 0.2F}), 0.1, Side::right), {0}));
  CHECK(equal(searchsorted(array({0.1F, 0.2F}), 0.1F, Side::right), {1}));
  CHECK(equal(searchsorted(array({1 << 24, (1 << 24) + 1}), 0x1p24F, Side::right), {1}));
  for (const double width : {1e-39, 3e36}) {
    const Array middles = ((arange(-100, 100) + 0.5) * width).astype(float32);
    const Histogram found = histogram(middles, 200, {.range = {{-100 * width, 100 * width}}});
    CHECK(equal(found.counts, std::vector(200, 1)));
  }
  CHECK(close(det(eye(4) * array({1e200, 1e200, 1e-200, 1e-200})), {1.0}, {.rtol = 1e-15}));
  REFUSED(nanargmax(ones({300}), {}, {.dtype = uint8}), "cannot hold the positions of 300");
}

}  // namespace
}  // namespace lazuli::test
