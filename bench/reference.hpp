// Checking results against plain loops in double precision on the host. Inputs are too large to
// check in full, so checks read the first and last parts of a result and some between.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "lazuli/array.hpp"

namespace bench {

using Complex = std::complex<double>;
using Line = std::vector<Complex>;
using Reals = std::vector<double>;

/// Up to `count` positions below `extent`, with both ends among them.
std::vector<std::int64_t> probes(std::int64_t extent, std::int64_t count = 3);
/// One element, by its row-major position.
Complex element(const lazuli::Array& x, std::int64_t position);
Line line_of(const lazuli::Array& x);
Reals reals(const lazuli::Array& x);

/// Throws unless the two differ by at most `tolerance`.
void expect_near(Complex actual, Complex expected, double tolerance);
/// Throws unless the 2-norm of the difference is within `tolerance` of that of `expected`.
void expect_near(const Line& actual, const Line& expected, double tolerance);
/// The same, over the whole of two arrays, on their device.
void expect_same(const lazuli::Array& actual, const lazuli::Array& expected, double tolerance);

/// The discrete Fourier transform of one length, by plain recursion on its factors.
class Dft {
 public:
  explicit Dft(std::size_t length);
  Line forward(const Line& x) const;
  Line inverse(Line x) const;
  /// `exp(-2 pi i k / length)`.
  Complex root(std::size_t k) const { return roots_[k % roots_.size()]; }

 private:
  void transform(const Complex* x, std::size_t stride, Complex* out) const;

  Line roots_;
};

}  // namespace bench
