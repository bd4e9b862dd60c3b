// The cosine, sine and Hermitian transforms, held against scipy.fft.
#include <string>

#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::text;

constexpr Match like_cosines{.ulps = 12, .of_largest = true};

std::string quoted(Norm norm) {
  return norm == Norm::backward ? "'backward'" : norm == Norm::ortho ? "'ortho'" : "'forward'";
}

void expect_all_four(Oracle& scipy, const Array& x, const DctOptions& options) {
  const std::string rest = text("(x, ", options.type, ", ", options.n ? text(*options.n) : "None",
                                ", ", options.axis, ", ", quoted(options.norm), ")");
  scipy.expect(dct(x, options), "scipy.fft.dct" + rest, like_cosines);
  scipy.expect(idct(x, options), "scipy.fft.idct" + rest, like_cosines);
  scipy.expect(dst(x, options), "scipy.fft.dst" + rest, like_cosines);
  scipy.expect(idst(x, options), "scipy.fft.idst" + rest, like_cosines);
}

}  // namespace

TEST_CASE("each type of cosine and sine transform, at even and odd lengths, under each norm") {
  ON_EACH_LIBRARY_BACKEND();
  const int type = GENERATE(1, 2, 3, 4);
  Oracle scipy;
  const Array x = scipy.input("x", "sample((9, 12), 'float64')");
  expect_all_four(scipy, x, {.type = type});
  expect_all_four(scipy, x, {.type = type, .axis = 0, .norm = Norm::ortho});
  expect_all_four(scipy, x, {.type = type, .n = 37, .norm = Norm::forward});
  expect_all_four(scipy, x, {.type = type, .n = type == 1 ? 2 : 1, .norm = Norm::ortho});
  scipy.check();
}

TEST_CASE("cosine transforms over several axes, and of complex and integer values") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle scipy;
  const Array x = scipy.input("x", "sample((6, 5, 8), 'float32')");
  const Array z = scipy.input("z", "sample((3, 10), 'complex64')");
  const Array k = scipy.input("k", "sample(7, 'int16')");
  scipy.expect(dctn(x), "scipy.fft.dctn(x)", like_cosines);
  scipy.expect(idctn(x, {.s = {4, 9}, .norm = Norm::ortho}),
               "scipy.fft.idctn(x, s=(4, 9), norm='ortho')", like_cosines);
  scipy.expect(dstn(x, {.type = 1, .axes = {2, 0}}), "scipy.fft.dstn(x, 1, axes=(2, 0))",
               like_cosines);
  scipy.expect(idstn(x, {.type = 4, .axes = 1}), "scipy.fft.idstn(x, 4, axes=1)", like_cosines);
  scipy.expect(dct(z), "scipy.fft.dct(z)", like_cosines);
  scipy.expect(dst(k), "scipy.fft.dst(k)", like_cosines);
  scipy.check();
}

TEST_CASE("a cosine transform is one kernel with its neighbours") {
  ON_EACH_BACKEND();
  Oracle scipy;
  const Array x = scipy.input("x", "sample((5, 48), 'float32')");
  const Array y = dct(x + 1) * x;
  if (default_device() != Device::cpu()) CHECK(explain({y}).steps.size() == 1);
  scipy.expect(y, "scipy.fft.dct(x + 1) * x", like_cosines);
  scipy.check();
}

TEST_CASE("hfft and ihfft") {
  ON_EACH_LIBRARY_BACKEND();
  const Norm norm = GENERATE(Norm::backward, Norm::ortho, Norm::forward);
  Oracle scipy;
  const Array z = scipy.input("z", "sample((6, 9), 'complex128')");
  const Array x = scipy.input("x", "z.real");
  const std::string rest = text("norm=", quoted(norm), ")");
  scipy.expect(hfft(z, {.norm = norm}), "scipy.fft.hfft(z, " + rest, like_cosines);
  scipy.expect(hfft(x, {.n = 7, .axis = 0, .norm = norm}), "scipy.fft.hfft(x, 7, 0, " + rest,
               like_cosines);
  scipy.expect(ihfft(x, {.norm = norm}), "scipy.fft.ihfft(x, " + rest, like_cosines);
  scipy.check();
}

TEST_CASE("a bad cosine transform is refused where it is written") {
  const Array x = zeros({4, 1});
  CHECK_THROWS_SAYING(dct(x, {.type = 5}), ArgumentError, "the type must be from 1 to 4, but is 5");
  CHECK_THROWS_SAYING(dct(x, {.type = 1}), ArgumentError, "at least 2 for type 1, but is 1");
  CHECK_THROWS_SAYING(idst(x, {.n = 0}), ArgumentError, "idst: the length must be at least 1");
  CHECK_THROWS_SAYING(dst(x, {.axis = 2}), ArgumentError, "axis 2");
  CHECK_THROWS_SAYING(dctn(x, {.s = {2, 2}, .axes = 0}), ArgumentError, "a length for each");
  CHECK_THROWS_SAYING(idctn(x, {.axes = {0, -2}}), ArgumentError, "idctn");
  CHECK_THROWS_SAYING(ihfft(zeros({4}, complex64)), ArgumentError, "ihfft: needs real input");
}

}  // namespace lazuli::test
