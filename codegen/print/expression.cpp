#include "codegen/print/expression.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "codegen/print/placeholders.hpp"
#include "codegen/source.hpp"
#include "graph/base/check.hpp"
#include "graph/base/dtypes.hpp"

namespace lazuli::codegen {
namespace {

using graph::Op;
using Precedence = Expr::Precedence;

std::string converted(const std::string& value, DType from, DType to);

/// Rounds once: a value that float32 may not hold first goes there by rounding to odd.
std::string to_half(const std::string& value, DType from, DType to) {
  std::string single;
  if (from == int64 || from == uint64) {
    single = text("lz_round_to_odd(", specialised("lz_round_to_odd_$i(", from), value, "))");
  } else if (from == int32 || from == uint32 || from == float64) {
    single = text("lz_round_to_odd(", converted(value, from, float64), ")");
  } else {
    single = converted(value, from, float32);
  }
  return text(to == float16 ? "lz_to_f16(" : "lz_to_bf16(", single, ")");
}

std::string to_complex(const std::string& value, DType from, DType to) {
  const DType part = graph::real_type(to);
  const std::string maker = specialised("lz_complex$f(", to);
  if (!is_complex(from)) return text(maker, converted(value, from, part), ", 0)");
  return text(maker, converted(value + ".re", graph::real_type(from), part), ", ",
              converted(value + ".im", graph::real_type(from), part), ")");
}

std::string converted(const std::string& value, DType from, DType to) {
  if (from == to) return value;
  if (graph::is_half(from)) {
    return converted(text(from == float16 ? "lz_from_f16(" : "lz_from_bf16(", value, ")"), float32,
                     to);
  }
  if (is_complex(to)) return to_complex(value, from, to);
  if (is_complex(from)) {
    if (to == boolean) return text("(lz_bool)((", value, ".re != 0) | (", value, ".im != 0))");
    return converted(value + ".re", graph::real_type(from), to);
  }
  if (to == boolean) return text("(lz_bool)(", value, " != 0)");
  if (graph::is_half(to)) return to_half(value, from, to);
  if (graph::is_float(from) && graph::is_integer(to)) {
    return text(specialised(specialised("lz_saturate$f_$i(", from), to), value, ")");
  }
  return text("(", type_name(to), ")", value);
}

/// Whether a form has an operator outside all brackets.
bool is_compound(std::string_view form) {
  int depth = 0;
  for (const char c : form) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (depth == 0 && (c == ' ' || c == '-' || c == '~')) return true;
  }
  return false;
}

}  // namespace

std::string_view type_name(DType dtype) {
  constexpr std::array<std::string_view, 15> names = {
      "lz_bool", "lz_i8",  "lz_i16",  "lz_i32", "lz_i64", "lz_u8",  "lz_u16", "lz_u32",
      "lz_u64",  "lz_f16", "lz_bf16", "float",  "double", "lz_c64", "lz_c128"};
  return names[static_cast<std::size_t>(dtype)];
}

Expr expression(Op op, DType result, std::span<const Typed> operands) {
  const auto operand = [&](std::size_t i) { return operands[i].value.code(Precedence::postfix); };
  if (op == Op::cast || op == Op::copy)
    return Expr(converted(operand(0), operands[0].dtype, result), Precedence::prefix);

  const DType dtype = op == Op::where ? result : operands[0].dtype;
  const std::string_view form = graph::info(op).form(dtype);
  LAZULI_CHECK(!form.empty() && (!graph::is_half(dtype) || op == Op::where), graph::info(op).name,
               " has no expression for ", dtype);
  std::string printed = specialised(form, dtype);
  for (std::size_t i = 0; i < operands.size(); ++i) replace_all(printed, text("$", i), operand(i));
  const Expr computed(printed, is_compound(form) ? Precedence::logic : Precedence::prefix);
  // C computes in `int` or wider.
  const bool has_its_type = graph::is_inexact(result) && !graph::is_half(result);
  return has_its_type ? computed : cast(Expr(type_name(result)), computed);
}

Expr literal(double value, DType dtype) {
  if (is_complex(dtype)) {
    const Expr part = literal(value, graph::real_type(dtype));
    return Expr(specialised("lz_complex$f", dtype))(part, std::isinf(value) ? part : 0);
  }
  if (dtype == boolean) return value > 0 ? 1 : 0;
  if (!std::isinf(value)) {
    std::string digits = text(value);
    // C would read 2^64 as an integer, and wrap it.
    if (std::abs(value) >= 0x1p63 && digits.find('e') == std::string::npos) digits += ".0";
    return cast(Expr(type_name(dtype)), Expr(digits, Precedence::prefix));
  }
  if (graph::is_integer(dtype)) return Expr(specialised(value > 0 ? "$max" : "$min", dtype));
  const Expr infinity(specialised("lz_infinity$f()", dtype));
  return value > 0 ? infinity : -infinity;
}

}  // namespace lazuli::codegen
