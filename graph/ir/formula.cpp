#include "graph/ir/formula.hpp"

#include "graph/base/check.hpp"
#include "graph/base/dtypes.hpp"

namespace lazuli::graph {

Formula formula(Op op, Formulas operands) {
  const DType type = operands.at(0).type();
  for (const Formula& operand : operands)
    LAZULI_CHECK(operand.type() == type, info(op).name, " of ", type, " and ", operand.type());
  return {given_type(info(op), type), Formula::Apply{op, std::move(operands)}};
}

Formula where(const Formula& condition, const Formula& a, const Formula& b) {
  LAZULI_CHECK(condition.type() == boolean && a.type() == b.type(), "where of ", condition.type(),
               ", ", a.type(), " and ", b.type());
  return {a.type(), Formula::Apply{Op::where, {condition, a, b}}};
}

Formulas formula_inputs(const std::vector<DType>& types, int first) {
  Formulas inputs;
  for (const DType type : types) inputs.emplace_back(type, Formula::Input{first++});
  return inputs;
}

std::vector<DType> types_of(const Formulas& formulas) {
  std::vector<DType> types;
  for (const Formula& x : formulas) types.push_back(x.type());
  return types;
}

}  // namespace lazuli::graph
