// solve and inv against NumPy, and every solver at sizes that change its route.
#include "tests/linalg/problem.hpp"

namespace lazuli::test {

TEST_CASE("solve and inv follow NumPy, and broadcast") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(library_types());
  Problem numpy({3, 6, 6}, dtype);
  // The large elements lie off the diagonal, so the factorisation must pivot.
  const Array a = numpy.input("a", "a + 8 * np.roll(eye_k, 1, -1)");
  const Array b = numpy.input("b", "sample((2, 1, 6, 4), a.dtype)");
  numpy.expect(solve(a, b), "np.linalg.solve(a, b)", like_a_factor);
  numpy.expect(solve(a(0), b), "np.linalg.solve(a[0], b)", like_a_factor);
  if (dtype == float64) {
    numpy.expect(solve(a, b(0, 0, Slice{}, 0)), "np.linalg.solve(a, b[0, 0, :, 0])", like_a_factor);
    numpy.expect(inv(a), "np.linalg.inv(a)", like_a_factor);
  }
  numpy.check();
}

TEST_CASE("large matrices, and more small ones than one batched call takes") {
  ON_EACH_LIBRARY_BACKEND();
  const Shape shape = GENERATE(Shape{2, 260, 260}, Shape{4097, 3, 3});
  CAPTURE(shape);
  Problem numpy(shape, float64);
  numpy.make_positive();
  numpy.expect(inv(numpy.a), "np.linalg.inv(a)", like_a_factor);
  numpy.expect(cholesky(numpy.a), "np.linalg.cholesky(a)", like_a_factor);
  numpy.expect(eigh(numpy.a).values, "np.linalg.eigvalsh(a)", like_a_factor);
  numpy.expect(pinv(numpy.a), "np.linalg.inv(a)", {.ulps = 1024, .of_largest = true});
  numpy.check();
}

}  // namespace lazuli::test
