// Graphs that are wide, deep, or outlive what they were made from.
#include "tests/runtime/helpers.hpp"

using namespace lz::test;

namespace {

/// Of `count` separate stored arrays of two ones, every other one a strided view.
lz::Array sum_of_stored(int count) {
  lz::Array total = filled(2, 1);
  for (int i = 1; i < count; ++i) {
    total = total + (i % 2 == 0 ? filled(2, 1) : filled(4, 1)(lz::Slice{{}, {}, 2}));
  }
  return total;
}

lz::Array scaled_transpose() {
  const lz::Array a = lz::array({{1, 2}, {3, 4}});
  const int k = 2;
  return lz::transpose(a) * k;
}

}  // namespace

TEST_CASE("trees that each fit a kernel's parameters can be joined") {
  ON_EACH_BACKEND();
  const int count = GENERATE(30, 127, 256, 600);
  CAPTURE(count);
  CHECK(is_all(sum_of_stored(count) + sum_of_stored(count), 2 * count));
}

TEST_CASE("a shallow tree with thousands of leaves is cut into kernels") {
  ON_EACH_BACKEND();
  std::vector<lz::Array> level;
  for (int i = 0; i < 4096; ++i) level.push_back(filled(2, 1));
  for (std::size_t width = level.size() / 2; width > 0; width /= 2) {
    for (std::size_t i = 0; i < width; ++i) level[i] = level[2 * i] + level[2 * i + 1];
    level.resize(width);
  }
  CHECK(is_all(level[0], 4096));
}

TEST_CASE("many outputs are evaluated together") {
  ON_EACH_BACKEND();
  const lz::Array x = filled(3, 1);
  std::vector<lz::Array> outputs;
  for (int i = 0; i < 1500; ++i) outputs.push_back(x * i);
  lz::eval(outputs);
  int right = 0;
  for (int i = 0; i < 1500; ++i) right += is_all(outputs[i], i) ? 1 : 0;
  CHECK(right == 1500);
}

TEST_CASE("a kernel of many float64 operands launches") {
  ON_EACH_BACKEND();
  const auto term = [] { return filled<double>(20000, 0.5) + filled<double>(20000, 0.5); };
  lz::Array product = term();
  for (int i = 1; i < 32; ++i) product = product * term();
  CHECK(is_all(product, 1));
}

TEST_CASE("a chain of a million additions can be dropped or evaluated") {
  ON_EACH_BACKEND();
  // Arrays with no memory beneath them give the limits on growth the least reason to act.
  const bool is_stored = GENERATE(false, true);
  lz::Array x = is_stored ? filled(1, 0) : lz::zeros({1});
  for (int i = 0; i < 1'000'000; ++i) x = x + 1;
  if (is_stored) {
    CHECK(equal(x, {1'000'000}));
  } else {
    x = lz::Array();
    CHECK(x.size() == 0);
  }
}

TEST_CASE("a value that is used twice at each level is not expanded") {
  ON_EACH_BACKEND();
  lz::Array x = filled<double>(2, 1);
  for (int i = 0; i < 200; ++i) x = x + x;
  CHECK(is_all(x, 0x1p200));
}

TEST_CASE("an expression outlives the locals that it was written with") {
  ON_EACH_BACKEND();
  const auto result = scaled_transpose();
  const lz::Array other = filled(4, -1);
  CHECK(equal(result, {2, 6, 4, 8}));
}
