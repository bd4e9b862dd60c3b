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
  /// Whether the next two differ from `append` and from nothing. See `graph::loose_elements`.
  bool is_loose() const { return !formulas_.settle.empty(); }
  void append_loosely(Block& out, const Exprs& own, const Exprs& state) const;
  void settle(Block& out, const Exprs& own) const;
  /// Appends the `nth` element of a run, and settles as often as that needs. Settle after the run.
  void append_nth(Block& out, const Exprs& own, const Exprs& state, const Expr& nth) const;
  /// The state that it has reached.
  Exprs result(Block& out, const Exprs& own) const { return compute(out, formulas_.result, own); }

 private:
  Exprs compute(Block& out, const graph::Formulas& formulas, const Exprs& inputs) const;
  void update(Block& out, const graph::Formulas& formulas, const Exprs& own,
              const Exprs& other) const;

  ValuePrinter& printer_;
  graph::Accumulator formulas_;
};

/// Whether a loose accumulator settles before the `nth` element of a run.
Expr is_due_to_settle(const Expr& nth);

void assign_each(Block& out, const Exprs& targets, const Exprs& values);

}  // namespace lazuli::codegen
