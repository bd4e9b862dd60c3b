#include "codegen/expression.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "codegen/placeholders.hpp"
#include "codegen/source.hpp"
#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"

namespace lazuli::codegen {
namespace {

using graph::Op;
using graph::text;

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

std::string expression(Op op, DType result, std::span<const TypedName> operands) {
  if (op == Op::cast || op == Op::copy) {
    return converted(operands[0].name, operands[0].dtype, result);
  }
  const DType dtype = op == Op::where ? result : operands[0].dtype;
  const std::string_view form = graph::info(op).form(dtype);
  if (form.empty() || (graph::is_half(dtype) && op != Op::where)) {
    throw std::logic_error(text(graph::info(op).name, " has no expression for ", dtype));
  }
  std::string printed = specialised(form, dtype);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    replace_all(printed, text("$", i), operands[i].name);
  }
  if (is_compound(form)) printed = text("(", printed, ")");
  // C computes in `int` or wider.
  return graph::is_inexact(result) && !graph::is_half(result)
             ? printed
             : text("(", type_name(result), ")", printed);
}

std::string_view array_function(Op op, DType dtype) {
  if (dtype != float32 && dtype != float64) return {};
  const auto* found =
      std::find(array_functions.begin(), array_functions.end(), graph::info(op).name);
  return found != array_functions.end() ? *found : std::string_view();
}

}  // namespace lazuli::codegen
