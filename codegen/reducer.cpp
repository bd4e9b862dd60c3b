#include "codegen/reducer.hpp"

#include "codegen/expression.hpp"
#include "codegen/lines.hpp"
#include "codegen/placeholders.hpp"
#include "graph/base/dtypes.hpp"

namespace lazuli::codegen {
namespace {

using graph::Combiner;
using graph::Op;

std::string binary(Op op, DType type, const std::string& a, const std::string& b) {
  const bool compares = op == Op::less || op == Op::greater;
  return expression(op, compares ? boolean : type,
                    std::array{TypedName{a, type}, TypedName{b, type}});
}

std::string unary(Op op, DType result, DType type, const std::string& a) {
  return expression(op, result, std::array{TypedName{a, type}});
}

Op combining_op(Combiner op) {
  if (op == Combiner::sum || op == Combiner::prod)
    return op == Combiner::sum ? Op::add : Op::multiply;
  return op == Combiner::min ? Op::minimum : Op::maximum;
}

std::string identity(Combiner op, DType type) {
  if (op == Combiner::sum || op == Combiner::prod)
    return unary(Op::cast, type, int32, op == Combiner::sum ? "0" : "1");
  const bool is_highest = op == Combiner::min || op == Combiner::argmin;
  if (type == boolean) return is_highest ? "1" : "0";
  if (graph::is_integer(type)) return specialised(is_highest ? "$max" : "$min", type);
  const std::string end = is_highest ? "lz_infinity$f()" : "-lz_infinity$f()";
  return specialised(is_complex(type) ? text("lz_complex$f(", end, ", ", end, ")") : end, type);
}

}  // namespace

Reducer::Reducer(const Kernel& kernel, ValueId phase, bool long_running)
    : op_(kernel[phase].as<Combiner>()),
      type_(kernel[kernel[phase].operands[0]].type),
      is_compensated_(long_running && op_ == Combiner::sum && graph::real_type(type_) == float64) {
  DType held = type_;
  if (long_running && op_ == Combiner::sum && graph::real_type(type_) == float32)
    held = is_complex(type_) ? complex128 : float64;
  // ptxas is reported to miscompile a narrow field that is shuffled beside an index.
  const bool is_narrow = op_ >= Combiner::argmin && itemsize(type_) < 4;
  fields_.push_back({"value", is_narrow ? int32 : held, identity(op_, held)});
  if (is_compensated_) fields_.push_back({"error", held, identity(op_, held)});
  // An element that only ties with the identity changes nothing, and then the answer is 0.
  if (op_ >= Combiner::argmin) fields_.push_back({"index", kernel.index_type, "0"});
}

std::string Reducer::combine(const std::string& a, const std::string& b) const {
  return binary(combining_op(op_), type_, a, b);
}

std::string Reducer::beats(const std::string& challenger, const std::string& holder) const {
  const bool is_max = op_ == Combiner::argmax;
  if (graph::is_float(type_)) {
    return text("(!(", challenger, is_max ? " <= " : " >= ", holder, ") & (", holder,
                " == ", holder, "))");
  }
  std::string is_better = binary(is_max ? Op::greater : Op::less, type_, challenger, holder);
  if (!is_complex(type_)) return is_better;
  return text("((", is_better, " | ", unary(Op::isnan, boolean, type_, challenger), ") & !",
              unary(Op::isnan, boolean, type_, holder), ")");
}

std::string Reducer::absorb(const State& state, const std::string& value,
                            const std::string& index) const {
  const std::string held = state("value");
  const DType type = fields_[0].type;
  if (op_ >= Combiner::argmin) {
    return text("{ const int wins = ", beats(value, held), "; ", state("index"), " = wins ? ",
                index, " : ", state("index"), "; ", held, " = wins ? ", value, " : ", held, "; }");
  }
  if (is_compensated_) {
    const std::string error =
        text(is_complex(type) ? "lz_rounding_of_complex_sum(" : "lz_rounding_of_sum(", held, ", ",
             value, ")");
    return text("{ const ", type_name(type), " lost = ", error, "; ", state("error"), " = ",
                combine(state("error"), "lost"), "; ", held, " = ", combine(held, value), "; }");
  }
  return text(held, " = ",
              binary(combining_op(op_), type, held, unary(Op::cast, type, type_, value)), ";");
}

std::string Reducer::merge(const State& state, const State& other) const {
  const std::string held = state("value");
  const std::string value = other("value");
  if (op_ >= Combiner::argmin) {
    return text("if (", beats(value, held), " | (!", beats(held, value), " & (", other("index"),
                " < ", state("index"), "))) { ", held, " = ", value, "; ", state("index"), " = ",
                other("index"), "; }");
  }
  if (is_compensated_)
    return text(absorb(state, value), " ", state("error"), " = ",
                combine(state("error"), other("error")), ";");
  return text(held, " = ", binary(combining_op(op_), fields_[0].type, held, value), ";");
}

std::string Reducer::result(const State& state) const {
  if (op_ >= Combiner::argmin) return state("index");
  const std::string held = state("value");
  if (!is_compensated_) return unary(Op::cast, type_, fields_[0].type, held);
  // Once a sum is infinite, its rounding error is NaN.
  return text("(", unary(Op::isnan, boolean, type_, state("error")), " ? ", held, " : ",
              combine(held, state("error")), ")");
}

}  // namespace lazuli::codegen
