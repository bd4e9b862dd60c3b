// Prints a combiner's formulas as statements, on variables that the caller owns. For a long sum of
// float32, `append(block, {total}, {x})` prints `total = total + (double)x;`.
#pragma once

#include <utility>
#include <vector>

#include "codegen/print/value_printer.hpp"

namespace lazuli::codegen {

class AccumulatorPrinter {
 public:
  /// For states whose fields are like these values. See `graph::Accumulator`.
  AccumulatorPrinter(const Kernel& kernel, ValuePrinter& printer, Combiner combiner,
                     const ValueIds& state, bool is_long_running);
  AccumulatorPrinter(ValuePrinter& printer, graph::Accumulator formulas)
      : printer_(printer), formulas_(std::move(formulas)) {}

  /// The types of the accumulator's own fields.
  std::vector<DType> types() const { return graph::types_of(formulas_.empty); }

  /// The fields before any element.
  Exprs empty() const;
  void clear(Block& out, const Exprs& own) const;
  /// Takes in a state whose elements all come after those that it has.
  void append(Block& out, const Exprs& own, const Exprs& state) const;
  void merge(Block& out, const Exprs& own, const Exprs& other) const;
  /// The state that it has reached.
  Exprs result(Block& out, const Exprs& own) const { return compute(out, formulas_.result, own); }

 private:
  Exprs compute(Block& out, const graph::Formulas& formulas, const Exprs& inputs) const;
  void update(Block& out, const graph::Formulas& formulas, const Exprs& own,
              const Exprs& other) const;

  ValuePrinter& printer_;
  graph::Accumulator formulas_;
};

void assign_each(Block& out, const Exprs& targets, const Exprs& values);

}  // namespace lazuli::codegen
