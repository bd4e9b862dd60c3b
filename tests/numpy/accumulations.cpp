// The families of operations that ND4J's users know, along every set of axes.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

using AxisSet = std::vector<int>;

std::vector<AxisSet> axis_sets() {
  return cases<AxisSet>({{0},
                         {1},
                         {2},
                         {3},
                         {0, 1},
                         {0, 2},
                         {3, 0},
                         {1, 2},
                         {1, -1},
                         {2, 3},
                         {0, 1, 2},
                         {0, 1, 3},
                         {0, 2, 3},
                         {1, 2, 3},
                         {0, 1, 2, 3}},
                        {{0}, {3}, {3, 0}, {1, 2}, {0, 1, 2, 3}}, {{0, 2}, {1, -1}});
}

Array cosine_similarity(const Array& x, const Array& y, const Axes& axes) {
  return sum(x * y, axes) / (vector_norm(x, axes) * vector_norm(y, axes));
}

TEST_CASE("accumulations along any axes match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  // Near 1, so that neither sums nor products lose their digits.
  const Array x = numpy.input("x", "1 + sample((3, 4, 5, 6), 'float32') / 8");
  const Array y = numpy.input("y", "1 + sample((3, 4, 5, 6), 'float32') / 8");
  const auto expect = [&numpy](const Array& result, std::string_view call, double ulps = 16) {
    numpy.expect(result, text("precisely(lambda x, y: ", call, ", x, y)"), {.ulps = ulps});
  };
  numpy.run(R"(
norm = np.linalg.vector_norm
def flattened(v, axes):
    moved = np.moveaxis(v, sorted(a % v.ndim for a in axes), range(len(axes)))
    return moved.reshape(-1, *moved.shape[len(axes):])
)");
  for (const Axes axes : axis_sets()) {
    INFO("axes " << text(axes));
    numpy.run(text("axes = ", axes));
    expect(sum(x, axes), "x.sum(axes)");
    expect(prod(x, axes), "x.prod(axes)", 64);
    expect(mean(x, axes), "x.mean(axes)");
    expect(min(x, axes), "x.min(axes)", 0);
    expect(max(x, axes), "x.max(axes)", 0);
    expect(var(x, axes, {.ddof = 1}), "x.var(axes, ddof=1)");
    expect(vector_norm(x, axes, {.ord = 1}), "norm(x, axis=axes, ord=1)");
    expect(vector_norm(x, axes, {.ord = inf}), "norm(x, axis=axes, ord=np.inf)");
    expect(sum(x * y, axes), "(x * y).sum(axes)");
    expect(cosine_similarity(x, y, axes),
           "(x * y).sum(axes) / (norm(x, axis=axes) * norm(y, axis=axes))");
    expect(vector_norm(x - y, axes), "norm(x - y, axis=axes)");
    expect(sum(abs(x - y), axes), "abs(x - y).sum(axes)");
    expect(argmax(x, axes), "flattened(x, axes).argmax(0)");
    expect(argmin(x, axes), "flattened(x, axes).argmin(0)");
    expect(argmax(abs(x - 1), axes), "flattened(abs(x - 1), axes).argmax(0)");
    expect(tanh(x / mean(y, axes, {.keepdims = true})) * 2 + 1,
           "np.tanh(x / y.mean(axes, keepdims=True)) * 2 + 1");
    numpy.check();
  }
}

TEST_CASE("similarities and distances take one pass") {
  ON_EACH_BACKEND();
  const Array x = array(std::vector<float>(360, 1), {3, 4, 5, 6});
  const Array y = array(std::vector<float>(360, 2), {3, 4, 5, 6});
  for (const Axes axes : axis_sets()) {
    INFO("axes " << text(axes));
    CHECK(explain({cosine_similarity(x, y, axes)}).steps.size() == 1);
    CHECK(explain({vector_norm(x - y, axes)}).steps.size() == 1);
    CHECK(explain({sum(abs(x - y), axes)}).steps.size() == 1);
  }
}

}  // namespace
}  // namespace lazuli::test
