// What the tables of elementwise functions share. Each function is checked on every type, at
// ordinary and special values; where NumPy refuses a type, so must Lazuli. A new op needs one row
// in unary.cpp or binary.cpp.
#pragma once

#include "tests/numpy/common.hpp"

namespace lazuli::test {

// `x`, `a` and `b` hold every special value. `tame` and its pairs leave out those at which NumPy's
// complex arithmetic overflows on the way, or depends on whether the processor fuses a multiply.
inline constexpr std::string_view elementwise_inputs = R"(
import math
ordinary = np.concatenate([sample(150, T), sample(150, T) * T.type(5)])
tame = np.concatenate([special(T), ordinary])
x, few = tame, special(T)
if T.kind == 'c':
    few = join(*pairs(np.array([0, -0.0, 1, -2.5, np.inf, -np.inf, np.nan])), T)
    tame = np.concatenate([few, ordinary])
a, b = (np.concatenate([p, rng.permutation(ordinary)]) for p in pairs(few))

def inexact(function):
    return lambda v: function(v.astype(np.sqrt(v).dtype)).astype(np.sqrt(v).dtype)
def real_only(function):
    return inexact(lambda v: np.vectorize(function)(v.astype(float, casting='same_kind')))
def abs2(v):
    return v.real * v.real + v.imag * v.imag if v.dtype.kind == 'c' else v * v
def lgamma(v):
    if abs(v) < 1e-300:  # where SciPy overflows
        return -np.log(abs(v))
    return np.inf if np.isinf(v) else scipy.special.gammaln(v)
def make_complex(re, im):
    return join(re, im, np.result_type(np.hypot(re, im), np.complex64))
)";

template <class Function>
struct Row {
  std::string_view numpy;
  Function* function;
  /// With `ulps`, the reference is computed in double precision.
  Match match{};
  /// What differs for complex types.
  std::optional<Match> complex{};
  std::string_view complex_input = "x";
};

inline constexpr Match library{.ulps = 4};
inline constexpr Match composed{.ulps = 8};
inline constexpr Match composed_any_zero{.ulps = 8, .any_zero = true};
inline constexpr Match cancelling{.ulps = 8, .floor = 1, .any_zero = true};

template <class Function, class... Operands>
void expect_row(Oracle& numpy, const Row<Function>& row, DType dtype, std::string_view names,
                const Operands&... operands) {
  const std::string call = text("(", row.numpy, ", ", names, ")");
  if (numpy.text("refuses" + call) == "True") {
    INFO(row.numpy << " of " << dtype);
    CHECK_THROWS_SAYING(row.function(operands...), ArgumentError, text("not defined for ", dtype));
    return;
  }
  const Match match = is_complex(dtype) ? row.complex.value_or(row.match) : row.match;
  numpy.expect(row.function(operands...), (match.ulps > 0 ? "precisely" : "natively") + call,
               match);
}

inline std::vector<DType> elementwise_types() {
  return cases(all_types, {int8, uint64, float32, complex64});
}

inline void prepare_inputs(Oracle& numpy, DType dtype) {
  numpy.run(text("T = np.dtype('", dtype, "')"));
  numpy.run(elementwise_inputs);
}

}  // namespace lazuli::test
