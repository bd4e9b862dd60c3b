// svd and pinv against NumPy, at shapes for the batched routine and for the one-matrix routine.
#include "tests/linalg/problem.hpp"

namespace lazuli::test {

using graph::text;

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

}  // namespace lazuli::test
