// The one table of elementwise ops: each op's name, type rule, cost and C expression.
//
// A map node's inputs already have the types that its op computes in. Half types are the exception:
// lowering widens them to float32 around every op but `copy`, `cast` and `where`.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "graph/base/dtypes.hpp"

namespace lazuli::graph {

// clang-format off
enum class Op : std::uint8_t {
  copy,
  cast,
  where,  ///< boolean, then two values
  add, subtract, multiply,
  scale,  ///< a complex number times a real one, part by part
  chain,  ///< a cotangent times a slope, but 0 where the cotangent is, even if the slope is NaN
  stop_gradient,
  multiply_high,  ///< the upper half of a product of two uint64
  /// floor(log2) of the larger part as an int32, within 126 of 0 for float32 and 1022 for float64
  exponent,
  ldexp,  ///< a number times 2 to the power of an int32 in that range
  /// An unsigned key that compares as a sort orders the operand, and the way back to a floating
  /// number. graph/ops/ordering.hpp gives their types.
  order_key, from_order_key,
  divide, floor_divide, remainder, fmod, pow, negative, square, abs, abs2, sign, copysign, hypot,
  maximum, minimum,
  equal, not_equal, less, less_equal, greater, greater_equal, isnan, isinf, isfinite,
  bit_and, bit_or, bit_xor, invert, left_shift, right_shift,
  floor, ceil, trunc, round,
  real, imag, conj, make_complex,
  /// exp(2 pi i x / 2^32) of a uint32 as a complex64, or exp(2 pi i x / 2^64) as a complex128
  phasor,
  cis,  ///< exp(i x) of a real x
  gamma_variate,  ///< of a positive shape, from a uint64 of random bits
  sqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p,
  sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh,
  erf, erfc, erfinv, ndtri, i0, j0, j1, lgamma,
};
// clang-format on
inline constexpr int op_count = static_cast<int>(Op::lgamma) + 1;

/// From the operands' common type, the type that an op computes in and the type that it gives.
enum class TypeRule : std::uint8_t {
  common,
  numeric,    ///< booleans become int8
  inexact,    ///< booleans and integers become the narrowest float that holds them
  quotient,   ///< booleans and integers become float64
  predicate,  ///< gives a boolean
  part,       ///< gives the real type
  count,      ///< gives an int32
  pair,       ///< computes as `inexact` does, but never in a half type, and gives the complex type
};

struct OpInfo {
  Op op;
  std::string_view name;
  TypeRule rule;
  /// Roughly the instructions that it takes for float32: 1 for `add`, about 8 for `exp`.
  int cost;
  /// The C expression for each class of first operand, or empty where the op does not take it.
  /// `$0` to `$2` are the operands; codegen/print/placeholders.hpp lists the other placeholders.
  std::string_view boolean, integer, real, complex;
  /// Whether the C library's function of this name computes it for real numbers, and is slow enough
  /// that the CPU gains by calling its vector version on whole arrays.
  bool is_libm = false;

  std::string_view form(DType operand) const {
    if (is_float(operand)) return real;
    if (is_inexact(operand)) return complex;
    return is_integer(operand) ? integer : boolean;
  }
};

// Signed arithmetic goes through `$wrap`, an unsigned type, so that overflow is defined.
// clang-format off
inline constexpr std::array<OpInfo, op_count> op_table = [] {
using enum TypeRule;
constexpr bool libm = true;
return std::array<OpInfo, op_count>{{
  // op, name, rule, cost,
  //   boolean, integer, real, complex, libm
  {Op::copy, "copy", common, 0,
     "$0", "$0", "$0", "$0"},
  {Op::cast, "cast", common, 1,  // depends on two types, so the printer writes it
     "", "", "", ""},
  {Op::where, "where", common, 1,  // by the class of the values
     "$0 ? $1 : $2", "$0 ? $1 : $2", "$0 ? $1 : $2", "lz_cwhere$f($0, $1, $2)"},

  {Op::add, "add", common, 1,
     "$0 | $1", "($wrap)$0 + ($wrap)$1", "$0 + $1", "lz_cadd$f($0, $1)"},
  {Op::subtract, "subtract", common, 1,
     "", "($wrap)$0 - ($wrap)$1", "$0 - $1", "lz_csubtract$f($0, $1)"},
  {Op::multiply, "multiply", common, 1,
     "$0 & $1", "($wrap)$0 * ($wrap)$1", "$0 * $1", "lz_cmultiply$f($0, $1)"},
  {Op::scale, "scale", common, 1,
     "", "", "", "lz_cscale$f($0, $1)"},
  {Op::chain, "chain", common, 2,
     "", "", "$0 == 0 ? $0 : $0 * $1",
     "lz_cwhere$f(($0.re == 0) & ($0.im == 0), $0, lz_cmultiply$f($0, $1))"},
  {Op::stop_gradient, "stop_gradient", common, 0,
     "", "", "$0", "$0"},
  {Op::multiply_high, "multiply_high", common, 4,
     "", "lz_multiply_high($0, $1)", "", ""},
  {Op::exponent, "exponent", count, 4,
     "", "", "lz_exponent$f($0)", "lz_cexponent$f($0)"},
  {Op::ldexp, "ldexp", common, 2,
     "", "", "$0 * lz_power_of_two$f($1)", "lz_cscale$f($0, lz_power_of_two$f($1))"},
  {Op::order_key, "order_key", common, 4,
     "", "($wrap)$0 - ($wrap)$min", "lz_order_key$f($0)", ""},
  {Op::from_order_key, "from_order_key", common, 2,
     "", "lz_from_order_key_$i($0)", "", ""},
  {Op::divide, "divide", quotient, 6,
     "", "", "$0 / $1", "lz_cdivide$f($0, $1)"},
  {Op::floor_divide, "floor_divide", numeric, 30,
     "", "lz_floor_divide_$i($0, $1)", "lz_floor_divide$f($0, $1)", ""},
  {Op::remainder, "remainder", numeric, 24,
     "", "lz_remainder_$i($0, $1)", "lz_remainder$f($0, $1)", ""},
  {Op::fmod, "fmod", numeric, 20,
     "", "lz_fmod_$i($0, $1)", "fmod$f($0, $1)", ""},
  {Op::pow, "pow", numeric, 40,
     "", "lz_pow_$i($0, $1)", "pow$f($0, $1)", "lz_cpow$f($0, $1)", libm},
  {Op::negative, "negative", common, 1,
     "", "lz_opaque_$i(($int)(0 - ($wrap)$0))", "-$0", "lz_complex$f(-$0.re, -$0.im)"},
  {Op::square, "square", numeric, 1,
     "", "($wrap)$0 * ($wrap)$0", "$0 * $0", "lz_cmultiply$f($0, $0)"},
  {Op::abs, "abs", part, 1,
     "$0", "lz_abs_$i($0)", "fabs$f($0)", "lz_hypot$f($0.re, $0.im)"},
  {Op::abs2, "abs2", part, 1,
     "$0", "($wrap)$0 * ($wrap)$0", "$0 * $0", "$0.re * $0.re + $0.im * $0.im"},
  {Op::sign, "sign", common, 3,
     "", "lz_sign_$i($0)", "lz_sign$f($0)", "lz_csign$f($0)"},
  {Op::copysign, "copysign", inexact, 1,
     "", "", "copysign$f($0, $1)", ""},
  {Op::hypot, "hypot", inexact, 12,
     "", "", "lz_hypot$f($0, $1)", ""},
  {Op::maximum, "maximum", common, 1,
     "$0 | $1", "$0 > $1 ? $0 : $1", "lz_maximum$f($0, $1)", "lz_cmaximum$f($0, $1)"},
  {Op::minimum, "minimum", common, 1,
     "$0 & $1", "$0 < $1 ? $0 : $1", "lz_minimum$f($0, $1)", "lz_cminimum$f($0, $1)"},

  {Op::equal, "equal", predicate, 1,
     "$0 == $1", "$0 == $1", "$0 == $1", "($0.re == $1.re) & ($0.im == $1.im)"},
  {Op::not_equal, "not_equal", predicate, 1,
     "$0 != $1", "$0 != $1", "$0 != $1", "($0.re != $1.re) | ($0.im != $1.im)"},
  {Op::less, "less", predicate, 1,
     "$0 < $1", "$0 < $1", "$0 < $1", "lz_cless$f($0, $1)"},
  {Op::less_equal, "less_equal", predicate, 1,
     "$0 <= $1", "$0 <= $1", "$0 <= $1", "lz_cless_equal$f($0, $1)"},
  {Op::greater, "greater", predicate, 1,
     "$0 > $1", "$0 > $1", "$0 > $1", "lz_cless$f($1, $0)"},
  {Op::greater_equal, "greater_equal", predicate, 1,
     "$0 >= $1", "$0 >= $1", "$0 >= $1", "lz_cless_equal$f($1, $0)"},
  {Op::isnan, "isnan", predicate, 1,
     "0", "0", "$0 != $0", "lz_cisnan$f($0)"},
  {Op::isinf, "isinf", predicate, 1,
     "0", "0", "lz_isinf$f($0)", "lz_isinf$f($0.re) | lz_isinf$f($0.im)"},
  {Op::isfinite, "isfinite", predicate, 1,
     "1", "1", "lz_isfinite$f($0)", "lz_isfinite$f($0.re) & lz_isfinite$f($0.im)"},

  {Op::bit_and, "bitwise_and", common, 1,
     "$0 & $1", "$0 & $1", "", ""},
  {Op::bit_or, "bitwise_or", common, 1,
     "$0 | $1", "$0 | $1", "", ""},
  {Op::bit_xor, "bitwise_xor", common, 1,
     "$0 ^ $1", "$0 ^ $1", "", ""},
  {Op::invert, "invert", common, 1,
     "$0 ^ 1", "~$0", "", ""},
  {Op::left_shift, "left_shift", numeric, 2,
     "", "lz_left_shift_$i($0, $1)", "", ""},
  {Op::right_shift, "right_shift", numeric, 2,
     "", "lz_right_shift_$i($0, $1)", "", ""},

  {Op::floor, "floor", common, 1,
     "$0", "$0", "floor$f($0)", ""},
  {Op::ceil, "ceil", common, 1,
     "$0", "$0", "ceil$f($0)", ""},
  {Op::trunc, "trunc", common, 1,
     "$0", "$0", "trunc$f($0)", ""},
  {Op::round, "round", common, 1,
     "$0", "$0", "rint$f($0)", "lz_complex$f(rint$f($0.re), rint$f($0.im))"},

  {Op::real, "real", part, 0,
     "$0", "$0", "$0", "$0.re"},
  {Op::imag, "imag", part, 0,
     "0", "0", "($real)0", "$0.im"},
  {Op::conj, "conj", numeric, 1,
     "", "$0", "$0", "lz_complex$f($0.re, -$0.im)"},
  {Op::make_complex, "make_complex", pair, 0,
     "", "", "lz_complex$f($0, $1)", ""},
  {Op::phasor, "phasor", pair, 20,
     "", "lz_phasor_$i($0)", "", ""},
  {Op::cis, "cis", pair, 12,  // for each part
     "", "", "lz_cis$f($0)", ""},
  {Op::gamma_variate, "gamma", common, 200,
     "", "", "lz_gamma_variate$f($0, $1)", ""},

  {Op::sqrt,   "sqrt",   inexact,  6, "", "", "sqrt$f($0)",      "lz_csqrt$f($0)"},
  {Op::cbrt,   "cbrt",   inexact, 16, "", "", "cbrt$f($0)",      "", libm},
  {Op::exp,    "exp",    inexact,  8, "", "", "exp$f($0)",       "lz_cexp$f($0)", libm},
  {Op::exp2,   "exp2",   inexact,  4, "", "", "exp2$f($0)",      "lz_cexp2$f($0)", libm},
  {Op::expm1,  "expm1",  inexact, 20, "", "", "expm1$f($0)",     "lz_cexpm1$f($0)", libm},
  {Op::log,    "log",    inexact, 20, "", "", "log$f($0)",       "lz_clog$f($0)", libm},
  {Op::log2,   "log2",   inexact, 20, "", "", "log2$f($0)",      "lz_clog2$f($0)", libm},
  {Op::log10,  "log10",  inexact, 20, "", "", "log10$f($0)",     "lz_clog10$f($0)", libm},
  {Op::log1p,  "log1p",  inexact, 24, "", "", "log1p$f($0)",     "lz_clog1p$f($0)", libm},
  {Op::sin,    "sin",    inexact, 24, "", "", "sin$f($0)",       "lz_csin$f($0)", libm},
  {Op::cos,    "cos",    inexact, 24, "", "", "cos$f($0)",       "lz_ccos$f($0)", libm},
  {Op::tan,    "tan",    inexact, 28, "", "", "tan$f($0)",       "lz_ctan$f($0)", libm},
  {Op::asin,   "asin",   inexact, 24, "", "", "asin$f($0)",      "lz_casin$f($0)", libm},
  {Op::acos,   "acos",   inexact, 24, "", "", "acos$f($0)",      "lz_cacos$f($0)", libm},
  {Op::atan,   "atan",   inexact, 20, "", "", "atan$f($0)",      "lz_catan$f($0)", libm},
  {Op::atan2,  "atan2",  inexact, 36, "", "", "atan2$f($0, $1)", "", libm},
  {Op::sinh,   "sinh",   inexact, 24, "", "", "sinh$f($0)",      "lz_csinh$f($0)", libm},
  {Op::cosh,   "cosh",   inexact, 16, "", "", "cosh$f($0)",      "lz_ccosh$f($0)", libm},
  {Op::tanh,   "tanh",   inexact, 16, "", "", "tanh$f($0)",      "lz_ctanh$f($0)", libm},
  {Op::asinh,  "asinh",  inexact, 40, "", "", "asinh$f($0)",     "lz_casinh$f($0)", libm},
  {Op::acosh,  "acosh",  inexact, 40, "", "", "acosh$f($0)",     "lz_cacosh$f($0)", libm},
  {Op::atanh,  "atanh",  inexact, 32, "", "", "atanh$f($0)",     "lz_catanh$f($0)", libm},
  {Op::erf,    "erf",    inexact, 24, "", "", "erf$f($0)",       "", libm},
  {Op::erfc,   "erfc",   inexact, 40, "", "", "erfc$f($0)",      "", libm},
  {Op::erfinv, "erfinv", inexact, 40, "", "", "lz_erfinv$f($0)", ""},
  {Op::ndtri,  "ndtri",  inexact, 50, "", "", "lz_ndtri$f($0)",  ""},
  {Op::i0,     "i0",     inexact, 50, "", "", "lz_i0$f($0)",     ""},
  {Op::j0,     "j0",     inexact, 80, "", "", "j0$f($0)",        ""},
  {Op::j1,     "j1",     inexact, 80, "", "", "j1$f($0)",        ""},
  {Op::lgamma, "lgamma", inexact, 80, "", "", "lz_lgamma$f($0)", ""},
}};
}();
// clang-format on
static_assert(std::ranges::all_of(op_table,
                                  [](const OpInfo& row) {
                                    return &row == &op_table[static_cast<std::size_t>(row.op)];
                                  }),
              "the rows must follow the order of Op");

inline const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

/// The type of an op's result, from the type that it computes in.
inline DType given_type(const OpInfo& row, DType computed) {
  if (row.rule == TypeRule::predicate) return boolean;
  if (row.rule == TypeRule::count) return int32;
  if (row.rule == TypeRule::part) return real_type(computed);
  return row.rule == TypeRule::pair ? complex_type(computed) : computed;
}

}  // namespace lazuli::graph
