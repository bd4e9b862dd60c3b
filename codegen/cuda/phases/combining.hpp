// Reductions and scans along a row, for any combiner. Each thread works through its own elements,
// and the templates of preludes/rows.cuh then merge the states of the row's threads.
#pragma once

#include <map>
#include <vector>

#include "codegen/cuda/rows.hpp"
#include "codegen/print/accumulator.hpp"

namespace lazuli::codegen::cuda {

Intake choose_intake(const Kernel& kernel, const RowSchedule& schedule, ValueId reduce,
                     bool is_streamed);

class CombiningPhase {
 public:
  /// Prints the code that goes before the loop along the row.
  CombiningPhase(RowBuilder& builder, ValueId id);

  /// The work on each element of one step. What must follow the sweep goes in `afterwards`.
  Sink step(const Sweep& sweep, Block& afterwards);
  /// After that sweep, makes a scan's results known.
  void end_step();
  /// After the loop, prints the merge of a reduction's threads, and makes its results known.
  void finish();

 private:
  Expr declare_struct(std::string_view stem, const AccumulatorPrinter& fields);
  Expr declare_merge(const Expr& type, const AccumulatorPrinter& fields, bool is_loose);
  Expr declare_settle(const Expr& type);
  Expr borrow_exchange(const AccumulatorPrinter& fields, int per_warp);
  Expr declare_int(const std::function<Expr(const Expr& lane)>& initial);
  Exprs own(const Expr& lane) const;
  ValueIds live_fields() const;
  Expr place_in_step(const Element& element) const;

  Sink appending(const AccumulatorPrinter& fields, const Expr& states);
  Sink scan_step(const Sweep& sweep, Block& afterwards);
  Sink batched_step(Block& afterwards);
  Sink int_step(const Intake& intake, Block& afterwards);
  Sink key_step(const Intake& intake, const Sweep& sweep, Block& afterwards);

  RowBuilder& builder_;
  ValueId id_;
  const Value& phase_;
  AccumulatorPrinter running_;  ///< over the whole row
  AccumulatorPrinter plain_;    ///< within one step
  Expr running_type_;
  Expr states_;   ///< a running accumulator for each of the thread's rows
  Expr scanned_;  ///< a scan's state at each element of the step
};
using CombiningPhases = std::map<ValueId, CombiningPhase>;

/// One sweep of a loop of reductions, of scans, or of stores alone. Its phases must be in `phases`.
void print_step(RowBuilder& builder, const RowLoop& loop, CombiningPhases& phases);

}  // namespace lazuli::codegen::cuda
