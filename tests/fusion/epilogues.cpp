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

void expect_one_call(Oracle& numpy, const Array& result, const std::string& python) {
  CAPTURE(python, result.dtype(), result.shape());
  CHECK(lz::explain({result}).steps.size() == 1);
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
    const Array b = small_numbers(numpy, "b", {n + 1}, dtype);
    const auto product = [&] { return lz::matmul(x, w); };
    Array y = lz::maximum(product() * 0.5 + b(Slice{0, n}), 0);
    expect_one_call(numpy, y, "np.maximum(x @ w * 0.5 + b[:-1], 0)");
    y = lz::maximum(product() * -2 + b(Slice{1, {}}), 0);
    expect_one_call(numpy, y, "np.maximum(x @ w * -2 + b[1:], 0)");
    y = lz::maximum(0, lz::matmul(w.T(), x(1).T()));
    expect_one_call(numpy, y, "np.maximum(w.T @ x[1].T, 0)");
    const Array keys = small_numbers(numpy, "keys", {3, 72, n}, dtype);
    y = b(Slice{1, {}}) + lz::matmul(x, keys);
    expect_one_call(numpy, y, "x @ keys + b[1:]");
    if (dtype != lz::float16) continue;
    y = product() / 8;
    expect_one_call(numpy, y, "x @ w / 8");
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
