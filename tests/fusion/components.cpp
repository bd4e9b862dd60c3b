// Arrays of a few components that are stacked and then sliced again.
#include "graph/base/text.hpp"
#include "tests/fusion/reference.hpp"
#include "tests/support/oracle.hpp"

using namespace lazuli::test;
using lz::Array;
using lz::Slice;
using lz::graph::text;

namespace {

constexpr std::int64_t many =
    90001;  // from 2^18 elements on, a plan knows which component is which

Array component(const Array& x, int axis, int which) {
  return axis == 0 ? x(which) : x(Slice{}, which);
}

/// Two stages of a Runge-Kutta method for a system like Lorenz's, in wrapping integers.
Array step(const Array& state, int axis) {
  const auto slope = [axis](const Array& s) {
    const Array x = component(s, axis, 0), y = component(s, axis, 1), z = component(s, axis, 2);
    return lz::stack({10 * (y - x), x * (28 - z) - y, x * y - 3 * z}, axis);
  };
  const Array first = slope(state);
  return state + first + 2 * slope(state + 3 * first);
}

}  // namespace

TEST_CASE("the stages of a step over stacked components fuse") {
  ON_EACH_BACKEND();
  const int axis = GENERATE(0, 1);
  Oracle numpy;
  numpy.run(text("axis = ", axis, R"(
def slope(s):
    x, y, z = np.moveaxis(s, axis, 0)
    return np.stack([10 * (y - x), x * (28 - z) - y, x * y - 3 * z], axis)
def step(s):
    return s + slope(s) + 2 * slope(s + 3 * slope(s))
)"));
  const Array start = numpy.input(
      "s", text("np.moveaxis(rng.integers(-9, 9, (3, ", many, "), 'int32'), 0, axis).copy()"));
  const Array end = step(step(start, axis), axis);
  CHECK(lz::explain({end}).steps.size() == 1);
  numpy.expect(end, "step(step(s))");

  const Array held = step(start, axis), later = step(held, axis);
  lz::eval(held, later);
  numpy.expect(held, "step(s)");
  numpy.expect(later, "step(step(s))");

  const auto body = [axis](const Array&, const lz::Arrays& s) {
    return lz::Arrays{step(s[0], axis)};
  };
  numpy.expect(lz::fori_loop(3, {start}, body)[0], "step(step(step(s)))");
  numpy.check();
}

TEST_CASE("components may be assigned, broadcast, shifted and read whole") {
  ON_EACH_BACKEND();
  Oracle numpy;
  Array u = numpy.input("u", text("rng.integers(-9, 9, (", many, ", 2, 4)).astype('float32')"));
  const Array weights = numpy.input("w", "np.float32([1, 2, 3, 4])");
  u.at(lz::ellipsis, 3) = u(lz::ellipsis, 0) * 2;
  u.at(lz::ellipsis, 1) = 5;
  const Array v = lz::where(u > 0, u * weights, -u).astype(lz::float64);
  const lz::Arrays results = {
      lz::roll(v(lz::ellipsis, 3), 1, 0) - v(lz::ellipsis, 1) * v(lz::ellipsis, 2),
      v(lz::ellipsis, Slice{2, 3}) + v(lz::ellipsis, Slice{0, 2}), lz::sum(v, 2), v(Slice{}, 1)};
  lz::eval(results);
  numpy.run(
      "u[..., 3] = u[..., 0] * 2; u[..., 1] = 5; v = np.where(u > 0, u * w, -u).astype('float64')");
  numpy.expect(results[0], "np.roll(v[..., 3], 1, 0) - v[..., 1] * v[..., 2]");
  numpy.expect(results[1], "v[..., 2:3] + v[..., :2]");
  numpy.expect(results[2], "v.sum(2)");
  numpy.expect(results[3], "v[:, 1]");
  numpy.check();
}

TEST_CASE("the planes of a lattice are shifted by one kernel") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array f = numpy.input("f", "rng.integers(-9, 9, (9, 20, 30))");
  const Array relaxed = f * lz::sum(f, 0) - f;
  lz::Arrays planes;
  for (int q = 0; q < 9; ++q) planes.push_back(lz::roll(relaxed(q), q - 4, 1));
  const Array streamed = lz::stack(planes);
  CHECK(lz::explain({streamed}).steps.size() == 2);
  numpy.expect(streamed, "np.stack([np.roll((f * f.sum(0) - f)[q], q - 4, 1) for q in range(9)])");
  numpy.check();
}
