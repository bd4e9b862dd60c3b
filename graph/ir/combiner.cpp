#include "graph/ir/combiner.hpp"

#include <array>
#include <cmath>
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

State zero_fields(const State& like) {
  State zeros;
  for (const Formula& field : like) zeros.push_back(field.constant(0));
  return zeros;
}

State add_fields(const State& a, const State& b) {
  State sums;
  for (std::size_t i = 0; i < a.size(); ++i) sums.push_back(a[i] + b[i]);
  return sums;
}

Accumulator widened_sums(DType type, int count) {
  const DType wide = is_complex(type) ? complex128 : float64;
  const State own = formula_inputs(std::vector(count, wide));
  const State next = formula_inputs(std::vector(count, type), count);
  Accumulator sums{.empty = zero_fields(own),
                   .append = {},
                   .merge = add_fields(own, formula_inputs(types_of(own), count)),
                   .result = {}};
  for (int i = 0; i < count; ++i) {
    sums.append.push_back(own[i] + next[i].as(wide));
    sums.result.push_back(own[i].as(type));
  }
  return sums;
}

/// Keeps the rounding errors of each sum in the field after it.
Accumulator compensated_sums(DType type, std::size_t count) {
  const State own = formula_inputs(std::vector(2 * count, type));
  const State next = formula_inputs(types_of(own), static_cast<int>(own.size()));
  Accumulator sums{.empty = zero_fields(own), .append = {}, .merge = {}, .result = {}};
  for (std::size_t i = 0; i < count; ++i) {
    const Formula &sum = own[2 * i], &error = own[2 * i + 1];
    sums.append.insert(sums.append.end(), {sum + next[i], error + rounding_of_sum(sum, next[i])});
    sums.merge.insert(
        sums.merge.end(),
        {sum + next[2 * i], error + rounding_of_sum(sum, next[2 * i]) + next[2 * i + 1]});
    // Once a sum is infinite, its rounding error is NaN.
    sums.result.push_back(where(formula(Op::isnan, {error}), sum, sum + error));
  }
  return sums;
}

/// For a state whose fields are all sums of one type.
Accumulator accurate_sums(Accumulator plain) {
  const DType type = plain.empty[0].type();
  if (!is_inexact(type)) return plain;
  return real_type(type) == float32 ? widened_sums(type, static_cast<int>(plain.empty.size()))
                                    : compensated_sums(type, plain.empty.size());
}

/// Kahan's sum. Its first field is exactly a step's last output, so the next step cannot start
/// below that, and appending 0 does not change it.
Accumulator carried_sum(Accumulator plain) {
  const DType type = plain.empty[0].type();
  if (!is_inexact(type)) return plain;
  const State fields = formula_inputs({type, type, type, type});
  const auto add = [&sum = fields[0]](const Formula& next) {
    const Formula error = rounding_of_sum(sum, next);
    return State{sum + next, where(formula(Op::isfinite, {error}), error, error.constant(0))};
  };
  return {.empty = zero_fields({fields[0], fields[1]}),
          .append = add(fields[1] + fields[2]),
          .merge = add(fields[1] + fields[3] + fields[2]),
          .result = {fields[0]}};
}

Formula whole(double value) { return {int32, Formula::Constant{value}}; }

// The mean, whose state is two sums: that of the elements, and that of the elements scaled down,
// which serves where the first overflows.

constexpr int mean_shift = 48;

State start_mean(const State& x) { return {x[0], ldexp(x[0], whole(-mean_shift))}; }

/// Divides part by part: complex division would multiply by a rounded reciprocal.
Formula finish_mean(const State& state) {
  const auto part = [&](Op op) {
    const Formula sum = formula(op, {state[0]});
    const Formula fits = formula(Op::isfinite, {sum});
    const Formula total = where(fits, sum, formula(op, {state[1]}));
    return ldexp(formula(Op::divide, {total, state[2].as(sum.type())}),
                 where(fits, whole(0), whole(mean_shift)));
  };
  return is_complex(state[0].type()) ? formula(Op::make_complex, {part(Op::real), part(Op::imag)})
                                     : part(Op::real);
}

// The 2-norm. Its state is three sums of squares: of the elements, of the elements scaled up, which
// serves where the first loses digits to underflow, and scaled down, for where it overflows.

/// Scaled up, the least number has a normal square. Scaled down, 2^46 squares of the greatest fit.
int norm_shift(DType type) { return real_type(type) == float32 ? 90 : 720; }

State start_norm(const State& x) {
  const int shift = norm_shift(x[0].type());
  const auto squares = [&](Op op) {
    const Formula part = formula(op, {x[0]}), up = ldexp(part, whole(shift));
    // A subnormal square would be slow on a CPU. Next to a sum that overflows, this floor is
    // nothing.
    const Formula floor = part.constant(part.type() == float32 ? 0x1p27 : 0x1p209);
    const Formula down =
        ldexp(formula(Op::maximum, {formula(Op::abs, {part}), floor}), whole(-shift));
    return State{part * part, up * up, down * down};
  };
  return is_complex(x[0].type()) ? add_fields(squares(Op::real), squares(Op::imag))
                                 : squares(Op::real);
}

Formula finish_norm(const State& sums) {
  const Formula& plain = sums[0];
  const int shift = norm_shift(plain.type());
  const Formula is_small = plain < plain.constant(std::ldexp(1.0, -2 * shift / 3));
  const Formula is_large = formula(Op::isinf, {plain});
  return ldexp(formula(Op::sqrt, {where(is_small, sums[1], where(is_large, sums[2], plain))}),
               where(is_small, whole(-shift), where(is_large, whole(shift), whole(0))));
}

// Products. The state of a floating one is a mantissa and a power of two, since the product of some
// elements may overflow or vanish although that of each prefix fits. Other states have one field.

Formula clamped(const Formula& n, double reach) {
  return formula(Op::minimum, {formula(Op::maximum, {n, n.constant(-reach)}), n.constant(reach)});
}

/// Brings the mantissa's larger part to [1, 2), unless it starts at an end of the type's range.
State normalised(const Formula& mantissa, const Formula& exponent) {
  const Formula excess = formula(Op::exponent, {mantissa});
  return {ldexp(mantissa, whole(0) - excess), exponent + excess.as(exponent.type())};
}

State start_product(const State& x) {
  if (!is_inexact(x[0].type())) return x;
  if (is_complex(x[0].type())) {
    const State nearly = normalised(x[0], whole(0));
    return normalised(nearly[0], nearly[1]);
  }
  // A step towards 1 leaves the ends of the range, and is cheaper than normalising twice.
  const Formula is_small = formula(Op::abs, {x[0]}) < x[0].constant(1);
  return normalised(x[0] * where(is_small, x[0].constant(0x1p64), x[0].constant(0x1p-64)),
                    where(is_small, whole(-64), whole(64)));
}

State empty_product(const State& like) {
  State state = zero_fields(like);
  state[0] = like[0].constant(1);
  return state;
}

State merge_products(const State& a, const State& b) {
  const Formula product = a[0] * b[0];
  if (a.size() == 1) return {product};
  if (is_complex(product.type())) return normalised(product, a[1] + b[1]);
  // Real mantissas multiply to less than 4, which allows fewer instructions.
  const Formula carries = product.constant(2) < formula(Op::abs, {product});
  return {where(carries, product * product.constant(0.5), product),
          a[1] + b[1] + carries.as(a[1].type())};
}

/// In two steps, of which only the second can round.
Formula finish_product(const State& state) {
  if (state.size() == 1) return state[0];
  const double reach = real_type(state[0].type()) == float32 ? 126 : 1022;
  const Formula all = clamped(state[1], 2 * reach).as(int32), last = clamped(all, reach);
  return ldexp(ldexp(state[0], all - last), last);
}

/// With an exponent so small that those of all the parts of a split row add up within an int32.
/// Past that, the product is 0 or infinite: a run of elements is that far out only if a prefix is.
State bounded_product(const State& state) {
  const Formula fits = formula(Op::equal, {state[1], clamped(state[1], 1 << 18)});
  return {where(fits, state[0], finish_product(state)), where(fits, state[1].as(int32), whole(0))};
}

Accumulator long_product(Accumulator plain) {
  if (plain.empty.size() == 1) return plain;
  const DType type = plain.empty[0].type();
  const State own = formula_inputs({type, int64}), next = formula_inputs({type, int32}, 2);
  return {.empty = empty_product(own),
          .append = merge_products(own, {next[0], next[1].as(int64)}),
          .merge = merge_products(own, formula_inputs({type, int64}, 2)),
          .result = bounded_product(own)};
}

Accumulator carried_product(Accumulator plain) {
  if (plain.empty.size() == 1) return plain;
  plain.merge = plain.append =
      merge_products(bounded_product(plain.result), formula_inputs(types_of(plain.empty), 2));
  return plain;
}

// argmin and argmax, whose state is the best value and its position.

/// Whether `challenger` is strictly better. NaN beats every number, and no NaN beats another.
template <bool is_max>
Formula beats(const Formula& challenger, const Formula& holder) {
  Formula is_better = is_max ? holder < challenger : challenger < holder;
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
                 .identity = zero_fields,
                 .merge = add_fields,
                 .finish = only_field,
                 .long_running = accurate_sums,
                 .carried = carried_sum},
    CombinerInfo{.combiner = Combiner::prod,
                 .name = "prod",
                 .commutes = true,
                 .start = start_product,
                 .identity = empty_product,
                 .merge = merge_products,
                 .finish = finish_product,
                 .long_running = long_product,
                 .carried = carried_product},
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
    CombinerInfo{.combiner = Combiner::mean,
                 .name = "mean",
                 .commutes = true,
                 .takes_count = true,
                 .start = start_mean,
                 .identity = zero_fields,
                 .merge = add_fields,
                 .finish = finish_mean,
                 .long_running = accurate_sums},
    CombinerInfo{.combiner = Combiner::norm,
                 .name = "norm",
                 .commutes = true,
                 .start = start_norm,
                 .identity = zero_fields,
                 .merge = add_fields,
                 .finish = finish_norm,
                 .long_running = accurate_sums},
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

Accumulator carry_of(Combiner combiner, const std::vector<DType>& fields) {
  const Accumulator plain = accumulator_of(combiner, fields, false);
  return info(combiner).carried != nullptr ? info(combiner).carried(plain) : plain;
}

}  // namespace lazuli::graph
