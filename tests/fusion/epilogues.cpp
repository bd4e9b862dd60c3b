// The scale, bias and activation that cuBLASLt applies to a product. The inputs are small whole
// numbers, so nothing is rounded and every result is NumPy's exactly.
#include "graph/base/text.hpp"
#include "tests/fusion/reference.hpp"
#include "tests/support/oracle.hpp"

using namespace lazuli::test;
using lz::Array;
using lz::Slice;
using lz::graph::text;

namespace {

Array small_numbers(Oracle& numpy, const std::string& name, const lz::Shape& shape,
                    lz::DType dtype) {
  numpy.run(text(name, " = np.random.randint(-1, 2, ", shape, ").astype('d')"));
  Array x = numpy.value(name).astype(dtype);
  lz::eval(x);
  return x;
}

void expect(Oracle& numpy, const Array& result, const std::string& python) {
  CAPTURE(result.dtype(), result.shape(), lz::explain({result}));
  lz::eval(result);
  numpy.expect(result.astype(lz::float64), python, {.any_zero = true});
  numpy.check();
}

}  // namespace

TEST_CASE("a product takes its scale, bias and activation", "[gpu]") {
  ON_GPU();
  Oracle numpy;
  const lz::DType dtype = GENERATE(lz::float16, lz::bfloat16, lz::float32, lz::float64);
  for (const int n : {256, 131, 1}) {
    const Array x = small_numbers(numpy, "x", {3, 200, 72}, dtype);
    const Array w = small_numbers(numpy, "w", {72, n}, dtype);
    const Array b = small_numbers(numpy, "b", {n}, dtype);
    const Array biases = small_numbers(numpy, "biases", {2, n}, dtype);
    const Array keys = small_numbers(numpy, "keys", {3, 72, n}, dtype);
    Array y = lz::matmul(x, w) * 0.5 + b;
    CHECK(lz::explain({y}).steps.size() == 1);
    expect(numpy, y, "x @ w * 0.5 + b");
    y = b + lz::matmul(x, keys);
    CHECK(lz::explain({y}).steps.size() == 1);
    expect(numpy, y, "x @ keys + b");
    y = lz::maximum(lz::matmul(x, w) * -2 + biases(1), 0);
    expect(numpy, y, "np.maximum(x @ w * -2 + biases[1], 0)");
    y = lz::maximum(0, lz::matmul(w.T(), x(1).T()));
    expect(numpy, y, "np.maximum(w.T @ x[1].T, 0)");
    y = lz::matmul(x(lz::ellipsis, Slice{1, {}}), w(Slice{1, {}})) / 8;
    expect(numpy, y, "x[..., 1:] @ w[1:] / 8");
    y = lz::matmul(x, w) / 8;
    expect(numpy, y, "x @ w / 8");
  }
}

TEST_CASE("the work after a product keeps NaN, and tells zero from other numbers", "[gpu]") {
  ON_GPU();
  Oracle numpy;
  const lz::DType dtype = GENERATE(lz::float16, lz::bfloat16, lz::float32, lz::float64);
  for (const auto& [rows, columns] : {std::pair{4096, 1024}, {100, 77}, {1, 512}}) {
    Array x = small_numbers(numpy, "x", {rows, 128}, dtype);
    const Array w = small_numbers(numpy, "w", {128, columns}, dtype);
    Array b = small_numbers(numpy, "b", {columns}, dtype);
    x.at(0, 5) = std::numeric_limits<double>::infinity();
    b.at(3) = std::numeric_limits<double>::quiet_NaN();
    lz::eval(x, b);
    numpy.run("x[0, 5] = np.inf; b[3] = np.nan");
    for (const auto& [scale, least] : {std::pair{1.0, 0.0}, {0.0, 0.0}, {-0.0, 0.0}, {2.0, 1.0}}) {
      const Array y = lz::maximum(lz::matmul(x, w) * scale + b, least);
      lz::eval(y);
      CAPTURE(dtype, rows, scale, least);
      numpy.expect(y.astype(lz::float64),
                   text("np.maximum(np.einsum('ik,kj', x, w) * ", scale, " + b, ", least, ")"),
                   {.any_zero = true});
      numpy.check();
    }
  }
}
