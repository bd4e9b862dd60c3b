// Every elementwise function on every type, at ordinary and special values. Where NumPy refuses a
// type, so must Lazuli. A new op needs one row here.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

// `x`, `a` and `b` hold every special value. `tame` and its pairs leave out those at which NumPy's
// complex arithmetic overflows on the way, or depends on whether the processor fuses a multiply.
constexpr std::string_view inputs = R"(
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
using Unary = Row<Array(const Array&)>;
using Binary = Row<Array(const Operand&, const Operand&)>;

constexpr Match library{.ulps = 4};
constexpr Match composed{.ulps = 8};
constexpr Match composed_any_zero{.ulps = 8, .any_zero = true};
constexpr Match cancelling{.ulps = 8, .floor = 1, .any_zero = true};

const std::vector<Unary> unary = {
    {"np.negative", [](const Array& x) { return -x; }},
    {"np.invert", [](const Array& x) { return ~x; }},
    {"np.logical_not", [](const Array& x) { return !x; }},
    {"np.abs", abs, {}, library},
    {"abs2", abs2},
    {"np.sign", sign, {}, library, "tame"},
    {"np.square", square, {}, library, "tame"},
    {"np.sqrt", sqrt, {}, library},
    {"inexact(lambda v: 1 / np.sqrt(v))", rsqrt, library, composed, "tame"},
    {"np.cbrt", cbrt, library},
    {"np.exp", exp, library, composed},
    {"np.exp2", exp2, library, Match{.ulps = 32}, "tame"},
    {"np.expm1", expm1, library, cancelling, "tame"},
    {"np.log", log, library, composed},
    {"np.log2", log2, library, composed},
    {"np.log10", log10, library, composed},
    {"np.log1p", log1p, library, cancelling, "tame"},
    {"np.sin", sin, library, composed},
    {"np.cos", cos, library, composed},
    {"np.tan", tan, library, composed},
    {"np.arcsin", asin, library, composed},
    {"np.arccos", acos, library, composed},
    {"np.arctan", atan, library, composed},
    {"np.sinh", sinh, library, composed},
    {"np.cosh", cosh, library, composed},
    {"np.tanh", tanh, library, composed},
    {"np.arcsinh", asinh, library, composed},
    {"np.arccosh", acosh, library, composed},
    {"np.arctanh", atanh, library, composed},
    {"real_only(math.erf)", erf, library},
    {"real_only(math.erfc)", erfc, {.ulps = 6}},
    {"real_only(lgamma)", lgamma, cancelling},
    {"np.floor", floor},
    {"np.ceil", ceil},
    {"np.trunc", trunc},
    {"np.round", round},
    {"np.isnan", isnan},
    {"np.isinf", isinf},
    {"np.isfinite", isfinite},
    {"np.real", real},
    {"np.imag", imag},
    {"np.conj", conj},
    {"np.angle", angle, library},
};

// The operators are found only through an `Array`.
#define OPERATOR(op) [](const Operand& a, const Operand& b) { return a.array() op b.array(); }

const std::vector<Binary> binary = {
    {"np.add", OPERATOR(+)},
    {"np.subtract", OPERATOR(-)},
    {"np.multiply", OPERATOR(*), {}, library},
    {"np.divide", OPERATOR(/), {}, library},
    {"np.remainder", OPERATOR(%)},
    {"np.equal", OPERATOR(==)},
    {"np.not_equal", OPERATOR(!=)},
    {"np.less", OPERATOR(<)},
    {"np.less_equal", OPERATOR(<=)},
    {"np.greater", OPERATOR(>)},
    {"np.greater_equal", OPERATOR(>=)},
    {"np.logical_and", OPERATOR(&&)},
    {"np.logical_or", OPERATOR(||)},
    {"np.bitwise_and", OPERATOR(&)},
    {"np.bitwise_or", OPERATOR(|)},
    {"np.bitwise_xor", OPERATOR(^)},
    {"np.left_shift", OPERATOR(<<)},
    {"np.right_shift", OPERATOR(>>)},
    {"np.floor_divide", floor_divide},
    {"np.fmod", fmod},
    {"np.arctan2", atan2, library},
    {"np.hypot", hypot, library},
    {"np.copysign", copysign},
    // Which zero NumPy picks depends on the processor.
    {"np.maximum", maximum, {.any_zero = true}},
    {"np.minimum", minimum, {.any_zero = true}},
    {"make_complex", make_complex},
    {"lambda p, q: np.where(p, p, q)",
     [](const Operand& a, const Operand& b) { return where(a.array(), a, b); }},
};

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

std::vector<DType> elementwise_types() {
  return cases(all_types, {int8, uint64, float32, complex64});
}

void prepare_inputs(Oracle& numpy, DType dtype) {
  numpy.run(text("T = np.dtype('", dtype, "')"));
  numpy.run(inputs);
}

TEST_CASE("unary functions match NumPy") {
  ON_EACH_BACKEND();
  for (const DType dtype : elementwise_types()) {
    CAPTURE(dtype);
    Oracle numpy;
    prepare_inputs(numpy, dtype);
    const Array x = numpy.value("x");
    const Array tame = is_complex(dtype) ? numpy.value("tame") : x;
    for (const Unary& row : unary) {
      expect_row(numpy, row, dtype, row.complex_input, row.complex_input == "x" ? x : tame);
    }
    numpy.check();
  }
}

TEST_CASE("binary functions match NumPy") {
  ON_EACH_BACKEND();
  for (const DType dtype : elementwise_types()) {
    CAPTURE(dtype);
    Oracle numpy;
    prepare_inputs(numpy, dtype);
    const Array a = numpy.value("a");
    const Array b = numpy.value("b");
    for (const Binary& row : binary) expect_row(numpy, row, dtype, "a, b", a, b);
    if (graph::is_float(dtype)) {
      numpy.expect(pow(a, b), "precisely(np.power, a, b)", library);
    } else if (!is_complex(dtype)) {
      numpy.expect(pow(a, maximum(b, false)), "np.power(a, np.maximum(b, False))");
    }
    numpy.check();
  }
}

TEST_CASE("composite functions match NumPy") {
  ON_EACH_BACKEND();
  for (const DType dtype :
       cases<DType>({int16, float16, float32, float64, complex128}, {float32})) {
    CAPTURE(dtype);
    Oracle numpy;
    prepare_inputs(numpy, dtype);
    const Array x = numpy.input("x", "np.append(sample(99, T), T.type(0))");
    const Array y = numpy.input("y", "sample(100, T)");
    numpy.expect(sinc(x), "precisely(np.sinc, x)", cancelling);
    numpy.expect(sigmoid(x), "precisely(inexact(lambda v: 1 / (1 + np.exp(-v))), x)", cancelling);
    numpy.expect(clip(x, -1, 1), "np.clip(x, -1, 1)");
    numpy.expect(clip(x, y, 0.5), "np.clip(x, y, 0.5)");
    numpy.expect(isclose(x, y, {.rtol = 0.5, .atol = 0.25}), "np.isclose(x, y, 0.5, 0.25)");
    if (!is_complex(dtype)) {
      numpy.expect(polar(x, y),
                   "(x * np.exp(1j * y.astype(float))).astype(make_complex(x, y).dtype)",
                   composed_any_zero);
    }
    numpy.check();
  }
}

TEST_CASE("powers by a number match NumPy, whether or not they have a cheaper form") {
  ON_EACH_BACKEND();
  for (const DType dtype : cases<DType>({int32, float16, float32, complex128}, {float32})) {
    CAPTURE(dtype);
    Oracle numpy;
    prepare_inputs(numpy, dtype);
    const Array x = numpy.input("x", is_complex(dtype) ? "ordinary" : "x");
    // A complex power's angle is rounded before its sine is taken.
    const Match match = is_complex(dtype) ? Match{.ulps = 32} : library;
    for (const int n : {0, 1, 2, 3, 4, 7}) {
      numpy.expect(pow(x, n), text("precisely(lambda v: v ** ", n, ", x)"), match);
    }
    for (const double p : {0.5, -1.0, -2.0, 2.5}) {
      numpy.expect(pow(x, p), text("precisely(lambda v: v ** float(", p, "), x)"), match);
    }
    numpy.check();
  }
}

TEST_CASE("complex powers match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("a, b = pairs(np.array([0, 1, -1, 2, -3, 0.5, 1j, -0.5 + 2j, 1.5 - 1j], 'complex64'))");
  numpy.expect(pow(numpy.value("a"), numpy.value("b")), "precisely(np.power, a, b)",
               {.ulps = 16, .any_zero = true});
  numpy.check();
}

TEST_CASE("where NumPy raises or rounds poorly, the result is still right") {
  ON_EACH_BACKEND();
  CHECK(equal(pow(array({2, 1, -1, -1, 0}), array({-1, -5, -3, -4, -1})), {0, 1, -1, 1, 0}));
  const std::complex<float> small(1e-10F, 1e-10F);
  CHECK(close(log1p(array({small})), {std::complex<double>(small)}, {.rtol = 1e-6, .atol = 0}));
  const Array zeros = array({0.0F, -0.0F});
  CHECK(identical(maximum(zeros, flip(zeros)), array({0.0F, 0.0F})));
  CHECK(identical(minimum(zeros, flip(zeros)), array({-0.0F, -0.0F})));
}

TEST_CASE("closeness follows NumPy at infinities and NaN") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("a, b = pairs(np.array([0, 1e-9, 1, 1 + 1e-6, 1.1, np.inf, -np.inf, np.nan]))");
  const Array a = numpy.value("a");
  const Array b = numpy.value("b");
  numpy.expect(isclose(a, b), "np.isclose(a, b)");
  numpy.expect(isclose(a, b, {.equal_nan = true}), "np.isclose(a, b, equal_nan=True)");
  numpy.check();
  CHECK(allclose(a, a, {.equal_nan = true}));
  CHECK_FALSE(allclose(a, b, {.equal_nan = true}));
  CHECK(array_equal(array({1, 2}), array({1.0, 2.0})));
  CHECK_FALSE(array_equal(array({1, 2}), array({1.0, 3.0})));
  CHECK_FALSE(array_equal(array({1, 1}), array({1})));
}

}  // namespace
}  // namespace lazuli::test
