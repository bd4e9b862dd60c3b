// Transforms that no block can hold as they are: long rows, and lengths with a large prime factor.
#include <numbers>
#include <string>
#include <tuple>

#include "graph/base/text.hpp"
#include "tests/fft/sweep.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::text;

/// Rows of one length, and the ways in which programs use their spectra.
class Rows {
 public:
  Rows(std::int64_t count, std::int64_t length, DType dtype)
      : n_(length),
        z_(numpy_.input("z", text("sample((", count, ", ", length, "), '", dtype, "')"))),
        x_(numpy_.input("x", "z.real")),
        h_(numpy_.input("h", "z[0, ::-1]")),
        g_(numpy_.input("g", text("h[:", length / 2 + 1, "]"))) {
    numpy_.run(text("from numpy.fft import *; n = ", length));
    numpy_.run("z, x, h, g = (v.astype(np.result_type(v, 'f8')) for v in (z, x, h, g))");
  }

  void filter() { check(ifft(fft(z_ * x_) * h_), "ifft(fft(z * x) * h)"); }
  void real_filter() { check(irfft(rfft(x_) * g_, {.n = n_}), "irfft(rfft(x) * g, n)"); }
  void mean_power() { check(mean(abs2(rfft(x_)), 0), "np.mean(abs(rfft(x)) ** 2, 0)"); }

  void plain_uses() {
    filter();
    real_filter();
    mean_power();
    check(fft(z_ * z_), "fft(z * z)");
    check(ifft(z_ * x_), "ifft(z * x)");
    check(rfft(x_ * x_), "rfft(x * x)");
    check(irfft(z_, {.n = n_}), "irfft(z, n)");
  }

  void mixed_uses() {
    check(ifft(fft(z_) * conj(fft(x_))), "ifft(fft(z) * fft(x).conj())");
    check(max(abs(ifft(fft(z_) * h_)), 1), "abs(ifft(fft(z) * h)).max(1)");
    check(ifft(fft(z_) * h_)(ellipsis, Slice{5, -2}), "ifft(fft(z) * h)[:, 5:-2]");
    check(abs(ifft(fftshift(fft(z_), 1))), "abs(ifft(fftshift(fft(z), 1)))");
    check(abs2(fft(z_.T(), {.axis = 0})), "abs(fft(z.T, axis=0)) ** 2");
    check(irfft2(rfft2(x_) * g_, {.s = x_.shape()}), "irfft2(rfft2(x) * g, x.shape)");
    check(irfft2(rfft2(x_.T()) * h_(Slice{}, newaxis), {.s = x_.T().shape()}),
          "irfft2(rfft2(x.T) * h[:, None], x.T.shape)");
  }

 private:
  void check(const Array& actual, const std::string& expression) {
    numpy_.expect(actual, expression, {.ulps = 16, .of_largest = true, .any_type = true});
    numpy_.check();
  }

  Oracle numpy_;
  std::int64_t n_;
  Array z_, x_, h_, g_;
};

}  // namespace

TEST_CASE("a long row is split into passes") {
  ON_EACH_BACKEND();
  reset_stats();
  Rows(2, 20480, complex64).filter();
  Rows rows(4, 40960, complex64);
  rows.real_filter();
  rows.mean_power();
  if (default_device() != Device::cpu()) CHECK(stats().fft_calls == 0);
}

TEST_CASE("a prime length is a padded convolution") {
  ON_EACH_BACKEND();
  reset_stats();
  Rows(3, 37, complex64).filter();
  Rows(3, 2 * 41, complex128).mean_power();
  if (default_device() != Device::cpu()) CHECK(stats().fft_calls == 0);
}

TEST_CASE("every use of a long or a prime transform", "[gpu][sweep]") {
  ON_GPU();
  const std::vector<std::tuple<int, int, DType>> cases = {
      {6, 65536, complex64},        {5, 1009, complex64},   {4, 2 * 257, complex128},
      {6, 16384, complex64},        {4, 50625, complex128}, {4, 37 * 1024, complex64},
      {3, 40 * 41 * 43, complex64}, {4, 20011, complex64}};
  // Each case is in two halves, since it spends its time compiling.
  const Part part = chosen_part();
  for (std::size_t i = part.index; i < 2 * cases.size(); i += part.count) {
    const auto [count, length, dtype] = cases[i / 2];
    CAPTURE(length, dtype);
    Rows rows(count, length, dtype);
    i % 2 == 0 ? rows.plain_uses() : rows.mixed_uses();
  }
}

TEST_CASE("a row of 2^27 is split in three, and filtering it is a shift", "[gpu]") {
  ON_GPU();
  constexpr std::int64_t n = 1 << 27;
  const Array x = Generator(1).normal({n});
  const Array gain = polar(1.0, arange(n / 2 + 1) * (-6 * std::numbers::pi / n)).astype(complex64);
  eval(x, gain);
  const Array shifted = irfft(rfft(x) * gain);
  CHECK(calls_of(StepKind::fft, {shifted}) == 0);
  CHECK((vector_norm(shifted - roll(x, 3, 0)) / vector_norm(x)).item<double>() < 1e-6);
}

}  // namespace lazuli::test
