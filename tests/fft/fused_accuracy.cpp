// The error of the transforms inside kernels, against a reference in long double.
#include <atomic>
#include <bit>
#include <cmath>
#include <complex>
#include <future>
#include <numbers>
#include <thread>

#include "graph/base/dtypes.hpp"
#include "graph/ir/operation.hpp"
#include "tests/fft/sweep.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::FftOp;
using Precise = std::complex<long double>;
using Row = std::vector<Precise>;

/// The transform by its definition, split by the smallest prime factor. `roots` goes once round the
/// circle in a multiple of `n` steps.
Row reference(const Precise* x, std::size_t n, std::size_t stride, const Row& roots) {
  if (n == 1) return {*x};
  std::size_t prime = 2;
  while (n % prime != 0) ++prime;
  Row y(n);
  for (std::size_t j = 0; j < prime; ++j) {
    const Row part = reference(x + j * stride, n / prime, stride * prime, roots);
    for (std::size_t k = 0; k < n; ++k) {
      y[k] += part[k % part.size()] * roots[j * k % n * (roots.size() / n)];
    }
  }
  return y;
}

/// `sign` is that of the exponent.
Row roots_of(std::size_t n, int sign) {
  Row roots(n);
  for (std::size_t k = 0; k < n; ++k)
    roots[k] = std::polar(1.0L, 2 * sign * std::numbers::pi_v<long double> * k / n);
  return roots;
}

/// The same for a length with a large prime factor, as a convolution with a chirp.
Row reference_by_chirp(const Row& x, int sign) {
  const std::size_t n = x.size(), padded = std::bit_ceil(2 * n);
  const Row halves = roots_of(2 * n, sign), roots = roots_of(padded, 1);
  const auto chirp = [&](std::size_t k) { return halves[k * k % (2 * n)]; };
  Row a(padded), b(padded);
  for (std::size_t k = 0; k < n; ++k) {
    a[k] = x[k] * chirp(k);
    b[k] = b[(padded - k) % padded] = std::conj(chirp(k));
  }
  a = reference(a.data(), padded, 1, roots);
  b = reference(b.data(), padded, 1, roots);
  for (std::size_t k = 0; k < padded; ++k) a[k] = std::conj(a[k] * b[k]);
  a = reference(a.data(), padded, 1, roots);
  Row y(n);
  for (std::size_t k = 0; k < n; ++k)
    y[k] = std::conj(a[k]) * chirp(k) / static_cast<long double>(padded);
  return y;
}

Row precise_values(const Array& x) {
  const auto widen = [&]<class T>(T /*type*/) {
    const std::vector<T> values = x.to_vector<T>();
    return Row(values.begin(), values.end());
  };
  if (x.dtype() == complex64) return widen(std::complex<float>());
  if (x.dtype() == complex128) return widen(std::complex<double>());
  return x.dtype() == float32 ? widen(float()) : widen(double());
}

struct Case {
  FftOp op;
  DType precision;
  std::int64_t n;

  bool is_forward() const { return op == FftOp::forward || op == FftOp::real_forward; }
  /// Enough that the error, which is a random quantity, varies by a few percent.
  std::int64_t rows() const { return 4096 / n + 2; }

  Array input() const {
    return noise({rows(), op == FftOp::real_inverse ? n / 2 + 1 : n},
                 op == FftOp::real_forward ? precision : graph::complex_type(precision));
  }

  /// Doubling rounds nothing, and gives the transform a neighbour to fuse with.
  Array transform(const Array& x, std::optional<std::int64_t> batch_size = {}) const {
    const FftOptions options{
        .n = n, .norm = is_forward() ? Norm::backward : Norm::forward, .batch_size = batch_size};
    constexpr std::array functions = {fft, ifft, rfft, irfft};
    return functions[graph::code(op)](x + x, options);
  }

  Row expected(const Array& x) const {
    const auto length = static_cast<std::size_t>(n);
    const int sign = is_forward() ? -1 : 1;
    const Row roots = roots_of(length, sign);
    std::size_t rough = length;
    for (std::size_t factor = 2; factor < 256; ++factor) {
      while (rough % factor == 0) rough /= factor;
    }

    const Row values = precise_values(x);
    Row all;
    for (auto at = values.begin(); at != values.end(); at += x.shape(1)) {
      Row row(at, at + x.shape(1));
      while (row.size() < length) row.push_back(std::conj(row[length - row.size()]));
      Row y = rough == 1 ? reference(row.data(), length, 1, roots) : reference_by_chirp(row, sign);
      if (op == FftOp::real_forward) y.resize(length / 2 + 1);
      for (const Precise z : y) all.push_back(2.0L * (op == FftOp::real_inverse ? z.real() : z));
    }
    return all;
  }
};

std::ostream& operator<<(std::ostream& out, const Case& c) {
  constexpr std::array names = {"fft", "ifft", "rfft", "irfft"};
  return out << names[graph::code(c.op)] << " of length " << c.n << " in " << c.precision;
}

double error_of(const Array& actual, const Row& expected) {
  const Row values = precise_values(actual);
  long double error = 0;
  long double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::norm(values.at(i) - expected[i]);
    size += std::norm(expected[i]);
  }
  return static_cast<double>(std::sqrt(error / size));
}

struct Errors {
  bool is_fused = false;
  double by_default = 0, by_library = 0;
};

Errors measure(const Case& c) {
  const Array x = c.input();
  const Row expected = c.expected(x);
  const Array y = c.transform(x);
  const bool is_fused = calls_of(StepKind::fft, {y}) == 0;
  return {is_fused, error_of(y, expected), error_of(c.transform(x, c.rows()), expected)};
}

/// On the default device, with a thread for each core, since most of the time goes to compiling.
std::vector<Errors> measure_all(const std::vector<Case>& cases) {
  std::vector<Errors> errors(cases.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&, device = default_device()] {
    const DeviceScope scope(device);
    for (std::size_t i = next++; i < cases.size(); i = next++) errors[i] = measure(cases[i]);
  };
  std::vector<std::future<void>> workers(
      std::max(1U, std::thread::hardware_concurrency() / chosen_part().count));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
  return errors;
}

/// Each kind of transform, in both precisions, at this process's share of the lengths.
void check_against_library(const std::vector<std::int64_t>& lengths) {
  using enum FftOp;
  std::vector<Case> cases;
  const Part part = chosen_part();
  for (std::size_t i = part.index; i < lengths.size(); i += part.count) {
    for (const FftOp op : {forward, inverse, real_forward, real_inverse}) {
      for (const DType precision : {float32, float64}) cases.push_back({op, precision, lengths[i]});
    }
  }
  const std::vector<Errors> errors = measure_all(cases);
  double worst = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    INFO(cases[i]);
    if (cases[i].precision == float32) CHECK(errors[i].is_fused);
    CHECK(errors[i].by_default <= 2 * errors[i].by_library);
    if (errors[i].by_library > 0)
      worst = std::max(worst, errors[i].by_default / errors[i].by_library);
  }
  WARN("the worst of " << cases.size() << " transforms has " << worst << " times cuFFT's error");
}

}  // namespace

TEST_CASE("each radix and each kind of transform is good to a few roundings") {
  ON_EACH_BACKEND();
  using enum FftOp;
  const std::vector<Case> cases = {
      {forward, float32, 8},         {forward, float32, 4096},     {inverse, float32, 210},
      {forward, float32, 6000},      {inverse, float64, 343},      {forward, float64, 1024},
      {real_forward, float32, 1024}, {real_forward, float32, 81},  {real_forward, float64, 10},
      {real_inverse, float32, 1000}, {real_inverse, float64, 105}, {real_inverse, float64, 128},
      {forward, float32, 11 * 13},   {real_forward, float32, 2},   {inverse, float64, 211}};
  const std::vector<Errors> errors = measure_all(cases);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    INFO(cases[i]);
    CHECK(errors[i].is_fused == (default_device() != Device::cpu()));
    // The roundings of the passes add in quadrature.
    const double epsilon = cases[i].precision == float32 ? 0x1p-23 : 0x1p-52;
    CHECK(errors[i].by_default < 0.75 * epsilon * std::sqrt(std::log2(cases[i].n)));
  }
}

TEST_CASE("at every length, a fused transform has at most twice cuFFT's error", "[gpu][sweep]") {
  ON_GPU();
  std::vector<std::int64_t> lengths;
  for (std::int64_t n = 8; n <= 8192; n = next_fast_len(n + 1)) lengths.push_back(n);
  check_against_library(lengths);
}

TEST_CASE("so it has at short, long and prime lengths", "[gpu][sweep]") {
  ON_GPU();
  check_against_library({2,    3,         4,     5,     6,     7,     11,    13,    17,    19,
                         23,   29,        31,    37,    41,    47,    61,    67,    74,    92,
                         148,  23 * 1024, 121,   127,   169,   961,   1009,  2431,  2860,  5003,
                         8198, 12000,     16384, 20011, 32768, 37888, 50625, 65536, 100000});
}

}  // namespace lazuli::test
