// Functions of one element at a time, with NumPy's broadcasting and type promotion.
#pragma once

#include <optional>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

Array abs(const Array& x);
/// The squared magnitude, as a real number.
Array abs2(const Array& x);
Array sign(const Array& x);
Array square(const Array& x);
Array sqrt(const Array& x);
/// `1 / sqrt(x)`.
Array rsqrt(const Array& x);
Array cbrt(const Array& x);

Array exp(const Array& x);
Array exp2(const Array& x);
Array expm1(const Array& x);
Array log(const Array& x);
Array log2(const Array& x);
Array log10(const Array& x);
Array log1p(const Array& x);

Array sin(const Array& x);
Array cos(const Array& x);
Array tan(const Array& x);
Array asin(const Array& x);
Array acos(const Array& x);
Array atan(const Array& x);
Array sinh(const Array& x);
Array cosh(const Array& x);
Array tanh(const Array& x);
Array asinh(const Array& x);
Array acosh(const Array& x);
Array atanh(const Array& x);
/// `sin(pi x) / (pi x)`.
Array sinc(const Array& x);

Array erf(const Array& x);
Array erfc(const Array& x);
Array erfinv(const Array& x);
/// The standard normal distribution function, and its inverse.
Array ndtr(const Array& x);
Array ndtri(const Array& p);
// Bessel functions: the modified one of order 0, and those of the first kind.
Array i0(const Array& x);
Array j0(const Array& x);
Array j1(const Array& x);
Array lgamma(const Array& x);
/// `1 / (1 + exp(-x))`.
Array sigmoid(const Array& x);

Array floor(const Array& x);
Array ceil(const Array& x);
Array trunc(const Array& x);
/// Halves go to the even neighbour.
Array round(const Array& x);
Array isnan(const Array& x);
Array isinf(const Array& x);
Array isfinite(const Array& x);

Array real(const Array& x);
Array imag(const Array& x);
Array conj(const Array& x);
Array angle(const Array& x);
Array make_complex(const Operand& re, const Operand& im);
Array polar(const Operand& magnitude, const Operand& phase);

Array pow(const Operand& a, const Operand& b);
Array atan2(const Operand& a, const Operand& b);
Array hypot(const Operand& a, const Operand& b);
Array maximum(const Operand& a, const Operand& b);
Array minimum(const Operand& a, const Operand& b);
Array floor_divide(const Operand& a, const Operand& b);
Array fmod(const Operand& a, const Operand& b);
Array copysign(const Operand& a, const Operand& b);
/// `log(exp(a) + exp(b))`, without overflow.
Array logaddexp(const Operand& a, const Operand& b);
/// The polynomial with coefficients `p`, from the highest power down.
Array polyval(const Array& p, const Operand& x);

/// The infinities default to the type's largest numbers.
struct NanToNumOptions {
  Named _{};
  double nan = 0;
  std::optional<double> posinf{}, neginf{};
};
Array nan_to_num(const Array& x, NanToNumOptions options = {});

Array where(const Array& condition, const Operand& a, const Operand& b);
Array clip(const Array& x, const Operand& low, const Operand& high);

/// `a` is close to `b` where `abs(a - b) <= atol + rtol * abs(b)`.
struct Tolerance {
  Named _{};
  double rtol = 1e-5, atol = 1e-8;
  bool equal_nan = false;
};
Array isclose(const Operand& a, const Operand& b, Tolerance tolerance = {});
// These two evaluate and wait.
bool allclose(const Operand& a, const Operand& b, Tolerance tolerance = {});
bool array_equal(const Array& a, const Array& b);

}  // namespace lazuli
#pragma GCC visibility pop
