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
