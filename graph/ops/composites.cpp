// The elementwise functions that are composed of several ops, or that choose among them. Those that
// stand for one function compute half types in float32, and round once.
#include <limits>
#include <numbers>
#include <optional>

#include "graph/ops/apply.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli {

using namespace graph;

namespace {

template <class Function>
Array computed_as(DType dtype, const Array& x, Function function) {
  return cast(function(cast(x, widened(dtype))), dtype);
}

/// The powers that have a cheaper form.
std::optional<Array> plain_power(const Array& x, DType dtype, double exponent) {
  if (exponent == 0) return filled(shape_of(x), 1, dtype, device_of(x));
  if (exponent == 1) return cast(x, dtype);
  if (exponent == 2) return square(cast(x, dtype));
  if (exponent == 3) return computed_as(dtype, x, [](const Array& y) { return y * square(y); });
  if (exponent == 4) return computed_as(dtype, x, [](const Array& y) { return square(square(y)); });
  if (exponent == 0.5) return sqrt(cast(x, dtype));
  if (exponent == -1) return 1 / cast(x, dtype);
  return std::nullopt;
}

/// A number so large that pi times it overflows is even, so the sine of that angle is 0.
Array is_past_all_turns(const Array& x) { return isinf(x * std::numbers::pi) & isfinite(x); }

Array real_sinc(const Array& x) {
  const Array angle = x * std::numbers::pi;
  return where(is_past_all_turns(x), 0, where(angle == 0, 1, sin(angle) / angle));
}

/// Far from the real axis the sine only grows exponentially. That growth is applied after the
/// division, in two halves, since the sine may overflow where the quotient fits.
Array complex_sinc(const Array& z) {
  constexpr double far = 40;
  const Array height = imag(z) * std::numbers::pi;
  const Array turn = where(is_past_all_turns(real(z)), 0, real(z) * std::numbers::pi);
  const Array sine = sin(make_complex(turn, clip(height, -far, far)));
  // Pi times a large number could overflow, and a quarter of that cannot.
  const Array is_large = abs(real(z)) + abs(imag(z)) > 1;
  const Array unit = where(is_large, filled({}, 0.25, type_of(height), device_of(z)), 1);
  const Array angle = unit * std::numbers::pi;
  const Array ratio = sine / make_complex(real(z) * angle, imag(z) * angle);
  // It stays finite, so that a part that is 0 does not become NaN.
  const Array growth = exp(clip((abs(height) - far) / 2, 0, type_of(height) == float32 ? 88 : 709));
  const auto grown = [&](const Array& part) { return part * unit * growth * growth; };
  return where(z == 0, 1, make_complex(grown(real(ratio)), grown(imag(ratio))));
}

/// Whether a bound lies so far outside an integer type's range that it clips nothing.
bool is_slack(const Operand& bound, DType dtype, bool is_low) {
  return !bound.is_array() && !fits(bound.scalar(), dtype) &&
         (bound.scalar().value().real() < 0) == is_low;
}

double largest_finite(DType dtype) {
  if (is_half(dtype)) return dtype == float16 ? 65504 : 0x1.fep127;
  return dtype == float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

}  // namespace

Array rsqrt(const Array& x) {
  return computed_as(inexact_type(type_of(x)), x, [](const Array& y) { return 1 / sqrt(y); });
}

Array sinc(const Array& x) {
  const DType dtype = promote_weak(type_of(x), float64);
  return computed_as(dtype, x, is_complex(dtype) ? complex_sinc : real_sinc);
}

Array sigmoid(const Array& x) {
  return computed_as(inexact_type(type_of(x)), x, [](const Array& y) {
    // The exponential of the other sign could overflow, and give 0 too soon or a complex NaN.
    const Array is_low = real(y) < 0;
    const Array small = exp(where(is_low, y, -y));
    return where(is_low, small, 1) / (1 + small);
  });
}

Array ndtr(const Array& x) {
  check_real("ndtr", type_of(x));
  return computed_as(inexact_type(type_of(x)), x,
                     [](const Array& y) { return erfc(y * (-std::numbers::sqrt2 / 2)) * 0.5; });
}

Array logaddexp(const Operand& a, const Operand& b) {
  const Device device = frame_of("logaddexp", a, b).device;
  const DType dtype = operand_type("logaddexp", Op::hypot, a, b);
  const Array x = converted("logaddexp", a, widened(dtype), device);
  const Array y = converted("logaddexp", b, widened(dtype), device);
  // Equal infinities have no difference.
  return cast(maximum(x, y) + log1p(exp(where(x == y, 0, -abs(x - y)))), dtype);
}

Array polyval(const Array& p, const Operand& x) {
  check_vector("polyval", "p", shape_of(p));
  if (x.is_array()) check_same_device("polyval", p, x.array());
  const DType dtype = result_type(p, x);
  const Array at = converted("polyval", x, widened(dtype), device_of(p));
  Array sum = filled(shape_of(at), 0, type_of(at), device_of(p));
  for (std::int64_t i = 0; i < p.size(); ++i) rebind(sum, sum * at + p(i));
  return cast(sum, dtype);
}

Array nan_to_num(const Array& x, NanToNumOptions options) {
  if (!is_inexact(type_of(x))) return x;
  if (is_complex(type_of(x)))
    return make_complex(nan_to_num(real(x), options), nan_to_num(imag(x), options));
  const double largest = largest_finite(type_of(x));
  const Array high = where(x > largest, options.posinf.value_or(largest), x);
  return where(isnan(x), options.nan, where(x < -largest, options.neginf.value_or(-largest), high));
}

Array angle(const Array& x) {
  return is_complex(type_of(x)) ? atan2(imag(x), real(x)) : atan2(0, x);
}

Array polar(const Operand& magnitude, const Operand& phase) {
  const Device device = frame_of("polar", magnitude, phase).device;
  const DType dtype = operand_type("polar", Op::make_complex, magnitude, phase);
  const Array length = converted("polar", magnitude, dtype, device);
  const Array turn = converted("polar", phase, dtype, device);
  return make_complex(length * cos(turn), length * sin(turn));
}

Array pow(const Operand& a, const Operand& b) {
  const DType dtype = operand_type("pow", Op::pow, a, b);
  if (!b.is_array() && b.scalar().value().imag() == 0) {
    const double exponent = b.scalar().value().real();
    if (is_integer(dtype) && exponent < 0) {
      refuse("pow", "cannot raise ", dtype, " to the negative power ", exponent,
             ": use a floating type");
    }
    if (a.is_array()) {
      if (std::optional<Array> power = plain_power(a.array(), dtype, exponent)) return *power;
    }
  }
  return apply_as(Op::pow, dtype, a, b);
}

Array where(const Array& condition, const Operand& a, const Operand& b) {
  Frame frame = frame_of("where", condition, a);
  frame.include("where", b);
  const DType dtype = result_type(a, b);
  const Array mask = cast(condition, boolean);
  const Array first = converted("where", a, dtype, frame.device);
  const Array second = converted("where", b, dtype, frame.device);
  return map(Op::where, dtype, frame.shape, {&mask, &first, &second});
}

Array clip(const Array& x, const Operand& low, const Operand& high) {
  Frame frame = frame_of("clip", x, low);
  frame.include("clip", high);
  // A number is weak beside the other bound too, so an array among the bounds goes first.
  const Array with_first = cast(x, result_type(x, low.is_array() ? low : high));
  const DType dtype = result_type(with_first, low.is_array() ? high : low);
  Array result = cast(x, dtype);
  if (!is_slack(low, dtype, true)) {
    rebind(result, maximum(result, converted("clip", low, dtype, frame.device)));
  }
  if (is_slack(high, dtype, false)) return result;
  return minimum(result, converted("clip", high, dtype, frame.device));
}

Array isclose(const Operand& a, const Operand& b, Tolerance tolerance) {
  const Device device = frame_of("isclose", a, b).device;
  const DType dtype = promote_weak(result_type(a, b), float64);
  const Array x = cast(converted("isclose", a, dtype, device), widened(dtype));
  const Array y = cast(converted("isclose", b, dtype, device), widened(dtype));
  const Array is_near = abs(x - y) <= tolerance.atol + tolerance.rtol * abs(y);
  const Array is_close = (is_near & isfinite(y)) | (x == y);
  return tolerance.equal_nan ? is_close | (isnan(x) & isnan(y)) : is_close;
}

}  // namespace lazuli
