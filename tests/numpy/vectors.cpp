// The work on vectors that ViennaCL's users know.
#include <deque>
#include <list>

#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

struct Part {
  Slice slice;
  std::string_view python;
};

TEST_CASE("ranges and strided slices pair in every way, overlapping or not") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array other = numpy.input("other", "sample(1000, 'float32')");
  const std::vector<Part> every = {{{1, 301}, "1:301"},
                                   {{100, 400}, "100:400"},
                                   {{5, 905, 3}, "5:905:3"},
                                   {{700, 100, -2}, "700:100:-2"}};
  for (const Part& to : cases(every, {every[2]})) {
    for (const Part& from : cases(every, {every[0], every[3]})) {
      INFO(to.python << " from " << from.python);
      // Each turn has memory that nothing else holds, so that the update may be in place.
      Array x = numpy.input("x", "sample(1000, 'float32')");
      x.at(to.slice) = x(from.slice);
      eval(x);
      x.at(from.slice) += 2 * other(to.slice) - x(to.slice);
      numpy.run(text("x[", to.python, "] = x[", from.python, "].copy()"));
      numpy.run(text("x[", from.python, "] += 2 * other[", to.python, "] - x[", to.python, "]"));
      numpy.expect(x, "x");
      numpy.check();
    }
  }
}

TEST_CASE("any host range can be copied into a slice, and out of one") {
  ON_EACH_BACKEND();
  Array x = zeros({6});
  x.at(Slice{0, 3}) = array(std::list<double>{1, 2, 3});
  x.at(Slice{5, 2, -1}) = array(std::deque<int>{4, 5, 6});
  std::list<int> odd(3);
  x(Slice{1, {}, 2}).copy_to(odd);
  CHECK(odd == std::list<int>{2, 6, 4});
  std::array<float, 5> middle{};
  x(Slice{2, 5}).copy_to(std::span(middle).subspan(1, 3));
  CHECK(middle == std::array<float, 5>{0, 3, 6, 5, 0});
}

TEST_CASE("inner products and norms of slices match NumPy") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array whole = numpy.input("whole", "abs(sample(30000, 'float64'))");
  const Array x = whole(Slice{1, 10001});
  const Array y = whole(Slice{{}, {}, -3});
  numpy.run("x, y = whole[1:10001], whole[::-3]");
  numpy.expect(vecdot(x, y), "x @ y", {.ulps = 16});
  numpy.expect(vector_norm(y, {.ord = 1}), "np.linalg.norm(y, 1)", {.ulps = 16});
  numpy.expect(vector_norm(y), "np.linalg.norm(y)", {.ulps = 16});
  numpy.expect(vector_norm(y, {.ord = inf}), "np.linalg.norm(y, np.inf)");
  numpy.check();
}

TEST_CASE("a scalar on the device is used without a download") {
  ON_EACH_BACKEND();
  const Array x = array({3.0F, 4.0F});
  const Array length = vector_norm(x);
  const Array unit = x / length;
  CHECK_FALSE(length.is_evaluated());
  CHECK(equal(unit, {0.6F, 0.8F}));
}

TEST_CASE("the worst relative difference takes one pass") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array a = numpy.input("a", "np.append(sample(200000, 'float32'), np.float32(0))");
  const Array b = numpy.input("b", "a * (1 + sample(a.size, 'float32') / 1000)");
  const Array size = maximum(abs(a), abs(b));
  const Array worst = max(where(size > 0, abs(a - b) / size, 0));
  std::size_t bytes_read = 0;
  for (const Step& step : explain({worst}).steps) bytes_read += step.bytes_read;
  const auto operand_bytes = static_cast<std::size_t>(a.size() + b.size()) * sizeof(float);
  CHECK(bytes_read < operand_bytes * 11 / 10);
  numpy.expect(worst, "np.nanmax(abs(a - b) / np.maximum(abs(a), abs(b)))");
  numpy.check();
}

}  // namespace
}  // namespace lazuli::test
