#include "codegen/print/accumulator.hpp"

#include <algorithm>

#include "codegen/print/expression.hpp"

namespace lazuli::codegen {

using graph::Formula;

AccumulatorPrinter::AccumulatorPrinter(const Kernel& kernel, ValuePrinter& printer,
                                       Combiner combiner, const ValueIds& state,
                                       bool is_long_running)
    : printer_(printer),
      formulas_(graph::accumulator_of(combiner, graph::types_of(kernel.as_inputs(state)),
                                      is_long_running)) {}

Exprs AccumulatorPrinter::compute(Block& out, const graph::Formulas& formulas,
                                  const Exprs& inputs) const {
  const auto apply = [&](const Formula& x, const Exprs& operands) {
    const auto& call = std::get<Formula::Apply>(x.node());
    std::vector<Typed> typed;
    for (std::size_t i = 0; i < operands.size(); ++i)
      typed.push_back({operands[i], call.operands[i].type()});
    if (formulas.size() == 1 && &x.node() == &formulas[0].node())
      return expression(call.op, x.type(), typed);
    // A condition in a byte would make a CPU's vectors wait for as many lanes as they have bytes.
    const DType type = x.type() == boolean && call.op != graph::Op::cast ? int32 : x.type();
    return out.let(type_of(type), printer_.new_name(info(call.op).name),
                   expression(call.op, type, typed));
  };
  return graph::translate(
      formulas, inputs, [](DType type, double value) { return literal(value, type); }, apply);
}

void AccumulatorPrinter::update(Block& out, const graph::Formulas& formulas, const Exprs& own,
                                const Exprs& other) const {
  Exprs inputs = own;
  inputs.insert(inputs.end(), other.begin(), other.end());
  Exprs values = compute(out, formulas, inputs);
  for (std::size_t i = 1; i < values.size(); ++i) {
    // A field that takes another's old value must read it before that one is assigned.
    const auto* input = std::get_if<Formula::Input>(&formulas[i].node());
    if (input != nullptr && static_cast<std::size_t>(input->position) < i)
      values[i] = out.let(type_of(formulas[i].type()), printer_.new_name("old"), values[i]);
  }
  assign_each(out, own, values);
}

Exprs AccumulatorPrinter::empty() const {
  Exprs values;
  for (const Formula& x : formulas_.empty)
    values.push_back(literal(std::get<Formula::Constant>(x.node()).value, x.type()));
  return values;
}

void AccumulatorPrinter::clear(Block& out, const Exprs& own) const {
  assign_each(out, own, empty());
}

void AccumulatorPrinter::append(Block& out, const Exprs& own, const Exprs& state) const {
  update(out, formulas_.append, own, state);
}

void AccumulatorPrinter::merge(Block& out, const Exprs& own, const Exprs& other) const {
  update(out, formulas_.merge, own, other);
}

void AccumulatorPrinter::append_loosely(Block& out, const Exprs& own, const Exprs& state) const {
  update(out, is_loose() ? formulas_.append_loosely : formulas_.append, own, state);
}

void AccumulatorPrinter::settle(Block& out, const Exprs& own) const {
  if (is_loose()) update(out, formulas_.settle, own, {});
}

void AccumulatorPrinter::append_nth(Block& out, const Exprs& own, const Exprs& state,
                                    const Expr& nth) const {
  if (is_loose()) settle(out.when(is_due_to_settle(nth)), own);
  append_loosely(out, own, state);
}

Expr is_due_to_settle(const Expr& nth) { return equal(nth % graph::loose_elements, 0); }

void assign_each(Block& out, const Exprs& targets, const Exprs& values) {
  for (std::size_t i = 0; i < targets.size(); ++i) out.assign(targets[i], values.at(i));
}

}  // namespace lazuli::codegen
