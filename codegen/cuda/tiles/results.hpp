// The results of a tiled kernel. They pass through shared memory, where the states of threads that
// share a result are merged, and from where the work after the reduction and its stores coalesce.
#pragma once

#include "codegen/cuda/tiles/box.hpp"

namespace lazuli::codegen::cuda {

class TiledResults {
 public:
  /// Where the block reduces across its boxes, this reserves and clears the states of that.
  explicit TiledResults(Box& box);

  /// Takes the states that the thread has reached for the present box.
  void take(Block& out, const StatesByPhase& states);
  /// Prints the rest of the kernel.
  void store();

 private:
  AccumulatorPrinter accumulator(ValueId id) { return box_.accumulator(id, is_nested_); }
  void declare_arrays();
  /// Calls `visit` with where each of the thread's states lies in shared memory.
  void for_each_slot(Block& out,
                     const std::function<void(Block&, const Expr& number, const Place& distance,
                                              const Expr& offset)>& visit);
  void reduce_across(Block& out, const StatesByPhase& inner, const Expr& kept_number,
                     const Place& kept_distance, const Expr& offset);
  Exprs fetch(Block& out, ValueId id, const Expr& offset);
  void store_cell(Block& out, const Cell& cell);

  Box& box_;
  const Kernel& kernel_;
  const TiledSchedule& schedule_;
  bool is_nested_;
  ValueIds phases_;  // whose states are the results
  StatesByPhase shared_;
};

}  // namespace lazuli::codegen::cuda
