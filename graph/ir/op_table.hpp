// The one table of elementwise ops: each op's name, type rule, cost and C expression.
//
// A map node's inputs already have the types that its op computes in. Half types are the exception:
// lowering widens them to float32 around every op but `copy`, `cast` and `where`.
#pragma once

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
  multiply_high,  ///< the upper half of a product of two uint64
  /// floor(log2) of the larger part as an int32, within 126 of 0 for float32 and 1022 for float64
  exponent,
  ldexp,  ///< a number times 2 to the power of an int32 in that range
  divide, floor_divide, remainder, fmod, pow, negative, square, abs, abs2, sign, copysign, hypot,
  maximum, minimum,
  equal, not_equal, less, less_equal, greater, greater_equal, isnan, isinf, isfinite,
  bit_and, bit_or, bit_xor, invert, left_shift, right_shift,
  floor, ceil, trunc, round,
  real, imag, conj, make_complex,
  sqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p,
  sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh,
  erf, erfc, lgamma,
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

  std::string_view form(DType operand) const;
};

const OpInfo& info(Op op);

/// The type of an op's result, from the type that it computes in.
inline DType given_type(const OpInfo& row, DType computed) {
  if (row.rule == TypeRule::predicate) return boolean;
  if (row.rule == TypeRule::count) return int32;
  if (row.rule == TypeRule::part) return real_type(computed);
  return row.rule == TypeRule::pair ? complex_type(computed) : computed;
}

}  // namespace lazuli::graph
