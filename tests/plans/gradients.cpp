// Gradients fuse as other work does, and keep little.
#include "tests/plans/planning.hpp"

namespace lazuli::test {

TEST_CASE("the delta of a mean over 2^30 paths stores no path") {
  ON_PLANNED_H100();
  Generator generator(1);
  const auto price = [&](const Arrays& in) {
    return mean(maximum(in[0] * exp(0.3f * generator.normal({1 << 30})) - 105, 0));
  };
  const auto [value, delta] = value_and_grad(price, {stored({})});
  CHECK(explain({value, delta[0]}).peak_bytes < 1 << 20);
}

TEST_CASE("the gradient of a filter by its input runs in tiles, and stores no window") {
  ON_PLANNED_H100();
  for (const Shape& taps : {Shape{9}, Shape{300}, Shape{6, 6}, Shape{15, 15}, Shape{3, 4, 5}}) {
    const int rank = static_cast<int>(taps.size());
    const Array x = stored(rank == 1   ? Shape{1 << 22}
                           : rank == 2 ? Shape{2000, 2000}
                                       : Shape{160, 160, 160});
    const auto energy = [&](const Arrays& in) {
      Array windows = in[0];
      for (int axis = 0; axis < rank; ++axis)
        windows = sliding_window(windows, taps[axis], 1, axis);
      const Axes along_taps = rank == 1 ? Axes{1} : rank == 2 ? Axes{2, 3} : Axes{3, 4, 5};
      return sum(square(sum(windows * stored(taps), along_taps)));
    };
    const Report report = explain(grad(energy, {x}));
    CAPTURE(report);
    CHECK(report.steps.size() == 2);
    CHECK(mentions(report.steps.back().route, "inputs in tiles"));
  }
}

TEST_CASE("the gradient of a small filter moves little more than its image") {
  ON_PLANNED_H100();
  const Array x = stored({2000, 2000});
  for (const std::int64_t side : {3, 4, 5}) {
    const auto energy = [&](const Arrays& in) {
      const Array windows = sliding_window(sliding_window(in[0], side, 1, 0), side, 1, 1);
      return sum(square(sum(windows * stored({side, side}), {2, 3})));
    };
    const Report report = explain(grad(energy, {x}));
    CAPTURE(side, report);
    CHECK(report.peak_bytes < 3 * x.size() * sizeof(float));
  }
}

TEST_CASE("a loop of n turns keeps about twice the square root of n states") {
  ON_PLANNED_H100();
  const Array x = stored({1 << 20});
  const auto last = [](const Arrays& in) {
    return sum(
        fori_loop(10000, in, [](const Array&, const Arrays& s) { return Arrays{sin(s[0])}; })[0]);
  };
  CHECK(explain(grad(last, {x})).peak_bytes < 210 * std::size_t{4 << 20});
}

}  // namespace lazuli::test
