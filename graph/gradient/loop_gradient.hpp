// The derivative of a loop is a loop that goes backwards, and needs each turn's state. To keep few
// of them, the turns are cut into segments. Going forwards keeps only the state at the start of
// each. Going backwards takes a segment at a time, and first computes its states again. So n turns
// keep about 2 sqrt(n) states. A body that is linear needs none.
#pragma once

#include "graph/gradient/backward.hpp"

namespace lazuli::graph {

class LoopGradient {
 public:
  /// `term` is the loop's first result.
  LoopGradient(const Term& term, const Arrays& inputs, const Marks& active_inputs,
               const Marks& active_results, Device device);

  const Arrays& results() const { return results_; }
  void pull_back(const Pullback& at) const;

 private:
  /// What a turn gives to the cotangent of a captured array that it reads a slice of.
  struct SliceRead {
    int input, axis;
    bool is_by_turn;  ///< if not, the positions are stacked too
  };

  void trace_turn(const Marks& active_inputs, const Marks& is_carried);
  void choose_segments();
  /// One turn forwards.
  Arrays advanced(Arrays state, const Array& turn) const;
  /// `count` turns from `first` on. The `kept` states before each come first, and are stacked.
  Arrays forwards(const Arrays& state, const Array& first, std::int64_t count,
                  const std::vector<int>& kept) const;
  /// The same turns backwards, from the state before them. Gives the stacks, and then `sums`.
  Arrays backwards(const Arrays& state, const Array& first, std::int64_t count, const Arrays& sums,
                   const Cotangents& by_turn) const;
  Arrays backwards_by_segments(const Arrays& sums, const Cotangents& by_turn) const;
  void give_slices(const Pullback& at, const Arrays& stacks) const;
  Array turn_number(std::int64_t turn) const { return constant(turn, int64, device_); }

  const Term& term_;
  kind::Loop loop_;
  std::int64_t turns_;
  Device device_;
  Arrays first_, captured_, results_;

  /// One turn backwards, from the states, the turn and the cotangents of `carried_`. It gives a row
  /// of each stack, those cotangents a turn earlier, and an addition to each of `summed_`.
  Subgraph turn_;
  Arrays turn_results_;       // as they were traced, for their types
  std::vector<int> carried_;  // the states that have cotangents
  std::vector<int> needed_;   // the states that `turn_` reads
  std::vector<int> summed_;   // inputs of the loop
  std::vector<SliceRead> slices_;
  std::size_t stack_count_ = 0;

  std::int64_t segment_ = 0, segments_ = 0;  // a shorter one may follow
  Arrays checkpoints_, last_checkpoint_;
};

}  // namespace lazuli::graph
