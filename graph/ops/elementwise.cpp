// The elementwise functions that are one op of the table each.
#include "lazuli/elementwise.hpp"

#include "graph/ops/apply.hpp"

namespace lazuli {

using graph::apply;
using graph::Op;

Array abs(const Array& x) { return apply(Op::abs, x); }
Array abs2(const Array& x) { return apply(Op::abs2, x); }
Array sign(const Array& x) { return apply(Op::sign, x); }
Array square(const Array& x) { return apply(Op::square, x); }
Array sqrt(const Array& x) { return apply(Op::sqrt, x); }
Array cbrt(const Array& x) { return apply(Op::cbrt, x); }

Array exp(const Array& x) { return apply(Op::exp, x); }
Array exp2(const Array& x) { return apply(Op::exp2, x); }
Array expm1(const Array& x) { return apply(Op::expm1, x); }
Array log(const Array& x) { return apply(Op::log, x); }
Array log2(const Array& x) { return apply(Op::log2, x); }
Array log10(const Array& x) { return apply(Op::log10, x); }
Array log1p(const Array& x) { return apply(Op::log1p, x); }

Array sin(const Array& x) { return apply(Op::sin, x); }
Array cos(const Array& x) { return apply(Op::cos, x); }
Array tan(const Array& x) { return apply(Op::tan, x); }
Array asin(const Array& x) { return apply(Op::asin, x); }
Array acos(const Array& x) { return apply(Op::acos, x); }
Array atan(const Array& x) { return apply(Op::atan, x); }
Array sinh(const Array& x) { return apply(Op::sinh, x); }
Array cosh(const Array& x) { return apply(Op::cosh, x); }
Array tanh(const Array& x) { return apply(Op::tanh, x); }
Array asinh(const Array& x) { return apply(Op::asinh, x); }
Array acosh(const Array& x) { return apply(Op::acosh, x); }
Array atanh(const Array& x) { return apply(Op::atanh, x); }

Array erf(const Array& x) { return apply(Op::erf, x); }
Array erfc(const Array& x) { return apply(Op::erfc, x); }
Array erfinv(const Array& x) { return apply(Op::erfinv, x); }
Array ndtri(const Array& p) { return apply(Op::ndtri, p); }
Array i0(const Array& x) { return apply(Op::i0, x); }
Array j0(const Array& x) { return apply(Op::j0, x); }
Array j1(const Array& x) { return apply(Op::j1, x); }
Array lgamma(const Array& x) { return apply(Op::lgamma, x); }

Array floor(const Array& x) { return apply(Op::floor, x); }
Array ceil(const Array& x) { return apply(Op::ceil, x); }
Array trunc(const Array& x) { return apply(Op::trunc, x); }
Array round(const Array& x) {
  // NumPy keeps integers as they are, but not booleans.
  return x.dtype() == boolean ? x.astype(float32) : apply(Op::round, x);
}
Array isnan(const Array& x) { return apply(Op::isnan, x); }
Array isinf(const Array& x) { return apply(Op::isinf, x); }
Array isfinite(const Array& x) { return apply(Op::isfinite, x); }

Array real(const Array& x) { return apply(Op::real, x); }
Array imag(const Array& x) { return apply(Op::imag, x); }
Array conj(const Array& x) { return apply(Op::conj, x); }

Array make_complex(const Operand& re, const Operand& im) { return apply(Op::make_complex, re, im); }
Array atan2(const Operand& a, const Operand& b) { return apply(Op::atan2, a, b); }
Array hypot(const Operand& a, const Operand& b) { return apply(Op::hypot, a, b); }
Array maximum(const Operand& a, const Operand& b) { return apply(Op::maximum, a, b); }
Array minimum(const Operand& a, const Operand& b) { return apply(Op::minimum, a, b); }
Array floor_divide(const Operand& a, const Operand& b) { return apply(Op::floor_divide, a, b); }
Array fmod(const Operand& a, const Operand& b) { return apply(Op::fmod, a, b); }
Array copysign(const Operand& a, const Operand& b) { return apply(Op::copysign, a, b); }

}  // namespace lazuli
