#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

TEST_CASE("reshapes and permutations match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((2, 3, 1, 4), 'float32')");
  numpy.expect(x.reshape({-1, 6}), "x.reshape(-1, 6)");
  numpy.expect(flatten(x.T()), "x.T.flatten()");
  numpy.expect(transpose(x, {1, -1, 0, 2}).reshape({2, 12}),
               "x.transpose(1, -1, 0, 2).reshape(2, 12)");
  numpy.expect(swapaxes(x, 0, -1), "np.swapaxes(x, 0, -1)");
  numpy.expect(moveaxis(x, 0, 2), "np.moveaxis(x, 0, 2)");
  numpy.expect(moveaxis(x, -1, 1), "np.moveaxis(x, -1, 1)");
  numpy.expect(squeeze(x), "np.squeeze(x)");
  numpy.expect(squeeze(expand_dims(x, -1), 2), "np.squeeze(np.expand_dims(x, -1), 2)");
  numpy.expect(broadcast_to(x, {2, 2, 3, 5, 4}), "np.broadcast_to(x, (2, 2, 3, 5, 4))");
  numpy.expect(flip(x), "np.flip(x)");
  numpy.expect(flip(x, {0, -1}), "np.flip(x, (0, -1))");
  numpy.expect(flip(x, std::vector<int>{}), "np.flip(x, ())");
  numpy.check();
}

TEST_CASE("view reads the same bytes as another type") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((4, 6), 'float32')");
  numpy.expect(x.view(complex64), "x.view('complex64')");
  numpy.expect((x * 2).view(int32) >> 23, "(x * 2).view('int32') >> 23");
  numpy.expect(x.T().view(uint8), "x.T.copy().view('uint8')");
  numpy.expect(x(Slice{}, Slice{1, 5}).view(complex64) + 1, "x[:, 1:5].view('complex64') + 1");
  numpy.expect(x.view(boolean), "x.view('uint8') != 0");
  numpy.check();
}

TEST_CASE("roll, tile and repeat match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((3, 5), 'int16')");
  for (const std::int64_t shift : {0L, 2L, -1L, 13L, INT64_MAX, INT64_MIN}) {
    numpy.expect(roll(x, shift, 1), text("np.roll(x, ", shift, " % 5, 1)"));
  }
  numpy.expect(roll(x, {1, -2}, {0, 1}), "np.roll(x, (1, -2), (0, 1))");
  numpy.expect(roll(x, {1, 3}, -1), "np.roll(x, (1, 3), -1)");
  numpy.expect(roll(x, 2, all_axes), "np.roll(x, 2, (0, 1))");
  numpy.expect(tile(x, 2), "np.tile(x, 2)");
  numpy.expect(tile(x, {2, 3, 1}), "np.tile(x, (2, 3, 1))");
  numpy.expect(tile(x, {0, 2}), "np.tile(x, (0, 2))");
  numpy.expect(repeat(x, 2, -1), "np.repeat(x, 2, -1)");
  numpy.expect(repeat(x.T(), 3, 0), "np.repeat(x.T, 3, 0)");
  numpy.expect(repeat(x, 0, 0), "np.repeat(x, 0, 0)");
  numpy.check();
}

TEST_CASE("concatenate and stack match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((3, 4), 'float32')");
  const Array y = numpy.input("y", "sample((3, 2), 'int32')");
  numpy.expect(concatenate({x, y, x}, -1), "np.concatenate([x, y, x], -1)");
  numpy.expect(concatenate({y, y(Slice{0, 0}), -y}) * 2, "np.concatenate([y, y[:0], -y]) * 2");
  numpy.expect(concatenate({x}), "x");
  numpy.expect(stack({x, x + 1}, 1), "np.stack([x, x + 1], 1)");
  numpy.expect(stack({x(0, 0), x(1, 1), x(2, 2)}), "np.diag(x)");
  std::vector<Array> many;
  for (int i = 0; i < 1500; ++i) many.push_back(y(i % 3) + i);
  numpy.expect(stack(many), "np.stack([y[i % 3] + i for i in range(1500)])");
  numpy.check();
}

TEST_CASE("pad matches NumPy in every mode, however wide") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((3, 1, 4), 'float32')");
  const std::vector<std::pair<PadMode, std::string_view>> modes = {
      {PadMode::constant, "constant"},
      {PadMode::edge, "edge"},
      {PadMode::reflect, "reflect"},
      {PadMode::symmetric, "symmetric"},
      {PadMode::wrap, "wrap"}};
  for (const auto& [mode, name] : modes) {
    numpy.expect(pad(x, {{2, 1}}, {.mode = mode}), text("np.pad(x, (2, 1), '", name, "')"));
    numpy.expect(pad(x, {{11, 14}, {0, 7}}, {.mode = mode, .axes = {-1, 0}}),
                 text("np.pad(x, ((0, 7), (0, 0), (11, 14)), '", name, "')"));
  }
  numpy.expect(pad(x, {{2, 1}}, {.value = -inf}), "np.pad(x, (2, 1), constant_values=-np.inf)");
  numpy.expect(pad(x(Slice{0, 0}), {{1, 1}}), "np.pad(x[:0], 1)");
  numpy.check();
}

TEST_CASE("sliding windows match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("windows = np.lib.stride_tricks.sliding_window_view");
  const Array x = numpy.input("x", "sample((7, 10), 'float32')");
  numpy.expect(sliding_window(x, 4), "windows(x, 4, -1)");
  numpy.expect(sliding_window(x, 3, 2, 0), "windows(x, 3, 0)[::2]");
  numpy.expect(sliding_window(x, 10, INT64_MAX), "windows(x, 10, -1)");
  numpy.check();
}

TEST_CASE("take wraps negative indices, and clamps the rest") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((4, 5, 3), 'float32')");
  const Array i = numpy.input("i", "np.array([[0, -1, 2], [3, 3, -4]], 'int8')");
  numpy.expect(take(x, i), "np.take(x, i, 0)");
  numpy.expect(take(x * 2, i, 1), "np.take(x * 2, i, 1)");
  numpy.expect(take(x, i(0, 1), -1), "np.take(x, -1, -1)");
  numpy.expect(take(x, i(Slice{0, 0}), 1), "np.take(x, i[:0], 1)");
  numpy.expect(take(x, array({INT64_MIN, -5L, 4L, INT64_MAX})), "x[[0, 0, 3, 3]]");
  numpy.expect(take(x, array({0UL, 1UL, 1UL << 32, UINT64_MAX})), "x[[0, 1, 3, 3]]");
  const Array order = numpy.input("order", "np.argsort(x, 1)");
  numpy.expect(take_along_axis(x, order, 1), "np.sort(x, 1)");
  numpy.expect(take_along_axis(x, order(Slice{0, 1}), 1), "np.take_along_axis(x, order[:1], 1)");
  numpy.check();
}

TEST_CASE("triangles and diagonals match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((2, 3, 5), 'complex64')");
  for (const int k : {-4, -1, 0, 2, 5}) {
    numpy.expect(tril(x, k), text("np.tril(x, ", k, ")"));
    numpy.expect(triu(x, k), text("np.triu(x, ", k, ")"));
    numpy.expect(diag(x(1), k), text("np.diag(x[1], ", k, ")"));
  }
  for (const int k : {-2, 0, 2}) numpy.expect(diag(x(0, 0), k), text("np.diag(x[0, 0], ", k, ")"));
  numpy.expect(tril(x, INT64_MAX), "x");
  numpy.expect(triu(x, INT64_MIN), "x");
  numpy.expect(tril(real(x(0, 0)) > 0), "np.tril(x[0, 0].real > 0)");
  numpy.check();
}

TEST_CASE("arrays of eight axes need no ninth") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((2, 3, 2, 2, 2, 2, 2, 3), 'int32')");
  numpy.expect(repeat(x, 2, 1), "np.repeat(x, 2, 1)");
  numpy.expect(tile(x, {2, 2}), "np.tile(x, (2, 2))");
  numpy.expect(take(x, array({2, 0}), -1), "np.take(x, [2, 0], -1)");
  numpy.expect(tril(x) + x.T().T(), "np.tril(x) + x");
  numpy.expect(argmax(x.T(), {0, 1}), "x.T.reshape(6, 2, 2, 2, 2, 3, 2).argmax(0)");
  numpy.expect(x.view(int16), "x.view('int16')");
  numpy.check();
}

TEST_CASE("rearranging moves elements of every width") {
  ON_EACH_BACKEND();
  Oracle numpy;
  for (const DType dtype : all_types) {
    const Array x = numpy.input("x", text("sample((5, 7), '", dtype, "')"));
    numpy.expect(pad(roll(concatenate({x, flip(x)}).T(), 3, 1), {{1, 0}}),
                 "np.pad(np.roll(np.concatenate([x, np.flip(x)]).T, 3, 1), (1, 0))");
  }
  numpy.check();
}

TEST_CASE("a lone number pads both ends, unless it is named") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((2, 3), 'int32')");
  numpy.expect(pad(x, 2), "np.pad(x, 2)");
  numpy.expect(pad(x, {{2}}), "np.pad(x, [[2]])");
  numpy.expect(pad(x, {{1}, {2}}), "np.pad(x, [[1], [2]])");
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
  numpy.expect(pad(x, {{.before = 2}}), "np.pad(x, [[2, 0]])");
#pragma GCC diagnostic pop
  numpy.check();
}

}  // namespace
}  // namespace lazuli::test
