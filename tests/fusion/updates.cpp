// Updates that write into their base's memory.
#include "tests/fusion/reference.hpp"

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
