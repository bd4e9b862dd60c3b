// Rolled, padded and joined rows, and sliding windows, at lengths where the CPU reads them in runs.
#include "tests/numpy/common.hpp"
#include "tests/support/library_routes.hpp"

namespace lazuli::test {

TEST_CASE("long rows are padded in every mode, for elements of every width") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [mode, name, dtype] =
      GENERATE(table<PadMode, std::string, DType>({{PadMode::constant, "constant", float32},
                                                   {PadMode::edge, "edge", int8},
                                                   {PadMode::reflect, "reflect", complex128},
                                                   {PadMode::symmetric, "symmetric", int16},
                                                   {PadMode::wrap, "wrap", float64}}));
  Oracle numpy;
  for (const int length : {32, 257, 700}) {
    const Array x = numpy.input("x", text("sample((3, ", length, "), '", dtype, "')"));
    for (const auto& [before, after] : {PadWidth{1, 1}, {0, 300}, {256, 0}, {1501, 2903}}) {
      numpy.expect(pad(x, {{1, 2}, {before, after}}, {.mode = mode}),
                   text("np.pad(x, ((1, 2), (", before, ", ", after, ")), '", name, "')"));
    }
    numpy.check();
  }
}

TEST_CASE("long rows roll by any shift, alone and inside other work") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((40, 600), 'int32') % 100");
  for (const int shift : {0, 1, -1, 255, 256, 344, -599, 1900}) {
    const Array rolled = roll(x, shift, 1);
    const std::string expected = text("np.roll(x, ", shift, ", 1)");
    numpy.expect(rolled - roll(x, 1, 0), expected + " - np.roll(x, 1, 0)");
    numpy.expect(argmax(rolled, 1), text("np.argmax(", expected, ", 1)"));
    numpy.expect(sum(roll(x, shift, 1), 0), text("np.sum(", expected, ", 0)"));
    numpy.expect(roll(x(Slice{2, 9}, Slice{7, 400}), shift, 1),
                 text("np.roll(x[2:9, 7:400], ", shift, ", 1)"));
    numpy.expect(roll(flip(x, 1), shift, 1), text("np.roll(x[:, ::-1], ", shift, ", 1)"));
    numpy.expect(flip(roll(x, shift, 1), 1), expected + "[:, ::-1]");
    numpy.expect(roll(x.T(), shift, 1), text("np.roll(x.T, ", shift, ", 1)"));
    numpy.expect(roll(concatenate({x, 2 * x}, 1), shift, 1),
                 text("np.roll(np.concatenate([x, 2 * x], 1), ", shift, ", 1)"));
  }
  numpy.check();
}

TEST_CASE("reductions over windows that slide by one match NumPy") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  numpy.run("windows = np.lib.stride_tricks.sliding_window_view");
  const Array x = numpy.input("x", "sample((3, 2500), 'int32') % 100");
  for (const int size : {16, 33, 512, 513}) {
    const Array taps = x(1, Slice{0, size});
    const std::string expected = text("windows(x, ", size, ", -1)");
    numpy.expect(sum(sliding_window(x, size) * taps, -1),
                 text("np.sum(", expected, " * x[1, :", size, "], -1)"));
    numpy.expect(argmin(sliding_window(x, size), -1), text("np.argmin(", expected, ", -1)"));
    numpy.expect(
        max(sliding_window(pad(x, {{0, 0}, {size, 1}}, {.mode = PadMode::edge}), size), -1),
        text("windows(np.pad(x, ((0, 0), (", size, ", 1)), 'edge'), ", size, ", -1).max(-1)"));
  }
  numpy.check();
}

}  // namespace lazuli::test
