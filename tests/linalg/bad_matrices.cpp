// Matrices that cannot be factorised, have no elements, or are refused.
#include <limits>

#include "tests/linalg/problem.hpp"

namespace lazuli::test {
namespace {

bool is_all_nan(const Array& x) {
  const auto values = x.to_vector<std::complex<double>>();
  return std::ranges::all_of(values, [](auto z) { return std::isnan(z.real()); });
}

}  // namespace

TEST_CASE("a matrix that is not finite gives NaN, and spoils no other") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [n, poison] = GENERATE(table<int, double>({{4, NAN}, {4, HUGE_VAL}, {260, NAN}}));
  CAPTURE(n, poison);
  const Array good = copy(broadcast_to(4 * eye(n, float64), {3, n, n}));
  Array bad = good;
  bad.at(1, 2, 1) = poison;
  eval(bad);
  const auto results = [](const Array& a) {
    return std::vector{svd(a).s, qr(a).r, eigh(a).values, inv(a), cholesky(a), pinv(a)};
  };
  const std::vector<Array> expected = results(good);
  const std::vector<Array> actual = results(bad);
  eval(expected);
  eval(actual);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i);
    CHECK(is_all_nan(actual[i](1)));
    CHECK(equal(actual[i](Slice{0, 3, 2}), expected[i](Slice{0, 3, 2})));
  }
}

TEST_CASE("a singular or indefinite matrix gives NaN, and spoils no other") {
  ON_EACH_BACKEND();
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const Array a = array({1.0, 2.0, 2.0, 4.0, 4.0, 0.0, 0.0, 16.0}, {2, 2, 2});
  CHECK(equal(inv(a), {nan, nan, nan, nan, 0.25, 0, 0, 0.0625}));
  CHECK(equal(cholesky(a), {nan, nan, nan, nan, 2, 0, 0, 4}));
  if (default_device() == Device::cpu() || has_gpu()) {
    CHECK(equal(solve(a(0), ones({2}, float64)), {nan, nan}));
    CHECK(equal(cholesky(-a(1)), {nan, nan, nan, nan}));
  }
}

TEST_CASE("empty matrices and batches give empty results of NumPy's shapes") {
  const Shape shape =
      GENERATE(Shape{0, 3}, Shape{3, 0}, Shape{0, 0}, Shape{0, 3, 3}, Shape{2, 0, 0});
  CAPTURE(shape);
  Problem numpy(shape, complex64);
  const Array& a = numpy.a;
  numpy.run("u, s, vh = np.linalg.svd(a, full_matrices=False); q, r = np.linalg.qr(a)");
  numpy.expect(svd(a).u, "u");
  numpy.expect(svd(a).s, "s");
  numpy.expect(svd(a).vh, "vh");
  numpy.expect(qr(a).q, "q");
  numpy.expect(qr(a).r, "r");
  numpy.expect(pinv(a), "np.linalg.pinv(a)");
  if (shape[-1] == shape[-2]) {
    numpy.expect(eigh(a).values, "np.linalg.eigh(a)[0]");
    numpy.expect(eigh(a).vectors, "np.linalg.eigh(a)[1]");
    numpy.expect(inv(a), "np.linalg.inv(a)");
    numpy.expect(cholesky(a), "np.linalg.cholesky(a)");
  }
  numpy.check();
}

TEST_CASE("integers are factorised as float64, and half types as float32") {
  CHECK(inv(eye(2, int8)).dtype() == float64);
  CHECK(svd(eye(2, float16)).s.dtype() == float32);
  CHECK(solve(eye(2, complex64), ones({2}, int16)).dtype() == complex128);
}

TEST_CASE("a bad factorisation is refused where it is written") {
  CHECK_THROWS_SAYING(svd(zeros({3})), ArgumentError, "svd: needs at least 2 axes");
  CHECK_THROWS_SAYING(inv(zeros({3, 4})), ArgumentError,
                      "inv: needs square matrices, but got shape (3, 4)");
  CHECK_THROWS_SAYING(eigh(zeros({3, 4})), ArgumentError, "eigh: needs square");
  CHECK_THROWS_SAYING(cholesky(zeros({3, 4})), ArgumentError, "cholesky: needs square");
  CHECK_THROWS_SAYING(solve(eye(3), zeros({4})), ArgumentError,
                      "solve: cannot solve (3, 3) for (4,): the row counts 3 and 4 differ");
  CHECK_THROWS_SAYING(solve(zeros({2, 3, 3}), zeros({4, 3, 1})), ArgumentError, "2 and 4 differ");
  CHECK_THROWS_SAYING(pinv(eye(3), -1), ArgumentError, "rtol must be at least 0, but is -1");
  CHECK_THROWS_SAYING(qr(zeros({50000, 50000})), ArgumentError, "too large");
}

}  // namespace lazuli::test
