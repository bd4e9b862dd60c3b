// Small expressions over the ops of the table, in which combiners are written once for every
// backend. `where(a < b, b, a)` computes nothing: it makes a tree, which codegen prints or inlines.
#pragma once

#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "graph/base/overloaded.hpp"
#include "graph/ir/op_table.hpp"

namespace lazuli::graph {

class Formula {
 public:
  struct Input {
    int position;
  };
  /// Saturates in an integer type, so infinity stands for the greatest value of any type.
  struct Constant {
    double value;
  };
  struct Apply {
    Op op;
    std::vector<Formula> operands;
  };
  using Node = std::variant<Input, Constant, Apply>;

  Formula(DType type, Node node) : type_(type), node_(std::make_shared<Node>(std::move(node))) {}

  DType type() const { return type_; }
  const Node& node() const { return *node_; }

  /// A constant of this formula's type.
  Formula constant(double value) const { return {type_, Constant{value}}; }
  Formula as(DType type) const {
    return type == type_ ? *this : Formula(type, Apply{Op::cast, {*this}});
  }

 private:
  DType type_;
  std::shared_ptr<const Node> node_;
};
using Formulas = std::vector<Formula>;

/// Any op of the table. Nothing is promoted: the operands must have one type.
Formula formula(Op op, Formulas operands);
Formula where(const Formula& condition, const Formula& a, const Formula& b);
/// `x` times 2 to the power of the int32 `n`, which must be in the range of `Op::exponent`.
inline Formula ldexp(const Formula& x, const Formula& n) {
  return {x.type(), Formula::Apply{Op::ldexp, {x, n}}};
}

inline Formula operator+(const Formula& a, const Formula& b) { return formula(Op::add, {a, b}); }
inline Formula operator-(const Formula& a, const Formula& b) {
  return formula(Op::subtract, {a, b});
}
inline Formula operator*(const Formula& a, const Formula& b) {
  return formula(Op::multiply, {a, b});
}
inline Formula operator<(const Formula& a, const Formula& b) { return formula(Op::less, {a, b}); }
inline Formula operator&(const Formula& a, const Formula& b) {
  return formula(Op::bit_and, {a, b});
}
inline Formula operator|(const Formula& a, const Formula& b) { return formula(Op::bit_or, {a, b}); }
inline Formula operator!(const Formula& a) { return formula(Op::invert, {a}); }

/// An input of each type, numbered from `first`.
Formulas formula_inputs(const std::vector<DType>& types, int first = 0);
std::vector<DType> types_of(const Formulas& formulas);

/// Translates formulas into values of any type `T`, each shared part once. `constant(type, value)`
/// and `apply(formula, operands)` make the values.
template <class T, class MakeConstant, class MakeApply>
std::vector<T> translate(const Formulas& formulas, const std::vector<T>& inputs,
                         MakeConstant constant, MakeApply apply) {
  std::map<const Formula::Node*, T> done;
  const auto all = [&](const auto& self, const Formulas& list) -> std::vector<T> {
    std::vector<T> values;
    for (const Formula& x : list) {
      if (!done.contains(&x.node())) {
        done[&x.node()] = match(
            x.node(), [&](const Formula::Input& input) { return inputs.at(input.position); },
            [&](const Formula::Constant& number) { return constant(x.type(), number.value); },
            [&](const Formula::Apply& call) { return apply(x, self(self, call.operands)); });
      }
      values.push_back(done[&x.node()]);
    }
    return values;
  };
  return all(all, formulas);
}

}  // namespace lazuli::graph
