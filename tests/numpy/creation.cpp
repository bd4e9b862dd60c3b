#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

TEST_CASE("constant arrays match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  for (const DType dtype : all_types) {
    numpy.expect(ones({3, 3}, dtype), text("np.ones((3, 3), '", dtype, "')"));
    numpy.expect(zeros_like(eye(3, dtype)), text("np.zeros((3, 3), '", dtype, "')"));
    numpy.expect(eye(3, dtype), text("np.eye(3, dtype='", dtype, "')"));
  }
  numpy.expect(zeros({3, 3}), "np.zeros((3, 3), 'float32')");
  numpy.expect(ones_like(eye(3, int8)), "np.ones((3, 3), 'int8')");
  numpy.expect(full({3, 3}, 7), "np.full((3, 3), 7, 'int32')");
  numpy.expect(full({3, 3}, -0.0), "np.full((3, 3), -0.0)");
  numpy.expect(full({3, 3}, 2.9, int8), "np.full((3, 3), 2.9, 'int8')");
  numpy.expect(full({3, 3}, UINT64_MAX), "np.full((3, 3), 2**64 - 1, 'uint64')");
  numpy.expect(zeros({2, 0}), "np.zeros((2, 0), 'float32')");
  numpy.expect(eye(0), "np.eye(0, dtype='float32')");
  numpy.check();
}

TEST_CASE("arange matches NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.expect(arange(4), "np.arange(4)");
  numpy.expect(arange(3.5), "np.arange(3.5)");
  numpy.expect(arange(4, float32), "np.arange(4, dtype='float32')");
  numpy.expect(arange(-2, 2, int8), "np.arange(-2, 2, dtype='int8')");
  numpy.expect(arange(254, 258, uint8), "np.arange(254, 258, dtype='uint8')");
  numpy.expect(arange(10, 0, -3), "np.arange(10, 0, -3)");
  numpy.expect(arange(1, 1.4, 0.1), "np.arange(1, 1.4, 0.1)");
  numpy.expect(arange(0, 1, 0.25F), "np.arange(0, 1, 0.25, dtype='float32')");
  numpy.expect(arange(-3, 3, 1.5, int32), "np.arange(-3, 3, 1.5, dtype='int32')");
  numpy.expect(arange(INT64_MIN, INT64_MAX, 1LL << 62), "np.array([-2, -1, 0, 1]) * 2**62");
  numpy.expect(arange(UINT64_MAX - 4, UINT64_MAX, uint64),
               "np.array(range(2**64 - 5, 2**64 - 1), 'uint64')");
  numpy.expect(arange(1.0, 2.0, inf), "np.array([1.0])");
  numpy.expect(arange(-3), "np.arange(-3)");
  numpy.expect(arange(0, 5, -2), "np.arange(0, 5, -2)");
  numpy.expect(arange(2, 2, 3), "np.arange(2, 2, 3)");
  numpy.check();
  CHECK(arange(0, 0.3F, 0.1F).size() == 3);
}

TEST_CASE("linspace matches NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.expect(linspace(0, 1, 50), "np.linspace(0, 1, 50, dtype='float32')");
  numpy.expect(linspace(0.3, -7, 50, {.dtype = float64}), "np.linspace(0.3, -7, 50)");
  numpy.expect(linspace(0, 1, 50, {.endpoint = false, .dtype = float64}),
               "np.linspace(0, 1, 50, endpoint=False)");
  numpy.expect(linspace(-9, 9, 50, {.dtype = int32}), "np.linspace(-9, 9, 50, dtype='int32')");
  numpy.expect(linspace(2, 5, 1), "np.linspace(2, 5, 1, dtype='float32')");
  numpy.expect(linspace(2, 5, 0), "np.linspace(2, 5, 0, dtype='float32')");
  numpy.check();
}

}  // namespace
}  // namespace lazuli::test
