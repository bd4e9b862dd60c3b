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

Formula in_float64(const Formula& x) { return x.as(is_complex(x.type()) ? complex128 : float64); }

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
Accumulator carried_sum(Accumulator plain, bool is_sequential) {
  const DType type = plain.empty[0].type();
  if (is_sequential || !is_inexact(type)) return accurate_sums(std::move(plain));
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

/// Applies a function of real numbers to each part, if the numbers are complex.
template <class Function>
Formula part_by_part(DType type, Function of_part) {
  return is_complex(type) ? formula(Op::make_complex, {of_part(Op::real), of_part(Op::imag)})
                          : of_part(Op::real);
}

/// Complex division would multiply by a rounded reciprocal.
Formula finish_mean(const State& state) {
  return part_by_part(state[0].type(), [&](Op op) {
    const Formula sum = formula(op, {state[0]});
    const Formula fits = formula(Op::isfinite, {sum});
    const Formula total = where(fits, sum, formula(op, {state[1]}));
    return ldexp(formula(Op::divide, {total, state[2].as(sum.type())}),
                 where(fits, whole(0), whole(mean_shift)));
  });
}

Formula finish_wide_mean(const State& state) {
  return part_by_part(state[0].type(), [&](Op op) {
    return formula(Op::divide, {formula(op, {state[0]}), state[1].as(float64)});
  });
}

// The 2-norm. Its state is three sums of squares: of the elements, of the elements scaled up, which
// serves where the first loses digits to underflow, and scaled down, for where it overflows.

/// Scaled up, the least number has a normal square. Scaled down, 2^46 squares of the greatest fit.
int norm_shift(DType type) { return real_type(type) == float32 ? 90 : 720; }

State start_norm(const State& x) {
  const int shift = norm_shift(x[0].type());
  const auto squares = [&](Op op) {
    const Formula part = formula(op, {x[0]}), up = ldexp(part, whole(shift));
    // A subnormal square would be slow on a CPU, which gets here only with float64. Next to a sum
    // that overflows, this floor is nothing.
    const Formula raised =
        part.type() == float32
            ? part
            : formula(Op::maximum, {formula(Op::abs, {part}), part.constant(0x1p209)});
    const Formula down = ldexp(raised, whole(-shift));
    return State{formula(Op::square, {part}), formula(Op::square, {up}),
                 formula(Op::square, {down})};
  };
  return is_complex(x[0].type()) ? add_fields(squares(Op::real), squares(Op::imag))
                                 : squares(Op::real);
}

Formula finish_norm(const State& sums) {
  const Formula& plain = sums[0];
  const int shift = norm_shift(plain.type());
  const Formula is_small = plain < plain.constant(std::ldexp(1.0, -2 * shift / 3));
  const Formula is_large = formula(Op::isinf, {plain});
  const Formula unit =
      where(is_small, plain.constant(std::ldexp(1.0, -shift)),
            where(is_large, plain.constant(std::ldexp(1.0, shift)), plain.constant(1)));
  return formula(Op::sqrt, {where(is_small, sums[1], where(is_large, sums[2], plain))}) * unit;
}

// Products. The state of a floating one is a mantissa and a power of two, since the product of some
// elements may overflow or vanish although that of each prefix fits. Other states have one field.

Formula clamped(const Formula& n, double reach) {
  return formula(Op::minimum, {formula(Op::maximum, {n, n.constant(-reach)}), n.constant(reach)});
}

/// Brings the mantissa's larger part to [1, 2). From an end of the type's range it gets less far:
/// to under 4, or for a subnormal float32 to 2^-23 or more. Five such still have a normal product.
State normalised(const State& state) {
  const Formula excess = formula(Op::exponent, {state[0]});
  return {ldexp(state[0], whole(0) - excess), state[1] + excess.as(state[1].type())};
}

State start_product(const State& x) {
  return is_inexact(x[0].type()) ? normalised({x[0], whole(0)}) : x;
}

State empty_product(const State& like) {
  State state = zero_fields(like);
  state[0] = like[0].constant(1);
  return state;
}

State multiplied(const State& a, const State& b) {
  return {a[0] * b[0].as(a[0].type()), a[1] + b[1].as(a[1].type())};
}

State merge_products(const State& a, const State& b) {
  return a.size() == 1 ? State{a[0] * b[0]} : normalised(multiplied(a, b));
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

Accumulator loose_product(Accumulator strict) {
  if (strict.empty.size() == 1) return strict;
  const State own = strict.result;
  strict.append_loosely = multiplied(own, formula_inputs(types_of(own), 2));
  strict.settle = normalised(own);
  return strict;
}

/// A real float32 mantissa is kept in float64. Products of numbers near 1 fall close to ties, and
/// round up and down unequally: over 2^26 of them, by several percent in float32.
Accumulator long_product(Accumulator plain) {
  if (plain.empty.size() == 1) return plain;
  const DType type = plain.empty[0].type();
  const State own = formula_inputs({is_complex(type) ? type : float64, int64});
  const State next = formula_inputs({type, int32}, 2);
  return {.empty = empty_product(own),
          .append = merge_products(own, next),
          .merge = merge_products(own, formula_inputs(types_of(own), 2)),
          .result = bounded_product({own[0].as(type), own[1]}),
          .append_loosely = multiplied(own, next),
          .settle = normalised(own)};
}

Accumulator carried_product(Accumulator plain, bool /*is_sequential*/) {
  if (plain.empty.size() > 1) plain.settle = bounded_product(plain.settle);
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

// Linear recurrences. A state is the map from y to A y + b: the entries of A by rows, then of b.

std::size_t order_of(const State& map) { return static_cast<std::size_t>(std::sqrt(map.size())); }

State identity_map(const State& like) {
  State map = zero_fields(like);
  for (std::size_t i = 0, n = order_of(like); i < n; ++i) map[i * n + i] = like[0].constant(1);
  return map;
}

State compose_maps(const State& first, const State& second) {
  const std::size_t n = order_of(first);
  const Formula zero = first[0].constant(0);
  State map = second;
  for (std::size_t row = 0; row < n; ++row) {
    for (std::size_t k = 0; k < n; ++k) {
      const Formula &factor = second[row * n + k], &y = first[n * n + k];
      for (std::size_t column = 0; column < n; ++column) {
        const Formula term = factor * first[k * n + column];
        map[row * n + column] = k == 0 ? term : map[row * n + column] + term;
      }
      // A product of many factors may be infinite, where a loop would only have kept its zero.
      map[n * n + row] = map[n * n + row] + where(formula(Op::equal, {y, zero}), zero, factor * y);
    }
  }
  return map;
}

/// Times 0.9, the least subnormal number rounds to itself, and a CPU is slow on it ever after.
Accumulator carried_map(Accumulator plain, bool is_sequential) {
  if (!is_sequential || !is_inexact(plain.empty[0].type())) return plain;
  for (std::size_t i = 0, n = order_of(plain.empty); i < n * n; ++i) {
    Formula& entry = plain.append[i];
    Formula size = formula(Op::abs, {formula(Op::real, {entry})});
    if (is_complex(entry.type())) size = size + formula(Op::abs, {formula(Op::imag, {entry})});
    const double least_normal = size.type() == float32 ? 0x1p-126 : 0x1p-1022;
    entry = where(size < size.constant(least_normal), entry.constant(0), entry);
  }
  return plain;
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
                 .loosened = loose_product,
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
                 .fuses_products = true,
                 .start = start_mean,
                 .identity = zero_fields,
                 .merge = add_fields,
                 .finish = finish_mean,
                 .long_running = accurate_sums},
    CombinerInfo{.combiner = Combiner::norm,
                 .name = "norm",
                 .commutes = true,
                 .fuses_products = true,
                 .start = start_norm,
                 .identity = zero_fields,
                 .merge = add_fields,
                 .finish = finish_norm,
                 .long_running = accurate_sums},
    CombinerInfo{.combiner = Combiner::wide_mean,
                 .name = "wide_mean",
                 .commutes = true,
                 .takes_count = true,
                 .start = [](const State& x) { return State{in_float64(x[0])}; },
                 .identity = zero_fields,
                 .merge = add_fields,
                 .finish = finish_wide_mean},
    CombinerInfo{
        .combiner = Combiner::wide_norm,
        .name = "wide_norm",
        .commutes = true,
        .start = [](const State& x) { return State{formula(Op::abs2, {in_float64(x[0])})}; },
        .identity = zero_fields,
        .merge = add_fields,
        .finish = [](const State& sum) { return formula(Op::sqrt, sum); }},
    CombinerInfo{.combiner = Combiner::affine,
                 .name = "affine",
                 .commutes = false,
                 .start = element_itself,
                 .identity = identity_map,
                 .merge = compose_maps,
                 .finish = [](const State& map) { return map.back(); },
                 .carried = carried_map},
};

}  // namespace

const CombinerInfo& info(Combiner combiner) {
  const auto row = static_cast<std::size_t>(combiner);
  LAZULI_CHECK(row < combiners.size() && combiners[row].combiner == combiner, "combiner ", row,
               " is not in its place in the table");
  return combiners[row];
}

Combiner on_cpu(Combiner combiner, DType elements) {
  if (real_type(elements) != float32) return combiner;
  if (combiner == Combiner::mean) return Combiner::wide_mean;
  return combiner == Combiner::norm ? Combiner::wide_norm : combiner;
}

Accumulator accumulator_of(Combiner combiner, const std::vector<DType>& fields,
                           bool is_long_running) {
  const CombinerInfo& row = info(combiner);
  const State own = formula_inputs(fields);
  const State other = formula_inputs(fields, static_cast<int>(fields.size()));
  Accumulator plain{.empty = row.identity(own),
                    .append = (row.append != nullptr ? row.append : row.merge)(own, other),
                    .merge = row.merge(own, other),
                    .result = own};
  if (row.loosened != nullptr) plain = row.loosened(std::move(plain));
  return is_long_running && row.long_running != nullptr ? row.long_running(plain) : plain;
}

Accumulator carry_of(Combiner combiner, const std::vector<DType>& fields, bool is_sequential) {
  const Accumulator plain = accumulator_of(combiner, fields, false);
  return info(combiner).carried != nullptr ? info(combiner).carried(plain, is_sequential) : plain;
}

}  // namespace lazuli::graph
