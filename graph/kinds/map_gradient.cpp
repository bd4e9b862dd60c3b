// The derivative of each elementwise op. docs/gradients.md lists the values at the kinks.
#include <numbers>

#include "graph/gradient/pullback.hpp"
#include "graph/kinds/map.hpp"
#include "lazuli/creation.hpp"

namespace lazuli::graph::kind {
namespace {

using std::numbers::pi;

/// The slope of `lgamma`: reflected to the right of 1/2, raised by 10, and then Stirling's series.
Array digamma(const Array& x) {
  constexpr int raised = 10;
  const Array is_left = x < 0.5, right = where(is_left, 1 - x, x);
  const Array z = right + raised, w = 1 / square(z);
  Array series = w / 12;
  for (const double c : {-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
    rebind(series, (series + c) * w);
  Array value = log(z) - 0.5 / z - series;
  for (int k = raised; k-- > 0;) rebind(value, value - 1 / (right + k));
  return where(is_left, value - pi / tan(pi * (x - round(x))), value);
}

/// i1 over i0, by Perron's continued fraction, which converges quickly everywhere.
Array bessel_ratio(const Array& x) {
  const Array size = where(x < 0, -x, x);
  Array tail = zeros_like(x);
  for (int k = type_of(x) == float64 ? 48 : 20; k > 0; --k)
    rebind(tail, (2 * k + 1) * size / (2 + k + 2 * size - tail));
  return x / (2 + size - tail);
}

Array or_zero(const Array& divisor, const Array& quotient) {
  return where(divisor == 0, 0, quotient);
}

/// The derivative of `y = op(a, b)` by its operand `i`, for an op that has one in the complex
/// sense. Unset where it is 0.
std::optional<Array> slope_of(Op op, int i, const Arrays& operands, const Array& y) {
  const Array &a = operands[0], &b = operands.back(), &other = operands[operands.size() - 1 - i];
  const double two_over_root_pi = 2 * std::numbers::inv_sqrtpi;
  // clang-format off
  switch (op) {
    case Op::multiply: case Op::scale: return other;
    case Op::divide: return i == 0 ? 1 / b : -y / b;
    case Op::remainder: return i == 0 ? ones_like(y) : -floor_divide(a, b);
    case Op::fmod: return i == 0 ? ones_like(y) : round((y - a) / b);
    case Op::pow: return i == 0 ? where((b == 0) & !isfinite(1 / a + a), 0, b * pow(a, b - 1)) : where(a == 0, 0, y * log(a));
    case Op::square: return 2 * a;
    case Op::copysign: return i == 0 ? std::optional(sign(a) * sign(y)) : std::nullopt;
    case Op::hypot: return or_zero(y, operands[i] / y);
    case Op::atan2: return or_zero(hypot(a, b), (i == 0 ? b : -a) / hypot(a, b) / hypot(a, b));
    case Op::sqrt: return 0.5 / y;
    case Op::cbrt: return 1 / (3 * square(y));
    case Op::exp: return y;
    case Op::exp2: return y * std::numbers::ln2;
    case Op::expm1: return exp(a);
    case Op::log: return 1 / a;
    case Op::log2: return std::numbers::log2e / a;
    case Op::log10: return std::numbers::log10e / a;
    case Op::log1p: return 1 / (1 + a);
    case Op::sin: return cos(a);
    case Op::cos: return -sin(a);
    case Op::tan: return 1 + square(y);
    case Op::asin: return rsqrt((1 - a) * (1 + a));
    case Op::acos: return -rsqrt((1 - a) * (1 + a));
    case Op::atan: return 1 / (1 + square(a));
    case Op::sinh: return cosh(a);
    case Op::cosh: return sinh(a);
    case Op::tanh: return (1 - y) * (1 + y);
    case Op::asinh: return is_complex(type_of(a)) ? rsqrt(1 + square(a)) : 1 / hypot(a, 1);
    case Op::acosh: return rsqrt(a - 1) * rsqrt(a + 1);
    case Op::atanh: return 1 / ((1 - a) * (1 + a));
    case Op::erf: return two_over_root_pi * exp(-square(a));
    case Op::erfc: return -two_over_root_pi * exp(-square(a));
    case Op::erfinv: return exp(square(y)) / two_over_root_pi;
    case Op::ndtri: return std::sqrt(2 * pi) * exp(0.5 * square(y));
    case Op::i0: return y * bessel_ratio(a);
    case Op::j0: return -j1(a);
    case Op::j1: return where(a == 0, 0.5, j0(a) - y / a);
    case Op::lgamma: return digamma(a);
    case Op::floor: case Op::ceil: case Op::trunc: case Op::round: case Op::floor_divide: return {};
    default: refuse_gradient(info(op).name);
  }
  // clang-format on
}

std::optional<Array> cotangent_of(Op op, int i, const Pullback& at) {
  const Array &g = at.cotangent(), &y = at.result(), &x = at.inputs[i], &other = at.inputs.back();
  const auto is_chosen = [&y](const Array& operand) { return (operand == y) | isnan(operand); };
  // clang-format off
  switch (op) {
    case Op::copy: case Op::cast: case Op::add: case Op::real: return g;
    case Op::subtract: return i == 0 ? g : -g;
    case Op::negative: return -g;
    case Op::conj: return conj(g);
    case Op::imag: return is_complex(type_of(x)) ? std::optional(make_complex(0, g)) : std::nullopt;
    case Op::make_complex: return i == 0 ? real(g) : imag(g);
    case Op::where: return i == 1 ? where(at.inputs[0], g, 0) : where(at.inputs[0], 0, g);
    case Op::ldexp: return map(Op::ldexp, type_of(g), shape_of(g), {&g, &other});
    case Op::chain: return i == 0 ? chained(g, conj(other)) : chained(broadcast(conj(at.inputs[0]), g.shape()), g);
    case Op::abs: return is_complex(type_of(x)) ? chained(chained(g, or_zero(y, 1 / y)), x) : chained(g, sign(x));
    case Op::abs2: return chained(2 * g, x);
    case Op::maximum: case Op::minimum: return where(is_chosen(x), where(is_chosen(at.inputs[1 - i]), 0.5 * g, g), 0);
    case Op::sign:
      if (!is_complex(type_of(x))) return {};
      return chained(g - chained(cast(real(chained(g, conj(y))), type_of(y)), y), or_zero(x, 1 / abs(x)));
    default: break;
  }
  // clang-format on
  const std::optional<Array> slope = slope_of(op, i, at.inputs, y);
  if (!slope) return {};
  return chained(g, is_complex(type_of(*slope)) ? conj(*slope) : *slope);
}

}  // namespace

void Map::pull_back(const Pullback& at) const {
  for (int i = 0; i < std::ssize(at.inputs); ++i) {
    if (!at.wanted[i]) continue;
    if (const std::optional<Array> part = cotangent_of(op, i, at)) at.add(i, *part);
  }
}

}  // namespace lazuli::graph::kind
