// solve, inv and cholesky where a GPU's kernel does the elimination itself.
#include "tests/linalg/problem.hpp"
#include "tests/plans/planning.hpp"
#include "tests/support/scoped_options.hpp"

namespace lazuli::test {
namespace {

/// Well conditioned matrices whose rows are shuffled, each differently. A third of the small
/// elements are zero, so an elimination that did not pivot would fail.
Array shuffled(Problem& numpy) {
  numpy.run("a = a * (rng.random(a.shape) < 0.7) + 3 * k**0.5 * eye_k");
  return numpy.input("a",
                     "np.take_along_axis(a, rng.random(a.shape[:-1]).argsort()[..., None], -2)");
}

bool is_one_kernel(const Array& x) {
  const Report report = explain({x});
  return report.steps.size() == 1 && mentions(report.steps[0].route, "eliminated in registers");
}

bool calls_library_because(const Array& x, const std::string& why) {
  return std::ranges::any_of(explain({x}).steps, [&](const Step& step) {
    return step.kind == StepKind::solver && mentions(step.route, why);
  });
}

}  // namespace

TEST_CASE("small systems pivot, for any count of threads, rows and right-hand sides") {
  ON_EACH_BACKEND();
  // No batch fills its last block.
  const auto [dtype, batch, n, columns] = GENERATE(table<DType, int, int, int>({
      {float32, 131, 3, 1},
      {float32, 37, 8, 1},
      {float32, 35, 11, 5},
      {float32, 5, 2, 300},
      {float64, 9, 13, 3},
      {complex64, 67, 5, 7},
      {complex128, 5, 32, 2},
  }));
  CAPTURE(dtype, n, columns);
  Problem numpy({batch, n, n}, dtype);
  const Array a = shuffled(numpy);
  const Array b = numpy.input("b", graph::text("sample(", Shape{batch, n, columns}, ", a.dtype)"));
  numpy.expect(solve(a, b), "np.linalg.solve(a, b)", like_a_factor);
  numpy.check();
}

TEST_CASE("small inverses and Cholesky factors") {
  ON_EACH_BACKEND();
  const auto [dtype, n] = GENERATE(table<DType, int>({{float32, 19}, {complex128, 7}}));
  CAPTURE(dtype, n);
  Problem numpy({11, n, n}, dtype);
  const Array a = shuffled(numpy);
  numpy.expect(inv(a), "np.linalg.inv(a)", like_a_factor);
  numpy.make_positive();
  const Array lower = numpy.value("np.where(np.tri(k, dtype=bool), a, np.nan)");
  numpy.expect(cholesky(lower), "np.linalg.cholesky(a)", like_a_factor);
  numpy.check();
}

TEST_CASE("NaN or infinity anywhere in a small matrix spoils it, and no other") {
  ON_EACH_BACKEND();
  const DType dtype = GENERATE(float32, complex128);
  Problem numpy({77, 5, 5}, dtype);
  numpy.run(R"(
a = 4 * eye_k
for i in range(75):
    a[i + 1].flat[i % 25] = (np.nan, np.inf, -np.inf)[i // 25]
nan = np.nan * a[0]
def or_nan(read, x):
    return np.where(np.isfinite(read).all((1, 2), keepdims=True), x, nan)
)");
  const Array a = numpy.value("a");
  numpy.expect(inv(a), "or_nan(a, eye_k / 4)", {.any_zero = true});
  numpy.expect(cholesky(a), "or_nan(np.tril(a), eye_k * 2)", {.any_zero = true});
  numpy.check();
}

TEST_CASE("a small matrix with a zero column or a repeated row has no inverse") {
  ON_EACH_BACKEND();
  Problem numpy({37, 8, 8}, float32);
  numpy.run("a[0::2, :, 5] = 0; a[1::2, 6] = a[1::2, 1]");
  const Array x = solve(numpy.value("a"), numpy.input("b", "sample((37, 8, 1), 'float32')"));
  // A library may round a repeated row's multiplier, and then finds a tiny pivot.
  const bool is_eliminated = calls_of(StepKind::solver, {x}) == 0;
  eval(x);
  numpy.expect(x(Slice{0, 37, 2}), "np.nan * b[0::2]");
  if (is_eliminated) numpy.expect(x(Slice{1, 37, 2}), "np.nan * b[1::2]");
  numpy.check();
}

TEST_CASE("pivots whose reciprocals or squares are out of range") {
  ON_EACH_BACKEND();
  Problem numpy({3, 4, 4}, complex64);
  numpy.a = shuffled(numpy);
  numpy.run(
      "b = sample((3, 4, 1), 'complex64'); size = np.float32(2) ** [[[-129]], [[-80]], [[120]]]");
  const Array a = numpy.input("a", "(a * size).astype('complex64')");
  const Array x = solve(a, numpy.input("b", "(b * size).astype('complex64')"));
  // Libraries differ on subnormal pivots.
  if (calls_of(StepKind::solver, {x}) != 0) return;
  numpy.expect(x, "np.linalg.solve(a.astype(complex), b).astype('complex64')", like_a_factor);
  numpy.check();
}

TEST_CASE("small systems broadcast, and share kernels with their neighbours") {
  ON_EACH_BACKEND();
  Problem numpy({3, 6, 6}, float64);
  numpy.make_positive();
  const Array a = numpy.a, b = numpy.input("b", "sample((20, 1, 6, 2), 'float64')");
  const auto expect = [&numpy](const Array& x, std::string_view expected) {
    numpy.expect(x, expected, like_a_factor);
    numpy.check();
  };
  numpy.run("from numpy.linalg import cholesky, inv, solve");
  expect(swapaxes(solve(a + eye(6, float64), 2 * b), -1, -2), "solve(a + eye_k, 2 * b).mT");
  const Array squares = sum(abs2(solve(cholesky(a), b)), {-2, -1});
  expect(squares, "(solve(cholesky(a), b) ** 2).sum((-2, -1))");
  const Array total = sum(solve(a(0), b(ellipsis, Slice{0, 1})), {0, 1});
  expect(total, "solve(a[0], b[..., :1]).sum((0, 1))");
  const Array corner = solve(a, ones({6}, float64))(ellipsis, 2);
  expect(corner, "solve(a, np.ones(6))[..., 2]");
  const Array scaled = inv(a / max(a, {-2, -1}, {.keepdims = true})) - a;
  expect(scaled, "inv(a / a.max((-2, -1), keepdims=True)) - a");
}

TEST_CASE("the library's route gives the same results") {
  ON_EACH_LIBRARY_BACKEND();
  const ScopedOptions unfused({.fuse = false});
  Problem numpy({4097, 3, 3}, float64);
  numpy.make_positive();
  numpy.expect(inv(numpy.a), "np.linalg.inv(a)", like_a_factor);
  numpy.expect(cholesky(numpy.a), "np.linalg.cholesky(a)", like_a_factor);
  numpy.check();
}

TEST_CASE("explain shows which matrices are eliminated in a kernel, and why others are not") {
  ON_PLANNED_H100();
  const Array a = stored({200'000, 8, 8}), b = stored({200'000, 8, 1});
  CHECK(is_one_kernel(solve(a, b)));
  CHECK(is_one_kernel(inv(stored({1000, 32, 32}, complex128))));
  const Array distances = sum(abs2(solve(cholesky(a + eye(8)), b - 1)), {1, 2});
  CHECK(is_one_kernel(distances));
  // A transform chooses its kernel's threads too.
  const Array spectra = abs(fft(solve(a, b).reshape({200'000, 8})));
  CHECK(explain({spectra}).steps.size() == 2);

  CHECK(calls_library_because(inv(stored({1000, 33, 33})), "more than 32 rows"));
  CHECK(calls_library_because(solve(a, stored({8, 129})), "do not fit"));
  CHECK(calls_library_because(solve(stored({9, 9}), stored({1000, 9, 1})), "one factorisation"));
  const ScopedOptions unfused({.fuse = false});
  CHECK(calls_library_because(cholesky(a), "fusion is off"));
}

}  // namespace lazuli::test
