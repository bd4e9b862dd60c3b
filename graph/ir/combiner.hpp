// Combiners: the ways in which a reduction, a scan or a combining store puts values together.
//
// A combiner works on states. Each element becomes a state, states are merged two at a time in
// whatever tree suits the device, and the last state gives the result. For argmax:
//
//   start     x at position i            ->  (x, i)
//   merge     (3, 0) and (5, 1)          ->  (5, 1)
//   finish    (5, 1)                     ->  1
//
// Every kernel form on every backend is built from these formulas, so a combiner that is written
// once, in combiner.cpp, runs along rows and across them, in one block or split over many.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/base/dtypes.hpp"
#include "graph/ir/formula.hpp"

namespace lazuli::graph {

enum class Combiner : std::uint8_t {
  sum,
  prod,
  min,
  max,
  argmin,
  argmax,
  mean,  ///< of floating or complex elements
  norm,  ///< the 2-norm of those
  // `mean` and `norm` of float32, as one sum in float64, whose range needs no care. See `on_cpu`.
  wide_mean,
  wide_norm,
  affine,  ///< composes the steps of a linear recurrence: see graph/kinds/recurrence.hpp
};

/// A formula for each field of a state.
using State = std::vector<Formula>;

/// What a thread keeps while it takes in states one after another. Its fields may differ from the
/// state's: a long sum of float32 is kept in float64.
struct Accumulator {
  State empty;
  State append;  ///< from its own fields, then those of a later state
  State merge;   ///< from the fields of two accumulators
  State result;  ///< the state, from its own fields

  // Optional: `append` in two halves, of which the costly second is not needed each time. A
  // product multiplies mantissas in the first, and brings them back near 1 in the second.
  State append_loosely{};
  State settle{};  ///< from its own fields
};

/// Between two `settle`s, `append_loosely` may take this many elements and one more, or 64 states
/// that are settled themselves. `merge` and the `result` of a long accumulator need settled ones.
inline constexpr int loose_elements = 4;

struct CombinerInfo {
  Combiner combiner;
  std::string_view name;
  /// Whether `merge` gives the same with its operands swapped. A reduction needs that, since
  /// threads take elements in any order. A scan keeps the order, and does not.
  bool commutes;
  /// Whether `start` gets each element's row-major position too. The result is then an int64.
  bool takes_position = false;
  /// Whether `finish` gets the number of elements, as an int64 after the state's fields.
  bool takes_count = false;
  /// Whether `merge` adds field to field, and a field that `start` makes by squaring or by scaling
  /// may be added unrounded, with a fused multiply-add.
  bool fuses_products = false;

  /// The state of one element, from the element and, if it is taken, its position.
  State (*start)(const State& element);
  /// The state of no elements: a constant for each field, with the types of `like`.
  State (*identity)(const State& like);
  /// Must be associative, but for rounding.
  State (*merge)(const State& earlier, const State& later);
  Formula (*finish)(const State& state);

  /// Optional: a cheaper `merge`, for when every element of `later` comes after those of `earlier`.
  State (*append)(const State& earlier, const State& later) = nullptr;
  /// Optional: adds `append_loosely` and `settle` to the accumulator that the formulas above make.
  Accumulator (*loosened)(Accumulator strict) = nullptr;
  /// Optional: an accumulator that loses less than the `plain` one over millions of elements.
  Accumulator (*long_running)(Accumulator plain) = nullptr;
  /// Optional: what a scan carries from one step of a row to the next. Every output of a step is
  /// the `result` of appending its own prefix to a copy, so those two should be cheap. In a
  /// sequential scan, a step is one element.
  Accumulator (*carried)(Accumulator plain, bool is_sequential) = nullptr;
};

const CombinerInfo& info(Combiner combiner);

/// The combiner that gives the same result at less cost where float64 is cheap, or this one.
Combiner on_cpu(Combiner combiner, DType elements);

/// The op that puts together the results of two parts, for `sum`, `prod`, `min` and `max`.
inline std::optional<Op> merging_op(Combiner combiner) {
  if (combiner == Combiner::prod) return Op::multiply;
  if (combiner == Combiner::min) return Op::minimum;
  if (combiner == Combiner::max) return Op::maximum;
  if (combiner == Combiner::sum) return Op::add;
  return {};
}

/// Whether a scan must take care that its rounding moves no output against the sign of its element.
/// Sampling by the inverse of a `cumsum` of weights relies on that.
inline bool is_monotone(Combiner combiner, DType type) {
  return combiner == Combiner::sum && is_float(type);
}

/// For states with fields of these types.
Accumulator accumulator_of(Combiner combiner, const std::vector<DType>& fields,
                           bool is_long_running);
/// The same, for `CombinerInfo::carried`.
Accumulator carry_of(Combiner combiner, const std::vector<DType>& fields, bool is_sequential);

}  // namespace lazuli::graph
