// Updates that write into their base's memory.
#include <random>

#include "graph/base/text.hpp"
#include "tests/fusion/reference.hpp"
#include "tests/programs/generator/random_program.hpp"
#include "tests/support/oracle.hpp"

using namespace lazuli::test;

TEST_CASE("a small update of an array that nothing else holds is made in place") {
  ON_EACH_BACKEND();
  std::vector<double> expected = scrambled(64);
  lz::Array x = stored(expected, {64});
  const void* const address = x.data();
  x.at(lz::Slice{1, 9}) = x(lz::Slice{0, 8});
  CHECK(x.data() == address);
  std::copy_backward(expected.begin(), expected.begin() + 8, expected.begin() + 9);
  CHECK(equal(x, expected));
}

TEST_CASE("a long chain of updates leaves every value that is still held") {
  ON_EACH_BACKEND();
  const std::vector<double> start = scrambled(60);
  std::vector<double> expected = start;
  std::vector<double> expected_halfway;
  const lz::Array original = stored(start, {20, 3});
  lz::Array x = original;
  lz::Array halfway;
  for (int row = 1; row < 20; ++row) {
    x.at(row) += x(row - 1);
    for (int column = 0; column < 3; ++column)
      expected[3 * row + column] += expected[3 * row - 3 + column];
    if (row != 10) continue;
    halfway = x;
    expected_halfway = expected;
  }
  if (GENERATE(false, true)) lz::eval(x, halfway);
  CHECK(equal(x, expected));
  CHECK(equal(halfway, expected_halfway));
  CHECK(equal(original, start));
}

TEST_CASE("many pieces are joined by writing each once") {
  ON_EACH_BACKEND();
  const lz::Array piece = lz::array({1.0F, 2.0F});
  std::vector<lz::Array> pieces;
  std::vector<double> expected;
  for (int i = 0; i < 700; ++i) {
    pieces.push_back(piece * i);
    expected.insert(expected.end(), {1.0 * i, 2.0 * i});
  }
  lz::reset_stats();
  CHECK(equal(lz::stack(pieces), expected));
  CHECK(lz::stats().kernels_compiled <= 4);
}

TEST_CASE("a recurrence over rows or columns takes many turns in a kernel") {
  ON_EACH_BACKEND();
  const int axis = GENERATE(0, 1);
  constexpr int turns = 150;
  Oracle numpy;
  const lz::Array x = numpy.input(
      "x", lz::graph::text("np.moveaxis(np.arange(150 * 37).reshape(150, 37), 0, ", axis, ")"));
  const auto at = [axis](lz::Array& y, int j) {
    return axis == 0 ? y.at(j) : y.at(lz::Slice{}, j);
  };
  const auto of = [axis](const lz::Array& y, int j) {
    return axis == 0 ? y(j) : y(lz::Slice{}, j);
  };
  lz::reset_stats();
  lz::Array forward = x, back = lz::zeros_like(x);
  for (int j = 2; j < turns; ++j)
    at(forward, j) = of(forward, j - 1) * 3 - of(forward, j - 2) + of(x, j);
  lz::eval(forward);
  for (int j = turns - 2; j >= 0; --j) {
    at(back, j) = of(back, j + 1) * 5;
    at(back, j) += of(forward, j);  // the same place again, which must come second
  }
  lz::eval(back);
  CHECK(lz::stats().kernel_launches < turns / 2);
  numpy.run(lz::graph::text("f = x.copy(); b = np.zeros_like(x); F, B, X = (np.moveaxis(a, ", axis,
                            ", 0) for a in (f, b, x))\n"
                            "for j in range(2, 150): F[j] = F[j - 1] * 3 - F[j - 2] + X[j]\n"
                            "for j in range(148, -1, -1): B[j] = B[j + 1] * 5 + F[j]\n"));
  numpy.expect(forward, "f");
  numpy.expect(back, "b");
  numpy.check();
}

TEST_CASE("random assignments to rows, columns and elements give what a plain array does") {
  ON_EACH_BACKEND();
  constexpr int side = 24;
  for (const std::uint64_t seed : seeds(2)) {
    CAPTURE(seed);
    std::mt19937 dice(seed);
    const auto pick = [&dice](int count) { return static_cast<int>(dice() % count); };
    std::vector<double> plain = scrambled(std::int64_t{side} * side), plain_held;
    lz::Array x = stored(plain, {side, side}, lz::float64), held;
    for (int turn = 0, axis = 0, last = 0; turn < 120; ++turn) {
      if (pick(25) == 0) axis = pick(3);  // 2 stands for single elements
      const int to = pick(4) == 0 ? last : pick(side), from = pick(5) == 0 ? pick(side) : last;
      const auto line = [axis](int which) -> std::array<lz::Index, 2> {
        if (axis == 2) return {which, 3};
        return axis == 0 ? std::array<lz::Index, 2>{which, lz::Slice{}}
                         : std::array<lz::Index, 2>{lz::Slice{}, which};
      };
      const auto place = [axis](int which, int i) {
        return axis == 1 ? i * side + which : which * side + (axis == 2 ? 3 : i);
      };
      const bool is_flipped = axis != 2 && pick(6) == 0;
      const lz::Array source = x(line(from)[0], line(from)[1]);
      x.at(line(to)[0], line(to)[1]) = turn - (is_flipped ? lz::flip(source) : source);
      const std::vector<double> old = plain;
      for (int i = 0; i < side; ++i)
        plain[place(to, i)] = turn - old[place(from, is_flipped ? side - 1 - i : i)];
      last = to;
      if (pick(60) == 0) std::tie(held, plain_held) = std::pair(x, plain);
      if (pick(90) == 0) lz::eval(x);
    }
    CHECK(equal(x, plain));
    CHECK(equal(held, plain_held));
  }
}
