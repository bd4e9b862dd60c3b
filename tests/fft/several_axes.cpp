// Transforms over several axes, held against numpy.fft.
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

using graph::text;

constexpr Match like_an_image_transform{.ulps = 8, .of_largest = true};

TEST_CASE("half spectra whose rows are padded between kernels") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((3, 256, 256), 'float32')");
  const Array g = numpy.input("g", "sample((256, 129), 'float32')");
  numpy.expect(irfft2(rfft2(x) * g), "np.fft.irfft2(np.fft.rfft2(x) * g)",
               {.ulps = 8, .of_largest = true});
  numpy.check();
}

TEST_CASE("an axis that is named twice is transformed twice") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((4, 6), 'float64')");
  const auto expect = [&](const Array& result, std::string_view call) {
    numpy.expect(result, text("np.fft.", call), like_an_image_transform);
  };
  expect(rfftn(x, {.axes = {0, 0, 1}}), "rfftn(x, axes=(0, 0, 1))");
  expect(rfftn(x, {.s = {5, 8}, .axes = {1, -1}}), "rfftn(x, (5, 8), (1, -1))");
  expect(irfftn(x, {.s = {3, 7, 8}, .axes = {1, 0, 1}}), "irfftn(x, (3, 7, 8), (1, 0, 1))");
  expect(fftn(x, {.s = {3, 5}, .axes = {0, 0}, .norm = Norm::ortho}),
         "fftn(x, (3, 5), (0, 0), 'ortho')");
  expect(ifft2(x, {.s = {3, 5}, .axes = {0, 0}}), "ifft2(x, (3, 5), (0, 0))");
  expect(fftshift(x, {0, 1, 0}), "fftshift(x, (0, 1, 0))");
  numpy.check();
}

TEST_CASE("round trips and spectra of large signals, batches and images") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [shape, rank] = GENERATE(
      table<Shape, int>({{{65536}, 1}, {{1024, 512}, 2}, {{16, 65536}, 1}, {{16, 256, 256}, 2}}));
  const DType dtype = GENERATE(float32, complex64);
  CAPTURE(shape, dtype);
  const FftnOptions options{.axes = rank == 1 ? Axes{-1} : Axes{-2, -1}};
  Oracle numpy;
  const Array x = numpy.input("x", text("sample(", shape, ", '", dtype, "')"));
  const Array spectrum = dtype == float32 ? rfftn(x, options) : fftn(x, options);
  const Array back = dtype == float32 ? irfftn(spectrum, options) : ifftn(spectrum, options);
  const Array expected = numpy.value(
      text(dtype == float32 ? "np.fft.rfftn(x.astype(float)" : "np.fft.fftn(x.astype(complex)",
           ", axes=", options.axes, ")"));
  CHECK(spectrum.shape() == expected.shape());
  CHECK(relative_error(spectrum, expected) < 5e-7);
  CHECK(back.dtype() == dtype);
  CHECK(relative_error(back, x) < 1e-6);
}

TEST_CASE("several axes, in any order, and more than three") {
  ON_EACH_LIBRARY_BACKEND();
  const Axes axes = GENERATE(Axes{0, 1, 2, 3, 4}, Axes{3, 0}, Axes{0, 2, 4}, Axes{4, 1, 0, 2},
                             Axes{1, 2}, Axes{0, 1});
  Oracle numpy;
  const Array z = numpy.input("z", "sample((3, 4, 5, 2, 6), 'complex128')");
  const Array x = numpy.input("x", "z.real");
  const std::string rest = text(", axes=", axes, ")");
  numpy.expect(fftn(z, {.axes = axes}), "np.fft.fftn(z" + rest, like_an_image_transform);
  numpy.expect(ifftn(z, {.axes = axes}), "np.fft.ifftn(z" + rest, like_an_image_transform);
  numpy.expect(rfftn(x, {.axes = axes}), "np.fft.rfftn(x" + rest, like_an_image_transform);
  numpy.expect(irfftn(z, {.axes = axes}), "np.fft.irfftn(z" + rest, like_an_image_transform);
  numpy.check();
}

TEST_CASE("s gives each length, and chooses the last axes") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array z = numpy.input("z", "sample((3, 4, 5), 'complex64')");
  const Array x = numpy.input("x", "z.real");
  numpy.expect(fft2(z), "np.fft.fft2(z)", like_an_image_transform);
  numpy.expect(ifft2(z, {.s = {6, 3}, .norm = Norm::ortho}),
               "np.fft.ifft2(z, (6, 3), norm='ortho')", like_an_image_transform);
  numpy.expect(rfft2(x, {.s = {-1, 7}}), "np.fft.rfft2(x, (-1, 7))", like_an_image_transform);
  numpy.expect(irfft2(z, {.s = {5, 7}}), "np.fft.irfft2(z, (5, 7))", like_an_image_transform);
  numpy.expect(fftn(z, {.s = {2, 6}}), "np.fft.fftn(z, (2, 6), (1, 2))", like_an_image_transform);
  numpy.expect(rfftn(x, {.s = {3, 1}}), "np.fft.rfftn(x, (3, 1), (1, 2))", like_an_image_transform);
  numpy.expect(irfftn(z, {.s = {3, 1}}), "np.fft.irfftn(z, (3, 1), (1, 2))",
               like_an_image_transform);
  numpy.expect(irfftn(z), "np.fft.irfftn(z)", like_an_image_transform);
  numpy.check();
}

TEST_CASE("irfft ignores the imaginary parts that NumPy ignores, on both routes") {
  ON_EACH_LIBRARY_BACKEND();
  const int n = GENERATE(8, 1000, 8192, 16384, 8191);
  const ScopedOptions route({.fuse_fft = GENERATE(false, true)});
  CAPTURE(n, options().fuse_fft);
  Oracle numpy;
  const Array z = numpy.input("z", text("sample((2, 8, ", n / 2 + 1, "), 'complex64')"));
  constexpr Match match{.ulps = 16, .of_largest = true};
  numpy.expect(irfft(z, {.n = n}), text("np.fft.irfft(z, ", n, ")"), match);
  numpy.expect(irfft2(z, {.s = {8, n}}), text("np.fft.irfft2(z, (8, ", n, "))"), match);
  numpy.expect(irfftn(z, {.s = {2, 8, n}}), text("np.fft.irfftn(z, (2, 8, ", n, "), (0, 1, 2))"),
               match);
  numpy.check();
}

}  // namespace lazuli::test
