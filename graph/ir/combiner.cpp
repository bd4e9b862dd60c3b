#include "graph/ir/combiner.hpp"

#include <array>
#include <limits>

#include "graph/base/check.hpp"
#include "graph/ir/formula.hpp"

namespace lazuli::graph {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

// Combiners whose state is one value of the element's type.

State element_itself(const State& element) { return element; }
Formula only_field(const State& state) { return state[0]; }

template <Op op>
State merge_by(const State& a, const State& b) {
  return {formula(op, {a[0], b[0]})};
}

// Sums.

/// What rounding takes from `a + b`, exactly (Knuth's two-sum).
Formula rounding_of_sum(const Formula& a, const Formula& b) {
  const Formula sum = a + b;
  const Formula from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

Accumulator widened_sum(DType type) {
  const DType wide = is_complex(type) ? complex128 : float64;
  const State own = formula_inputs({wide});
  return {.empty = {own[0].constant(0)},
          .append = {own[0] + formula_inputs({type}, 1)[0].as(wide)},
          .merge = {own[0] + formula_inputs({wide}, 1)[0]},
          .result = {own[0].as(type)}};
}

/// Keeps the rounding errors in a second field.
Accumulator compensated_sum(DType type) {
  const State fields = formula_inputs({type, type, type, type});
  const Formula &sum = fields[0], &error = fields[1], &next = fields[2], &next_error = fields[3];
  const Formula errors = error + rounding_of_sum(sum, next);
  // Once a sum is infinite, its rounding error is NaN.
  return {.empty = {sum.constant(0), sum.constant(0)},
          .append = {sum + next, errors},
          .merge = {sum + next, errors + next_error},
          .result = {where(formula(Op::isnan, {error}), sum, sum + error)}};
}

Accumulator accurate_sum(Accumulator plain) {
  const DType type = plain.empty[0].type();
  if (!is_inexact(type)) return plain;
  return real_type(type) == float32 ? widened_sum(type) : compensated_sum(type);
}

// argmin and argmax, whose state is the best value and its position.

/// Whether `challenger` is strictly better. NaN beats every number, and no NaN beats another.
template <bool is_max>
Formula beats(const Formula& challenger, const Formula& holder) {
  const Formula is_better = is_max ? holder < challenger : challenger < holder;
  if (!is_inexact(holder.type())) return is_better;
  const Formula can_lose = !formula(Op::isnan, {holder});
  if (is_complex(holder.type())) return (is_better | formula(Op::isnan, {challenger})) & can_lose;
  // One comparison covers both a better number and a NaN.
  return (!formula(is_max ? Op::less_equal : Op::greater_equal, {challenger, holder})) & can_lose;
}

State choose_state(const Formula& takes_later, const State& earlier, const State& later) {
  return {where(takes_later, later[0], earlier[0]), where(takes_later, later[1], earlier[1])};
}

template <bool is_max>
constexpr CombinerInfo position_of_extreme() {
  return {
      .combiner = is_max ? Combiner::argmax : Combiner::argmin,
      .name = is_max ? "argmax" : "argmin",
      .commutes = true,
      .takes_position = true,
      // ptxas is reported to miscompile a narrow field that is shuffled beside an index.
      .start =
          [](const State& x) {
            return State{itemsize(x[0].type()) < 4 ? x[0].as(int32) : x[0], x[1]};
          },
      // If every element ties with this value, none replaces it, and 0 is the right answer.
      .identity =
          [](const State& like) {
            return State{like[0].constant(is_max ? -unbounded : unbounded), like[1].constant(0)};
          },
      .merge =
          [](const State& a, const State& b) {
            const Formula wins_tie = (!beats<is_max>(a[0], b[0])) & (b[1] < a[1]);
            return choose_state(beats<is_max>(b[0], a[0]) | wins_tie, a, b);
          },
      .finish = [](const State& state) { return state[1].as(int64); },
      .append = [](const State& a,
                   const State& b) { return choose_state(beats<is_max>(b[0], a[0]), a, b); }};
}

// In the order of `Combiner`.
constexpr std::array combiners = {
    CombinerInfo{.combiner = Combiner::sum,
                 .name = "sum",
                 .commutes = true,
                 .start = element_itself,
                 .identity = [](const State& like) { return State{like[0].constant(0)}; },
                 .merge = merge_by<Op::add>,
                 .finish = only_field,
                 .long_running = accurate_sum},
    CombinerInfo{.combiner = Combiner::prod,
                 .name = "prod",
                 .commutes = true,
                 .start = element_itself,
                 .identity = [](const State& like) { return State{like[0].constant(1)}; },
                 .merge = merge_by<Op::multiply>,
                 .finish = only_field},
    CombinerInfo{.combiner = Combiner::min,
                 .name = "min",
                 .commutes = true,
                 .start = element_itself,
                 .identity = [](const State& like) { return State{like[0].constant(unbounded)}; },
                 .merge = merge_by<Op::minimum>,
                 .finish = only_field},
    CombinerInfo{.combiner = Combiner::max,
                 .name = "max",
                 .commutes = true,
                 .start = element_itself,
                 .identity = [](const State& like) { return State{like[0].constant(-unbounded)}; },
                 .merge = merge_by<Op::maximum>,
                 .finish = only_field},
    position_of_extreme<false>(),
    position_of_extreme<true>(),
};

}  // namespace

const CombinerInfo& info(Combiner combiner) {
  const auto row = static_cast<std::size_t>(combiner);
  LAZULI_CHECK(row < combiners.size() && combiners[row].combiner == combiner, "combiner ", row,
               " is not in its place in the table");
  return combiners[row];
}

Accumulator accumulator_of(Combiner combiner, const std::vector<DType>& fields,
                           bool is_long_running) {
  const CombinerInfo& row = info(combiner);
  const State own = formula_inputs(fields);
  const State other = formula_inputs(fields, static_cast<int>(fields.size()));
  const Accumulator plain{.empty = row.identity(own),
                          .append = (row.append != nullptr ? row.append : row.merge)(own, other),
                          .merge = row.merge(own, other),
                          .result = own};
  return is_long_running && row.long_running != nullptr ? row.long_running(plain) : plain;
}

}  // namespace lazuli::graph
