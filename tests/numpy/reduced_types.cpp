// Reductions and scans, by type. accumulations.cpp has them by axes.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

std::vector<DType> reduced_types() {
  return cases(all_types, {boolean, int8, uint32, bfloat16, float32, complex128},
               {float16, complex64});
}

TEST_CASE("reductions of every type match NumPy") {
  ON_EACH_BACKEND();
  for (const DType dtype : reduced_types()) {
    CAPTURE(dtype);
    Oracle numpy;
    const Array x = numpy.input("x", text("sample((5, 19), '", dtype, "')"));
    const auto expect = [&](const Array& result, std::string_view call, Match match = {}) {
      // The halves accumulate in float32, so they are rounded only once.
      if (graph::is_half(dtype) && match.ulps > 0) match.ulps = 1;
      numpy.expect(result, text("precisely(lambda v: ", call, ", x)"), match);
    };
    expect(sum(x, 1), "v.sum(1)", summed);
    expect(prod(x, 1), "v.prod(1)", {.ulps = 32});
    expect(mean(x, 1), "v.mean(1)", summed);
    expect(min(x, 1), "v.min(1)");
    expect(max(x, 1), "v.max(1)");
    expect(argmin(x, 1), "v.argmin(1)");
    expect(argmax(x, 1), "v.argmax(1)");
    expect(any(x, 1), "v.any(1)");
    expect(all(x, 1), "v.all(1)");
    expect(count_nonzero(x, 1), "np.count_nonzero(v, 1)");
    expect(var(x, 1), "v.var(1)", summed);
    expect(stddev(x, 1, {.ddof = 1}), "v.std(1, ddof=1)", summed);
    expect(vector_norm(x, 1), "np.linalg.vector_norm(v, axis=1)", summed);
    expect(vecdot(x, flip(x, 0)), "np.vecdot(v, v[::-1])", summed);
    expect(cumsum(x, 1), "v.cumsum(1)", summed);
    expect(cumprod(x, 1), "v.cumprod(1)", {.ulps = 32});
    expect(diff(x), "np.diff(v)", summed);
    numpy.check();
  }
}

}  // namespace
}  // namespace lazuli::test
