#include "tests/numpy/elementwise.hpp"

namespace lazuli::test {
namespace {

using Binary = Row<Array(const Operand&, const Operand&)>;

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

}  // namespace
}  // namespace lazuli::test
