// Determinants, LU factors, norms, and the systems that are not square and dense.
#include "tests/linalg/problem.hpp"

namespace lazuli::test {

TEST_CASE("det and slogdet, of tiny matrices and others") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [n, dtype] = GENERATE(table<int, DType>(
      {{0, float32}, {3, float64}, {7, complex64}, {12, float64}, {40, float64}}));
  CAPTURE(n, dtype);
  Problem numpy({5, n, n}, dtype);
  // One of them is singular.
  const Array a =
      numpy.input("a", "np.where(np.arange(5)[:, None, None] + np.arange(k) == 0, 0, a)");
  numpy.expect(det(a), "np.linalg.det(a)", like_a_factor);
  const Slogdet logged = slogdet(a);
  numpy.expect(logged.sign, "np.linalg.slogdet(a)[0]", like_a_factor);
  numpy.expect(logged.logabsdet, "np.linalg.slogdet(a)[1]", {.ulps = 128, .floor = 1});
  numpy.check();
}

TEST_CASE("the determinant of a matrix that is not finite is NaN, even beside a zero column") {
  ON_EACH_LIBRARY_BACKEND();
  Array a = eye(6);
  a.at(0, 0) = 0;
  CHECK(equal(det(a), {0}));
  a.at(4, 5) = INFINITY;
  CHECK(equal(det(a), {NAN}));
}

TEST_CASE("lu pivots as LAPACK does") {
  ON_EACH_LIBRARY_BACKEND();
  const Shape shape = GENERATE(Shape{3, 6, 6}, Shape{7, 5}, Shape{2, 1, 3});
  CAPTURE(shape);
  Problem numpy(shape, float64);
  numpy.run("import scipy.linalg; p, l, u = scipy.linalg.lu(a)");
  const Lu factors = lu(numpy.a);
  numpy.expect(factors.p, "p");
  numpy.expect(factors.l, "l", like_a_factor);
  numpy.expect(factors.u, "u", like_a_factor);
  numpy.check();
}

TEST_CASE("solve_triangular reads one triangle") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [n, dtype] = GENERATE(table<int, DType>({{5, float32}, {40, complex128}}));
  Problem numpy({2, n, n}, dtype);
  const Array a = numpy.input("a", "a / k + eye_k * 2");
  const Array b = numpy.input("b", "sample((k, 3), a.dtype)");
  numpy.expect(solve_triangular(a, b), "np.linalg.solve(np.triu(a), b)", like_a_factor);
  numpy.expect(solve_triangular(a(0), b(Slice{}, 0), {.lower = true, .unit_diagonal = true}),
               "np.linalg.solve(np.tril(a[0], -1) + eye_k[0], b[:, 0])", like_a_factor);
  numpy.check();
  CHECK(all(isnan(solve_triangular(triu(a, 1), b))).item<bool>());
}

TEST_CASE("eigvalsh, svdvals and matrix_norm") {
  ON_EACH_LIBRARY_BACKEND();
  const Shape shape = GENERATE(Shape{3, 4, 6}, Shape{40, 35});
  Problem numpy(shape, shape.size() == 2 ? float32 : complex128);
  const Array& a = numpy.a;
  numpy.expect(svdvals(a), "np.linalg.svdvals(a)", like_a_factor);
  numpy.expect(eigvalsh(numpy.input("h", "a[..., :k, :k]")), "np.linalg.eigvalsh(h)",
               like_a_factor);
  numpy.expect(matrix_norm(a, {.keepdims = true}), "np.linalg.matrix_norm(a, keepdims=True)",
               like_a_factor);
  numpy.expect(matrix_norm(a, {.nuclear = true}), "np.linalg.matrix_norm(a, ord='nuc')",
               like_a_factor);
  for (const double ord : {1.0, -1.0, 2.0, -2.0, HUGE_VAL, -HUGE_VAL}) {
    numpy.expect(matrix_norm(a, {.ord = ord}),
                 graph::text("np.linalg.matrix_norm(a, ord=float('", ord, "'))"), like_a_factor);
  }
  numpy.check();
}

TEST_CASE("lstsq is accurate on badly scaled columns, and gives the least norm") {
  ON_EACH_LIBRARY_BACKEND();
  Problem numpy({30, 4}, float64);
  const Array b = numpy.input("b", "sample((30, 2), 'float64')");
  const Array scale = numpy.input("s", "np.array([1e-30, 1, 1e12, 1e40])");
  numpy.expect(lstsq(numpy.a * scale, b), "np.linalg.lstsq(a, b)[0] / s[:, None]", {.ulps = 4096});
  const Array deficient =
      numpy.input("d", "np.stack([a[:, 0], 8 * a[:, 0], a[:, 1], 0 * a[:, 1]], 1)");
  numpy.expect(lstsq(deficient, b), "np.linalg.lstsq(d, b)[0]", like_a_factor);
  numpy.expect(lstsq(numpy.a.T(), b(Slice{0, 4}, 0)), "np.linalg.lstsq(a.T, b[:4, 0])[0]",
               like_a_factor);
  numpy.check();
  CHECK(equal(lstsq(zeros({0, 2}), zeros({0})), {0, 0}));
}

TEST_CASE("solve_tridiagonal, for lengths odd and even") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  for (const int n : is_emulated() ? std::vector{1, 11} : std::vector{1, 2, 11, 1000}) {
    CAPTURE(n);
    numpy.run(graph::text("l, u, b = sample((3, 2, ", n,
                          "), 'float64'); l = l[0]; d = 1 + abs(l) + abs(u)"));
    numpy.run(
        "x = [np.linalg.solve(np.diag(l[1:], -1) + np.diag(d[i]) + np.diag(u[i, :-1], 1), b[i]) "
        "for i in (0, 1)]");
    numpy.run("l[0] = u[:, -1] = np.nan");
    numpy.expect(
        solve_tridiagonal(numpy.value("l"), numpy.value("d"), numpy.value("u"), numpy.value("b")),
        "np.array(x)", like_a_factor);
    numpy.check();
  }
}

TEST_CASE("many tridiagonal systems are swept") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  numpy.run(
      "l, u, b = sample((3, 2101, 13), 'float64'); l = l[0]; d = 1 + abs(l) + abs(u)\n"
      "m = np.diag(l[1:], -1) + d[..., None] * np.eye(13) + u[..., None] * np.eye(13, k=1)\n"
      "l[0] = u[:, -1] = np.nan");
  numpy.expect(
      solve_tridiagonal(numpy.value("l"), numpy.value("d"), numpy.value("u"), numpy.value("b")),
      "np.linalg.solve(m, b[..., None])[..., 0]", like_a_factor);
  numpy.check();
}

TEST_CASE("these solvers refuse bad shapes") {
  const Array a = ones({3, 4}), v = ones({4});
  REFUSED(det(a), "det: needs square matrices, but got shape (3, 4)");
  REFUSED(lu(v), "lu: ");
  REFUSED(lstsq(a, v), "lstsq: cannot solve (3, 4) for (4,): the row counts 3 and 4 differ");
  REFUSED(solve_triangular(ones({3, 3}), v), "solve_triangular: cannot solve (3, 3) for (4,)");
  REFUSED(solve_tridiagonal(v, v, ones({3}), v), "shapes (3,) and (4,) differ on the last axis");
  REFUSED(matrix_norm(a, {.ord = 3}),
          "matrix_norm: ord must be 1, 2 or infinity, of either sign, not 3");
}

}  // namespace lazuli::test
