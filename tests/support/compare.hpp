// Comparing arrays on the host, so that no check leans on the kernels that it checks.
//
//   CHECK(equal(x + 1, {2, 3, 4}));
//   CHECK(close(fft(x), expected, {.rtol = 1e-5, .atol = 1e-6}));
//
// A failure prints the first element that differs. NaN equals NaN.
#pragma once

#include <complex>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

#include "lazuli/array.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::test {

/// True, or why not.
struct Verdict {
  std::string difference;
  explicit operator bool() const { return difference.empty(); }
};
std::ostream& operator<<(std::ostream& out, const Verdict& verdict);

using Values = std::vector<std::complex<double>>;

/// The same shape, type and values, exactly. Zeros of either sign are equal.
Verdict equal(const Array& actual, const Array& expected);
/// As `equal`, and zeros must have the same sign too.
Verdict identical(const Array& actual, const Array& expected);
/// The same shape, and each element within the tolerance. The types may differ.
Verdict close(const Array& actual, const Array& expected, Tolerance tolerance);

// Against values in row-major order, whatever the shape and type.
Verdict equal(const Array& actual, std::initializer_list<std::complex<double>> expected);
Verdict close(const Array& actual, std::initializer_list<std::complex<double>> expected,
              Tolerance tolerance);
Verdict close(const Array& actual, const Values& expected, Tolerance tolerance);
template <Number N>
Verdict close(const Array& actual, const std::vector<N>& expected, Tolerance tolerance) {
  return close(actual, Values(expected.begin(), expected.end()), tolerance);
}
template <Number N>
Verdict equal(const Array& actual, const std::vector<N>& expected) {
  return close(actual, expected, {.rtol = 0, .atol = 0});
}

/// The 2-norm of the difference over that of `expected`. Infinite if the sizes differ.
double relative_error(const Array& actual, const Array& expected);
double relative_error(const Array& actual, const Values& expected);

}  // namespace lazuli::test
