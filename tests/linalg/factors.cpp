// qr, eigh and cholesky against NumPy, at shapes for batched routines and for one-matrix routines.
#include "tests/linalg/problem.hpp"

namespace lazuli::test {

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

TEST_CASE("zero matrices, single rows and columns, and the most axes") {
  ON_EACH_LIBRARY_BACKEND();
  const Shape shape = GENERATE(Shape{3, 1}, Shape{2, 1, 1, 1, 1, 1, 1, 3});
  const double gain = GENERATE(1.0, 0.0);
  CAPTURE(shape, gain);
  Problem numpy(shape, complex128);
  const Array a = numpy.input("a", graph::text("a * ", gain));
  const auto [q, r] = qr(a);
  numpy.expect(matmul(q, r), "a", like_a_factor);
  numpy.expect(matmul(adjoint(q), q), "eye_k", like_a_factor);
  numpy.expect(pinv(a), "np.linalg.pinv(a)", like_a_factor);
  // The one element has an imaginary part, which a Hermitian matrix's diagonal cannot.
  const Array corner = a(ellipsis, Slice{0, 1}, Slice{0, 1});
  numpy.expect(eigh(corner).values, "a[..., 0, :1].real", like_a_factor);
  numpy.check();
}

}  // namespace lazuli::test
