// Holds derivatives to central differences in float64.
#pragma once

#include "graph/base/dtypes.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

/// On the host, so that it leans on no kernel.
inline double inner_product(const Arrays& a, const Arrays& b) {
  eval(a);
  eval(b);
  double total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto first = a[i].to_vector<std::complex<double>>(),
               second = b[i].to_vector<std::complex<double>>();
    for (std::size_t k = 0; k < first.size(); ++k)
      total += std::real(std::conj(first[k]) * second[k]);
  }
  return total;
}

inline Arrays noise_like(const Arrays& arrays, unsigned seed) {
  Arrays all;
  for (const Array& x : arrays) {
    const DType dtype = is_complex(x.dtype()) ? complex128 : float64;
    all.push_back(graph::is_inexact(x.dtype()) ? noise(x.shape(), dtype, seed++).astype(x.dtype())
                                               : zeros_like(x));
  }
  return all;
}

/// Each result's `jvp` along a random direction, and the `vjp` of a random cotangent along the
/// same.
inline void check_derivatives(const Body& f, const Arrays& arguments) {
  constexpr double step = 1e-6;
  const Arrays direction = noise_like(arguments, 100);
  const auto moved = [&](double by) {
    Arrays x = arguments;
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = x[i] + by * direction[i];
    eval(x);
    const Arrays y = f(x);
    eval(y);
    return y;
  };
  const Arrays after = moved(step), before = moved(-step), forward = jvp(f, arguments, direction);
  const Arrays weights = noise_like(after, 200);
  eval(forward);
  for (std::size_t i = 0; i < after.size(); ++i) {
    CAPTURE(i);
    Values slopes = after[i].to_vector<std::complex<double>>();
    const Values lower = before[i].to_vector<std::complex<double>>();
    for (std::size_t k = 0; k < slopes.size(); ++k) slopes[k] = (slopes[k] - lower[k]) / (2 * step);
    CHECK(close(forward[i], slopes, {.rtol = 1e-6, .atol = 1e-7}));
  }
  CHECK(inner_product(vjp(f, arguments, weights), direction) ==
        Approx(inner_product(weights, forward)).epsilon(1e-10).margin(1e-11));
}

}  // namespace lazuli::test
