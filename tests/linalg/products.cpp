// Matrix products against NumPy, and the library calls that they become.
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::text;

constexpr Match like_a_product{.ulps = 16, .of_largest = true};

}  // namespace

TEST_CASE("matmul follows NumPy for vectors, batches and empty extents") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float32, float64, complex64, complex128, int32);
  const std::vector<std::pair<Shape, Shape>> shapes = {{{3, 4}, {4, 5}},
                                                       {{4}, {4, 5}},
                                                       {{3, 4}, {4}},
                                                       {{4}, {4}},
                                                       {{3, 1}, {1, 5}},
                                                       {{2, 3, 4}, {4, 5}},
                                                       {{3, 4}, {2, 4, 5}},
                                                       {{4}, {2, 4, 5}},
                                                       {{2, 3, 4}, {4}},
                                                       {{2, 3, 4}, {2, 4, 1}},
                                                       {{2, 1, 3, 4}, {6, 4, 5}},
                                                       {{3, 0}, {0, 5}},
                                                       {{0, 4}, {4, 5}},
                                                       {{0, 3, 4}, {1, 4, 5}},
                                                       {{130, 70}, {70, 90}},
                                                       {{2, 1, 1, 1, 1, 1, 3, 4}, {2, 4, 5}}};
  Oracle numpy;
  for (const auto& [left, right] : shapes) {
    const Array a = numpy.input("a", text("sample(", left, ", '", dtype, "')"));
    const Array b = numpy.input("b", text("sample(", right, ", '", dtype, "')"));
    numpy.expect(matmul(a, b), text("a @ b  # ", left, " by ", right), like_a_product);
    numpy.check();
  }
}

TEST_CASE("a tall matrix times a few columns, in extents that no tile divides") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float32, float64);
  const int columns = GENERATE(2, 7, 16);
  Oracle numpy;
  // Small whole numbers add up exactly in any order, however long the sum.
  const auto whole = [&](const char* name, const Shape& shape) {
    return numpy.input(name, text("np.rint(8 * sample(", shape, ", '", dtype, "'))"));
  };
  const Array a = whole("a", {2, 301, 2111});
  const Array b = whole("b", {2111, columns});
  const Array c = whole("c", {2, columns, 2111});
  numpy.expect(matmul(a, b), "a @ b");
  numpy.expect(matmul(a, adjoint(c)), "a @ c.mT");
  numpy.expect(matmul(a(1, Slice{}, Slice{3, 900}), b(Slice{5, 902})), "a[1, :, 3:900] @ b[5:902]");
  numpy.check();
}

TEST_CASE("matmul promotes, wraps integers, and treats booleans as NumPy does") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [left, right] = GENERATE(table<DType, DType>(
      {{boolean, boolean}, {int8, int8}, {uint8, int16}, {int32, float32}, {float64, complex64}}));
  Oracle numpy;
  const Array a = numpy.input("a", text("sample((5, 3), '", left, "')"));
  const Array b = numpy.input("b", text("sample((3, 6), '", right, "')"));
  numpy.expect(matmul(a, b), "a @ b", like_a_product);
  numpy.check();
}

TEST_CASE("half types accumulate in float32") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float16, bfloat16);
  Oracle numpy;
  const Array a = numpy.input("a", text("abs(sample((2, 5, 9001), '", dtype, "'))"));
  const Array b = numpy.input("b", text("abs(sample((2, 9001, 7), '", dtype, "'))"));
  numpy.run("exact = (a.astype(float) @ b.astype(float)).astype(a.dtype)");
  numpy.expect(matmul(a, b), "exact", {.ulps = 1});
  numpy.expect(matmul(a(1), b(1)), "exact[1]", {.ulps = 1});
  numpy.check();
}

TEST_CASE("a batch of tiny matrices may be transposed or sliced") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array x =
      numpy.input("x", text("sample((7, 4, 5), '", GENERATE(float32, complex128), "')"));
  const Array turned = swapaxes(x, 1, 2);
  numpy.expect(matmul(x, turned), "x @ x.mT", like_a_product);
  numpy.expect(matmul(turned, x(ellipsis, Slice{1, 4})), "x.mT @ x[..., 1:4]", like_a_product);
  numpy.check();
}

TEST_CASE("a chain of small products has NumPy's value") {
  ON_EACH_BACKEND();
  const auto [dtype, rows] = GENERATE(
      table<DType, int>({{float32, 1}, {float32, 70}, {float64, 5}, {complex64, 5}, {float16, 5}}));
  Oracle numpy;
  // Every sum is of small whole numbers, and so exact.
  numpy.run(text("w = rng.permutation(np.eye(90) - np.eye(90, k=3)).astype('", dtype, "')"));
  const Array w = numpy.value("w");
  Array h = numpy.input("h", text("rng.integers(-9, 9, (", rows, ", 90)).astype(w.dtype)"));
  for (int turn = 0; turn < 2; ++turn) h = matmul(matmul(h, w) + 1, w.T());
  if (default_device() != Device::cpu()) CHECK(calls_of(StepKind::gemm, {h}) == 0);
  numpy.expect(h, "((h @ w + 1) @ w.T @ w + 1) @ w.T", {.any_zero = true});
  numpy.check();
}

TEST_CASE("transposes, adjoints and slices are arguments of one call, and not copies") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array a = numpy.input("a", "sample((6, 6), 'complex64')");
  const Array b = numpy.input("b", "sample((6, 6), 'complex64')");
  const Array c = numpy.input("c", "sample((3, 6, 6), 'complex64')");
  const Slice all;
  const std::vector<std::pair<Array, std::string>> products = {
      {matmul(a, b.T()), "a @ b.T"},
      {matmul(a.T(), b), "a.T @ b"},
      {matmul(adjoint(a), adjoint(b)), "a.conj().T @ b.conj().T"},
      {matmul(a(Slice{1, 4}, Slice{1, {}}), b(Slice{1, {}}, Slice{2, 4})),
       "a[1:4, 1:] @ b[1:, 2:4]"},
      {matmul(a.T(), b(all, 3)), "a.T @ b[:, 3]"},
      {matmul(a(all, 3), b.T()), "a[:, 3] @ b.T"},
      {matmul(adjoint(a), b(2)), "a.conj().T @ b[2]"},
      {matmul(a, adjoint(c)), "a @ c.conj().mT"},
      {matmul(c, b.T()), "c @ b.T"}};
  for (const auto& [product, expression] : products) {
    INFO(expression);
    CHECK(explain({product}).steps.size() == 1);
    CHECK(calls_of(StepKind::gemm, {product}) == 1);
    numpy.expect(product, expression, like_a_product);
  }
  numpy.expect(matmul(conj(a), flip(b)), "a.conj() @ np.flip(b)", like_a_product);
  numpy.check();
}

TEST_CASE("a product may replace its own operand") {
  ON_EACH_BACKEND();
  Array a = array({{1.0F, 2.0F}, {3.0F, 4.0F}});
  a = matmul(a, a);
  CHECK(equal(a, {7, 10, 15, 22}));
}

TEST_CASE("float32 products are not rounded to TF32 unless that is allowed") {
  ON_EACH_LIBRARY_BACKEND();
  const Array odd = full({256, 256}, 2049.0F);
  CHECK(equal(matmul(eye(256), odd), odd));
  const ScopedOptions allowed({.allow_tf32 = true});
  CHECK(close(matmul(eye(256), odd), odd, {.rtol = 0x1p-10}));
}

TEST_CASE("a batch of more matrices than a grid has rows") {
  ON_EACH_LIBRARY_BACKEND();
  const Array a = noise({70000, 2, 3}, float64);
  const Array b = noise({70000, 3, 2}, float64, 2);
  CHECK(relative_error(matmul(a, b), sum(expand_dims(a, 3) * expand_dims(b, 1), 2)) < 1e-15);
}

TEST_CASE("multi_dot, outer, trace and adjoint follow NumPy") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float32, float64, complex64, complex128);
  Oracle numpy;
  const auto input = [&](const char* name, const Shape& shape) {
    return numpy.input(name, text("sample(", shape, ", '", dtype, "')"));
  };
  const Array u = input("u", {10});
  const Array a = input("a", {10, 30});
  const Array b = input("b", {30, 5});
  const Array c = input("c", {5, 60});
  const Array v = input("v", {60});
  const Array t = input("t", {2, 4, 3});
  numpy.expect(multi_dot({a, b}), "a @ b", like_a_product);
  numpy.expect(multi_dot({a, b, c}), "a @ b @ c", like_a_product);
  numpy.expect(multi_dot({u, a, b, c}), "u @ a @ b @ c", like_a_product);
  numpy.expect(multi_dot({u, a, b, c, v}), "u @ a @ b @ c @ v", {.ulps = 16, .floor = 300});
  numpy.expect(outer(u, b), "np.outer(u, b)", {.ulps = 2});
  numpy.expect(trace(a), "np.trace(a)", {.ulps = 4, .floor = 4});
  numpy.expect(trace(t), "np.linalg.trace(t)", like_a_product);
  numpy.expect(trace(t(ellipsis, Slice{0, 0})), "np.linalg.trace(t[..., :0])");
  numpy.expect(adjoint(t), "t.conj().mT");
  numpy.expect(tril(b, 1), "np.tril(b, 1)");
  numpy.check();
}

TEST_CASE("multi_dot takes the cheapest order") {
  const auto elements_written = [](const std::vector<std::int64_t>& extents) {
    std::vector<Array> chain;
    for (std::size_t i = 1; i < extents.size(); ++i) {
      chain.push_back(noise({extents[i - 1], extents[i]}, float32));
    }
    std::size_t bytes = 0;
    for (const Step& step : explain({multi_dot(chain)}).steps) bytes += step.bytes_written;
    return bytes / sizeof(float);
  };
  CHECK(elements_written({100, 100, 100, 2}) == 200 + 200);
  CHECK(elements_written({2, 100, 100, 100}) == 200 + 200);
  // (a b) (c d), through the narrow middle.
  CHECK(elements_written({50, 60, 2, 70, 80}) == 50 * 2 + 2 * 80 + 50 * 80);
}

TEST_CASE("a bad product is refused where it is written") {
  CHECK_THROWS_SAYING(matmul(zeros({3, 4}), zeros({5, 2})), ArgumentError,
                      "matmul: cannot multiply (3, 4) by (5, 2): the inner extents 4 and 5 differ");
  CHECK_THROWS_SAYING(matmul(zeros({2, 3, 4}), zeros({5, 4, 2})), ArgumentError,
                      "the batch extents 2 and 5 differ");
  CHECK_THROWS_SAYING(matmul(zeros({}), zeros({3})), ArgumentError, "at least 1 axis");
  CHECK_THROWS_SAYING(matmul(zeros({1LL << 40, 1}), zeros({1, 1LL << 40})), ArgumentError,
                      "matmul: shape (1099511627776, 1099511627776) is too large");
  CHECK_THROWS_SAYING(multi_dot({zeros({2, 2})}), ArgumentError, "at least 2 arrays");
  CHECK_THROWS_SAYING(multi_dot({zeros({2, 2}), zeros({2}), zeros({2, 2})}), ArgumentError,
                      "array 1 has shape (2,)");
  CHECK_THROWS_SAYING(multi_dot({zeros({2, 2}), zeros({2, 3}), zeros({4, 2})}), ArgumentError,
                      "multi_dot: cannot multiply (2, 3) by (4, 2)");
  CHECK_THROWS_SAYING(trace(zeros({3})), ArgumentError, "trace: needs at least 2 axes");
  CHECK_THROWS_SAYING(adjoint(zeros({3})), ArgumentError, "adjoint: needs at least 2 axes");
}

}  // namespace lazuli::test
