// Derivatives through loops.
#include <numeric>

#include "tests/gradient/differences.hpp"

namespace lazuli::test {

TEST_CASE("the derivative of a loop, in one piece and by segments") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [turns, size, rolls] =
      GENERATE(table<int, int, bool>({{5, 7, false}, {5, 7, true}, {27, 20000, false}}));
  CAPTURE(turns, size, rolls);
  check_derivatives(
      [count = turns, mixes = rolls](const Arrays& in) -> Arrays {
        const auto body = [&](const Array& turn, const Arrays& s) -> Arrays {
          return {sin(mixes ? roll(s[0], 1, 0) : s[0]) * in[1] + 0.01 * turn * in[0],
                  s[1] + s[0] * take(in[2], turn % 3)};
        };
        const auto step = [&](const Arrays& s, const Arrays& x) -> Arrays {
          return {tanh(s[0] * in[1] + x[0])};
        };
        const Arrays ends = fori_loop(count, {in[0], zeros_like(in[0])}, body);
        const Array drive = expand_dims(linspace(0, 1, count), 1) * in[0];
        return {ends[0], ends[1],
                scan(step, {ends[0]}, {drive}, {.reverse = mixes})[0](Slice{}, Slice{0, 7})};
      },
      {noise({size}, float64, 1), noise({}, float64, 2), noise({3}, float64, 3)});
}

TEST_CASE("draws in a loop are made again, and each call of a compiled gradient has its own") {
  ON_EACH_BACKEND();
  constexpr int turns = 9, paths = 50;
  const auto slope = [](const Arrays& in, Generator& generator) {
    const auto walk = [&](const Arrays& x) {
      const auto step = [&](const Array&, const Arrays& s) {
        return Arrays{s[0] + x[0] * generator.normal({paths})};
      };
      return sum(square(fori_loop(turns, {zeros({paths})}, step)[0]));
    };
    return grad(walk, in);
  };
  const Function compiled = compile(slope);
  Generator generator(4), plain(4);
  for (int call = 0; call < 2; ++call) {
    std::vector<double> ends(paths);
    for (int turn = 0; turn < turns; ++turn)
      std::ranges::transform(ends, plain.normal({paths}).to_vector<double>(), ends.begin(),
                             std::plus());
    const double expected =
        2 * 1.5 * std::inner_product(ends.begin(), ends.end(), ends.begin(), 0.0);
    CHECK(close(compiled({full({}, 1.5f)}, generator)[0], {expected}, {.rtol = 1e-5}));
  }
}

TEST_CASE("a loop's gradient passes only through the states that matter") {
  ON_EACH_LIBRARY_BACKEND();
  const auto opaque = [](const Array& x) {
    return map({.name = "opaque", .parameters = {"x"}, .body = "return x + 1;"}, {x}, float32);
  };
  const auto slope = [](const Arrays& first,
                        const std::function<Arrays(const Array&, const Arrays&)>& step,
                        const std::function<Array(const Array&, const Arrays&)>& loss) {
    const auto f = [&](const Arrays& in) {
      Arrays state = first;
      state.insert(state.begin(), in[0]);
      return sum(loss(in[0], fori_loop(2, state, [&](const Array&, const Arrays& s) {
                        return step(in[0], s);
                      })));
    };
    return grad(f, {ones({2, 2})})[0];
  };
  const auto first_result = [](const Array&, const Arrays& ends) { return ends[0]; };
  const Array one = ones({2, 2});
  const auto all_are = [](double value) { return std::vector(4, value); };
  // A state that nothing reads, one that does not vary, and one that is singular.
  CHECK(equal(slope(
                  {one},
                  [&](const Array&, const Arrays& s) {
                    return Arrays{s[0] * 2, opaque(s[0])};
                  },
                  first_result),
              all_are(4)));
  CHECK(equal(slope(
                  {one},
                  [&](const Array&, const Arrays& s) {
                    return Arrays{s[0] * s[1], opaque(s[1])};
                  },
                  first_result),
              all_are(2)));
  CHECK(equal(slope(
                  {one},
                  [](const Array&, const Arrays& s) {
                    return Arrays{s[0] * 2, inv(s[0])};
                  },
                  first_result),
              all_are(4)));
  CHECK(equal(slope(
                  {}, [&](const Array&, const Arrays& s) { return Arrays{opaque(s[0])}; },
                  [](const Array& x, const Arrays& ends) { return x * stop_gradient(ends[0]); }),
              all_are(3)));
  // The last state varies only from the second turn on: it ends as 5 x.
  CHECK(equal(slope(
                  {one, one},
                  [](const Array& x, const Arrays& s) {
                    return Arrays{s[0], x, 5 * s[1]};
                  },
                  [](const Array&, const Arrays& ends) { return ends[2]; }),
              all_are(5)));
}

TEST_CASE("the turns of a loop add to a half type's gradient in float32") {
  ON_EACH_BACKEND();
  const auto f = [](const Arrays& in) {
    const auto step = [&](const Array&, const Arrays& s) { return Arrays{s[0] + in[0]}; };
    return sum(fori_loop(1000, {zeros({3})}, step)[0]);
  };
  CHECK(equal(grad(f, {ones({3}, bfloat16)})[0], {1000, 1000, 1000}));
}

}  // namespace lazuli::test
