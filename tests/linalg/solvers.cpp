// Factorisations against NumPy. Vectors are unique only up to phase, so products of them are held
// against the input. The shapes reach the batched routines and the ones for a single matrix.
#include <limits>

#include "graph/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::text;

constexpr Match like_a_factor{.ulps = 128, .of_largest = true};

auto library_types() {
  return Catch::Generators::values({float32, float64, complex64, complex128});
}

/// An oracle that holds a random `a`, and the identity matrices `eye_k` of its shorter side.
struct Problem : Oracle {
  Problem(const Shape& shape, DType dtype)
      : a(input("a", graph::text("sample(", shape, ", '", dtype, "')"))) {
    run("k = min(a.shape[-2:]); eye_k = np.zeros((*a.shape[:-2], k, k), a.dtype) + np.eye(k, "
        "dtype=a.dtype)");
  }

  /// Makes `a` Hermitian and well conditioned.
  void make_positive() { a = input("a", "a @ a.conj().mT / k + eye_k"); }

  Array a;
};

bool is_all_nan(const Array& x) {
  const auto values = x.to_vector<std::complex<double>>();
  return std::ranges::all_of(values, [](auto z) { return std::isnan(z.real()); });
}

}  // namespace

TEST_CASE("svd gives orthonormal factors of tall, wide and batched matrices") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(library_types());
  const Shape shape = GENERATE(Shape{2, 40, 35}, Shape{3, 4, 7}, Shape{1, 1});
  CAPTURE(shape);
  Problem numpy(shape, dtype);
  const auto [u, s, vh] = svd(numpy.a);
  numpy.expect(s, "np.linalg.svdvals(a)", like_a_factor);
  numpy.expect(matmul(u * expand_dims(s, -2), vh), "a", like_a_factor);
  numpy.expect(matmul(adjoint(u), u), "eye_k", like_a_factor);
  numpy.expect(matmul(vh, adjoint(vh)), "eye_k", like_a_factor);
  reset_stats();
  numpy.check();
  CHECK(stats().solver_calls == 1);
}

TEST_CASE("qr gives an orthonormal and a triangular factor") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(library_types());
  const Shape shape = GENERATE(Shape{2, 40, 35}, Shape{3, 4, 7});
  CAPTURE(shape);
  Problem numpy(shape, dtype);
  const auto [q, r] = qr(numpy.a);
  numpy.expect(abs(r), "abs(np.linalg.qr(a).R)", like_a_factor);
  numpy.expect(matmul(q, r), "a", like_a_factor);
  numpy.expect(matmul(adjoint(q), q), "eye_k", like_a_factor);
  numpy.check();
}

TEST_CASE("eigh and cholesky read the lower triangle alone") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(library_types());
  const Shape shape = GENERATE(Shape{1, 40, 40}, Shape{3, 5, 5});
  CAPTURE(shape);
  Problem numpy(shape, dtype);
  numpy.make_positive();
  const Array lower = numpy.value("np.where(np.tri(k, dtype=bool), a, np.nan)");
  const auto [values, vectors] = eigh(lower);
  numpy.expect(values, "np.linalg.eigvalsh(a)", like_a_factor);
  numpy.expect(matmul(vectors * expand_dims(values, -2), adjoint(vectors)), "a", like_a_factor);
  numpy.expect(matmul(adjoint(vectors), vectors), "eye_k", like_a_factor);
  numpy.expect(cholesky(lower), "np.linalg.cholesky(a)", like_a_factor);
  numpy.check();
}

TEST_CASE("solve and inv follow NumPy, and broadcast") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(library_types());
  Problem numpy({3, 6, 6}, dtype);
  // The large elements lie off the diagonal, so the factorisation must pivot.
  const Array a = numpy.input("a", "a + 8 * np.roll(eye_k, 1, -1)");
  const Array b = numpy.input("b", "sample((2, 1, 6, 4), a.dtype)");
  numpy.expect(solve(a, b), "np.linalg.solve(a, b)", like_a_factor);
  numpy.expect(solve(a(0), b), "np.linalg.solve(a[0], b)", like_a_factor);
  numpy.expect(solve(a, b(0, 0, Slice{}, 0)), "np.linalg.solve(a, b[0, 0, :, 0])", like_a_factor);
  numpy.expect(inv(a), "np.linalg.inv(a)", like_a_factor);
  numpy.check();
}

TEST_CASE("large matrices, and more small ones than one batched call takes") {
  ON_EACH_LIBRARY_BACKEND();
  const Shape shape = GENERATE(Shape{2, 300, 300}, Shape{4097, 3, 3});
  CAPTURE(shape);
  Problem numpy(shape, float64);
  numpy.make_positive();
  numpy.expect(inv(numpy.a), "np.linalg.inv(a)", like_a_factor);
  numpy.expect(cholesky(numpy.a), "np.linalg.cholesky(a)", like_a_factor);
  numpy.expect(eigh(numpy.a).values, "np.linalg.eigvalsh(a)", like_a_factor);
  numpy.expect(pinv(numpy.a), "np.linalg.inv(a)", {.ulps = 1024, .of_largest = true});
  numpy.check();
}

TEST_CASE("pinv of square, tall, wide, rank-deficient and zero matrices") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(library_types());
  const std::string matrix =
      GENERATE("sample((50, 50), t) + 20 * np.eye(50, dtype=t)", "sample((50, 20), t)",
               "sample((20, 50), t)", "sample((50, 3), t) @ sample((3, 40), t)",
               "np.zeros((50, 40), t)", "np.stack([np.ones((4, 3), t), np.zeros((4, 3), t)])");
  CAPTURE(matrix);
  Oracle numpy;
  numpy.run(text("t = '", dtype, "'"));
  numpy.expect(pinv(numpy.input("a", matrix)), "np.linalg.pinv(a, rtol=None)", like_a_factor);
  numpy.check();
}

TEST_CASE("pinv drops the singular values up to rtol") {
  ON_EACH_BACKEND();
  const Array a = array({{4.0, 0.0}, {0.0, 0.5}});
  CHECK(close(pinv(a), {0.25, 0, 0, 2}, {.rtol = 1e-14, .atol = 1e-15}));
  CHECK(close(pinv(a, 0.2), {0.25, 0, 0, 0}, {.rtol = 1e-14, .atol = 1e-15}));
}

TEST_CASE("elements whose squares would overflow or vanish") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array a = numpy.input("a", "sample((2, 5, 5), 'float32')");
  const Array sizes = array({0x1p100F, 0x1p-100F}, {2, 1});
  const Array extreme = a * expand_dims(sizes, 2);
  numpy.expect(svd(extreme).s / sizes, "np.linalg.svdvals(a)", like_a_factor);
  numpy.expect(eigh(extreme).values / sizes, "np.linalg.eigvalsh(a)", like_a_factor);
  numpy.expect(abs(qr(extreme).q), "abs(np.linalg.qr(a).Q)", like_a_factor);
  numpy.check();
}

TEST_CASE("a matrix that is not finite gives NaN, and spoils no other") {
  ON_EACH_LIBRARY_BACKEND();
  const int n = GENERATE(4, 300);
  const double poison = GENERATE(std::numeric_limits<double>::quiet_NaN(), HUGE_VAL);
  CAPTURE(n, poison);
  const Array good = copy(broadcast_to(4 * eye(n, float64), {3, n, n}));
  Array bad = good;
  bad.at(1, 2, 1) = poison;
  eval(bad);
  const auto results = [](const Array& a) {
    return std::vector{svd(a).s, qr(a).r, eigh(a).values, inv(a), cholesky(a), pinv(a)};
  };
  const std::vector<Array> expected = results(good);
  const std::vector<Array> actual = results(bad);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i);
    eval(actual[i]);
    eval(expected[i]);
    CHECK(is_all_nan(actual[i](1)));
    CHECK(equal(actual[i](Slice{0, 3, 2}), expected[i](Slice{0, 3, 2})));
  }
}

TEST_CASE("a singular or indefinite matrix gives NaN, and spoils no other") {
  ON_EACH_BACKEND();
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const Array a = array({1.0, 2.0, 2.0, 4.0, 4.0, 0.0, 0.0, 16.0}, {2, 2, 2});
  CHECK(equal(inv(a), {nan, nan, nan, nan, 0.25, 0, 0, 0.0625}));
  CHECK(equal(cholesky(a), {nan, nan, nan, nan, 2, 0, 0, 4}));
  if (default_device() == Device::cpu() || has_gpu()) {
    CHECK(equal(solve(a(0), ones({2}, float64)), {nan, nan}));
    CHECK(equal(cholesky(-a(1)), {nan, nan, nan, nan}));
  }
}

TEST_CASE("empty matrices and batches give empty results of NumPy's shapes") {
  const Shape shape =
      GENERATE(Shape{0, 3}, Shape{3, 0}, Shape{0, 0}, Shape{0, 3, 3}, Shape{2, 0, 0});
  CAPTURE(shape);
  Problem numpy(shape, complex64);
  const Array& a = numpy.a;
  numpy.run("u, s, vh = np.linalg.svd(a, full_matrices=False); q, r = np.linalg.qr(a)");
  numpy.expect(svd(a).u, "u");
  numpy.expect(svd(a).s, "s");
  numpy.expect(svd(a).vh, "vh");
  numpy.expect(qr(a).q, "q");
  numpy.expect(qr(a).r, "r");
  numpy.expect(pinv(a), "np.linalg.pinv(a)");
  if (shape[-1] == shape[-2]) {
    numpy.expect(eigh(a).values, "np.linalg.eigh(a)[0]");
    numpy.expect(eigh(a).vectors, "np.linalg.eigh(a)[1]");
    numpy.expect(inv(a), "np.linalg.inv(a)");
    numpy.expect(cholesky(a), "np.linalg.cholesky(a)");
  }
  numpy.check();
}

TEST_CASE("integers are factorised as float64, and half types as float32") {
  CHECK(inv(eye(2, int8)).dtype() == float64);
  CHECK(svd(eye(2, float16)).s.dtype() == float32);
  CHECK(solve(eye(2, complex64), ones({2}, int16)).dtype() == complex128);
}

TEST_CASE("a bad factorisation is refused where it is written") {
  CHECK_THROWS_SAYING(svd(zeros({3})), ArgumentError, "svd: needs at least 2 axes");
  CHECK_THROWS_SAYING(inv(zeros({3, 4})), ArgumentError,
                      "inv: needs square matrices, but got shape (3, 4)");
  CHECK_THROWS_SAYING(eigh(zeros({3, 4})), ArgumentError, "eigh: needs square");
  CHECK_THROWS_SAYING(cholesky(zeros({3, 4})), ArgumentError, "cholesky: needs square");
  CHECK_THROWS_SAYING(solve(eye(3), zeros({4})), ArgumentError,
                      "solve: cannot solve (3, 3) for (4,): the row counts 3 and 4 differ");
  CHECK_THROWS_SAYING(solve(zeros({2, 3, 3}), zeros({4, 3, 1})), ArgumentError, "2 and 4 differ");
  CHECK_THROWS_SAYING(pinv(eye(3), -1), ArgumentError, "rtol must be at least 0, but is -1");
  CHECK_THROWS_SAYING(qr(zeros({50000, 50000})), ArgumentError, "too large");
}

}  // namespace lazuli::test
