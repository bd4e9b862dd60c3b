// A small job for each way that work reaches a GPU. Any thread may run one, and it says whether its
// result was right.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "tests/runtime/helpers.hpp"
#include "tests/support/library_routes.hpp"

namespace lazuli::test {

/// Enough small kernels to be replayed as a graph from the second time on.
inline Array chain_of_kernels(Array x) {
  for (int i = 0; i < 6; ++i) x = x - min(x) + max(x);
  return x;
}

inline std::vector<std::pair<std::string, std::function<bool()>>> jobs_of_each_kind() {
  const auto is_near = [](const Array& actual, const Array& expected) {
    return relative_error(actual, expected) < 1e-3;
  };
  const auto round_trip = [=](int length, const FftOptions& options) {
    return [=] {
      const Array z = noise({4, length}, complex64);
      return is_near(ifft(copy(fft(z, options)), options), z);
    };
  };
  // `rebuild` factorises a positive definite matrix, and makes it again from the factors.
  const auto rebuilds = [=](const Shape& shape, Array (*rebuild)(const Array&)) {
    return [=] {
      const Array x = noise(shape, float32);
      const Array a = copy(x + adjoint(x) + eye(shape[-1]) * shape[-1]);
      return is_near(rebuild(a), a);
    };
  };
  const auto by_inverse = +[](const Array& a) { return inv(copy(inv(a))); };
  const auto by_svd = +[](const Array& a) { return pinv(copy(pinv(a))); };
  const auto by_cholesky =
      +[](const Array& a) { return matmul(cholesky(a), adjoint(cholesky(a))); };
  const auto by_qr = +[](const Array& a) { return matmul(qr(a).q, qr(a).r); };
  const auto by_eigh = +[](const Array& a) {
    const auto [values, vectors] = eigh(a);
    return matmul(vectors * expand_dims(values, -2), adjoint(vectors));
  };
  return {
      {"kernel", [] { return is_all(filled(1000, 1) * 2, 2); }},
      {"graph",
       [] {
         const Array x = filled(1 << 18, 1);
         for (int i = 0; i < 4; ++i) eval(chain_of_kernels(x));
         return is_all(chain_of_kernels(x), 1);
       }},
      {"fused FFT", round_trip(1024, {})},
      {"cuFFT", round_trip(4096, {.batch_size = 2})},
      {"cuFFT of a prime", round_trip(10007, {.batch_size = 2})},
      {"cuBLAS",
       [] {
         const Array x = filled(256 * 256, 1).reshape({256, 256});
         return is_all(matmul(x, x), 256);
       }},
      {"cuRAND's bits",
       [] { return Generator(42).bits({4096}).to_vector<unsigned>()[0] == 0x9ceaf053; }},
      {"fused draw",
       [] { return std::abs(mean(Generator(1).normal({100000})).item<float>()) < 0.1F; }},
      {"cuRAND's Poisson",
       [] {
         return std::abs(mean(Generator(1).poisson({100000}, {.lambda = 7})).item<double>() - 7) <
                0.1;
       }},
      {"inv", rebuilds({100, 100}, by_inverse)},
      {"batched inv", rebuilds({8, 20, 20}, by_inverse)},
      {"cholesky", rebuilds({100, 100}, by_cholesky)},
      {"batched cholesky", rebuilds({8, 20, 20}, by_cholesky)},
      {"qr", rebuilds({100, 100}, by_qr)},
      {"svd", rebuilds({100, 100}, by_svd)},
      {"batched svd", rebuilds({8, 20, 20}, by_svd)},
      {"eigh", rebuilds({100, 100}, by_eigh)},
      {"batched eigh", rebuilds({8, 20, 20}, by_eigh)},
  };
}

}  // namespace lazuli::test
