// Sobol points, whose direction numbers come from cuRAND. SciPy has the same ones, Joe and Kuo's.
#ifdef LAZULI_HAS_CUDA

#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

TEST_CASE("sobol gives SciPy's points, each in the middle of its cell") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("q = scipy.stats.qmc.Sobol(300, scramble=False, bits=32).random(4200)");
  numpy.expect(sobol(200, 300, {.offset = 4000, .dtype = float64}), "q[4000:] + 2.0**-33");
  numpy.expect(sobol(16, 3), "(q[:16, :3] + 2.0**-33).astype('float32')");
  numpy.check();
  // The Gray code of the last point is the top bit alone.
  CHECK(equal(sobol(1, 1, {.offset = UINT32_MAX, .dtype = uint32}), {1}));
}

TEST_CASE("sobol refuses points and dimensions that it lacks") {
  REFUSED(sobol(4, 20001), "sobol: takes 1 to 20000 dimensions, not 20001");
  REFUSED(sobol(2, 1, {.offset = UINT32_MAX}), "2 points from offset 4294967295 are not among");
  REFUSED(sobol(2, 1, {.dtype = int8}), "needs float32, float64 or uint32, but got int8");
}

}  // namespace lazuli::test

#endif
