// Transforms along one axis and the helpers of fft.hpp, held against numpy.fft.
#include <string>

#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::text;

constexpr Match like_a_transform{.ulps = 8, .of_largest = true};

}  // namespace

TEST_CASE("n pads or truncates along any axis, under each norm") {
  ON_EACH_LIBRARY_BACKEND();
  const int axis = GENERATE(0, 1, -1);
  const DType dtype = GENERATE(complex64, complex128);
  Oracle numpy;
  const Array z = numpy.input("z", text("sample((9, 10, 12), '", dtype, "')"));
  const Array x = numpy.input("x", "z.real");
  const std::vector<std::tuple<int, Norm, std::string>> cases = {
      {7, Norm::backward, "backward"}, {16, Norm::ortho, "ortho"}, {31, Norm::forward, "forward"}};
  for (const auto& [n, norm, norm_name] : cases) {
    const FftOptions options{.n = n, .axis = axis, .norm = norm};
    const std::string rest = text(", ", n, ", ", axis, ", '", norm_name, "')");
    numpy.expect(fft(z, options), "np.fft.fft(z" + rest, like_a_transform);
    numpy.expect(ifft(z, options), "np.fft.ifft(z" + rest, like_a_transform);
    numpy.expect(rfft(x, options), "np.fft.rfft(x" + rest, like_a_transform);
    numpy.expect(irfft(z, options), "np.fft.irfft(z" + rest, like_a_transform);
  }
  numpy.check();
}

TEST_CASE("any length, primes and 1 too") {
  ON_EACH_LIBRARY_BACKEND();
  const int n = GENERATE(1, 2, 3, 13, 97, 1009, 2 * 101, 65537);
  CAPTURE(n);
  Oracle numpy;
  const Array z = numpy.input("z", text("sample((3, ", n, "), 'complex128')"));
  const Array x = numpy.input("x", "z.real");
  constexpr Match match{.ulps = 32, .of_largest = true};
  numpy.expect(fft(z), "np.fft.fft(z)", match);
  numpy.expect(rfft(x), "np.fft.rfft(x)", match);
  numpy.expect(irfft(z, {.n = n}), text("np.fft.irfft(z, ", n, ")"), match);
  numpy.check();
}

TEST_CASE("integer, boolean, half and real input is cast on the way in") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  for (const DType dtype : {boolean, int16, uint8, int64, float32, float64}) {
    const Array x = numpy.input("x", text("sample((3, 11), '", dtype, "')"));
    numpy.expect(fft(x), "np.fft.fft(x)", like_a_transform);
    numpy.expect(rfft(x), "np.fft.rfft(x)", like_a_transform);
    numpy.expect(irfft(x), "np.fft.irfft(x)", like_a_transform);
  }
  for (const DType dtype : {float16, bfloat16}) {
    const Array x = numpy.input("x", text("sample((3, 11), '", dtype, "')"));
    numpy.expect(rfft(x), "np.fft.rfft(x.astype(np.float32))", like_a_transform);
  }
  numpy.check();
}

TEST_CASE("shifts and frequencies") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "sample((4, 5), 'float32')");
  numpy.expect(fftshift(x), "np.fft.fftshift(x)");
  numpy.expect(ifftshift(x), "np.fft.ifftshift(x)");
  numpy.expect(fftshift(x, -1), "np.fft.fftshift(x, -1)");
  for (const int n : {1, 8, 9}) {
    numpy.expect(fftfreq(n, 0.1, float64), text("np.fft.fftfreq(", n, ", 0.1)"));
    numpy.expect(rfftfreq(n, 0.1), text("np.fft.rfftfreq(", n, ", 0.1).astype(np.float32)"));
  }
  numpy.check();
}

TEST_CASE("next_fast_len is the next number with no prime factor above 7") {
  const auto is_smooth = [](std::int64_t n) {
    for (const int prime : {2, 3, 5, 7}) {
      while (n % prime == 0) n /= prime;
    }
    return n == 1;
  };
  std::int64_t smooth = 4096;
  for (std::int64_t n = smooth; n >= 1; --n) {
    if (is_smooth(n)) smooth = n;
    REQUIRE(next_fast_len(n) == smooth);
  }
  CHECK(next_fast_len(0) == 0);
  CHECK(next_fast_len((std::int64_t{1} << 58) - 1) == std::int64_t{1} << 58);
}

TEST_CASE("a bad transform is refused where it is written") {
  const Array x = zeros({3, 4});
  CHECK_THROWS_SAYING(fft(x, {.n = 0}), ArgumentError,
                      "fft: the length must be at least 1, but is 0");
  CHECK_THROWS_SAYING(irfft(x, {.n = -2}), ArgumentError, "but is -2");
  CHECK_THROWS_SAYING(ifft(x, {.batch_size = 0}), ArgumentError,
                      "ifft: batch_size must be at least 1, but is 0");
  CHECK_THROWS_SAYING(rfft(x, {.axis = 2}), ArgumentError,
                      "rfft: axis 2 is out of range for shape (3, 4)");
  CHECK_THROWS_SAYING(fft(zeros({})), ArgumentError, "out of range for shape ()");
  CHECK_THROWS_SAYING(fft(zeros({3, 0})), ArgumentError, "gives a transform of length 0");
  CHECK_THROWS_SAYING(irfft(zeros({1})), ArgumentError, "gives a transform of length 0");
  CHECK_THROWS_SAYING(rfft(zeros({4}, complex64)), ArgumentError,
                      "needs real input, but got complex64");
  CHECK_THROWS_SAYING(fft(x, {.n = INT64_MAX}), ArgumentError,
                      "fft: shape (3, 9223372036854775807)");
  CHECK_THROWS_SAYING(fft2(zeros({4})), ArgumentError, "fft2: needs at least 2 axes");
  CHECK_THROWS_SAYING(fft2(x, {.s = {4}}), ArgumentError, "s = (4,) must have a length for each");
  CHECK_THROWS_SAYING(rfftn(zeros({})), ArgumentError, "at least one axis");
  CHECK_THROWS_SAYING(fftfreq(0), ArgumentError, "n must be at least 1");
  CHECK_THROWS_SAYING(rfftfreq(4, 0), ArgumentError, "spacing");
  CHECK_THROWS_SAYING(fftfreq(4, 1, int32), ArgumentError, "int32");
  CHECK_THROWS_SAYING(next_fast_len(-1), ArgumentError, "but is -1");
}

}  // namespace lazuli::test
