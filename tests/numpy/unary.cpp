#include "tests/numpy/elementwise.hpp"

namespace lazuli::test {
namespace {

using Unary = Row<Array(const Array&)>;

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

}  // namespace
}  // namespace lazuli::test
