// Common subexpressions are computed once, and only while they are equal.
#include "tests/plans/planning.hpp"

using namespace lazuli::test;
using lz::Array;
using lz::Slice;

namespace {

/// Evaluates, and gives the counts of that evaluation alone.
lz::Stats cost_of(const std::vector<Array>& arrays) {
  lz::reset_stats();
  lz::eval(arrays);
  return lz::stats();
}

}  // namespace

TEST_CASE("work that is written twice is done once") {
  ON_PLANNED_H100();
  const ScopedOptions counted({.fuse_fft = false});
  const Array x = stored({64, 1009}, lz::complex64), a = stored({256, 256});
  CHECK(cost_of({lz::fft(x) * lz::conj(lz::fft(x))}).fft_calls == 1);
  CHECK(cost_of({lz::fft(x * 2) * lz::conj(lz::fft(x * 2))}).fft_calls == 1);
  CHECK(cost_of({lz::fft(x(Slice{1, 5})) + lz::fft(x(Slice{1, 5}))}).fft_calls == 1);
  CHECK(cost_of({lz::matmul(a, a.T()) + lz::matmul(a, a.T())}).gemm_calls == 1);
  CHECK(cost_of({lz::svd(a).u, lz::svd(a).s}).solver_calls == 1);
}

TEST_CASE("work that only looks alike is done twice") {
  ON_PLANNED_H100();
  const ScopedOptions counted({.fuse_fft = false});
  const Array x = stored({64, 1009}, lz::complex64), y = stored({64, 1009}, lz::complex64);
  CHECK(cost_of({lz::fft(x) + lz::fft(y)}).fft_calls == 2);
  CHECK(cost_of({lz::fft(x) + lz::ifft(x)}).fft_calls == 2);
  CHECK(cost_of({lz::fft(x * 2) + lz::fft(x * 3)}).fft_calls == 2);
  CHECK(cost_of({lz::fft(x(Slice{1, 5})) + lz::fft(x(Slice{2, 6}))}).fft_calls == 2);
  CHECK(cost_of({lz::Generator(1).normal({64}), lz::Generator(1).normal({64})}).random_calls == 2);
}

TEST_CASE("equal scalars make a new plan only where they save costly work") {
  const lz::DeviceScope scope(planning_device(h100()));
  const ScopedOptions counted({.fuse_fft = false});
  const Array x = stored({64, 1009}, lz::complex64);
  const auto cheap = [&](double a, double b) { return lz::exp(x * a) + lz::exp(x * b); };
  const auto costly = [&](double a, double b) { return lz::fft(x * a) + lz::fft(x * b); };
  const auto beside_costly = [&](double a, double b) { return costly(1, 2) + cheap(a, b); };
  CHECK(cost_of({cheap(2, 3)}).plans_built == 1);
  CHECK(cost_of({cheap(4, 4)}).plans_built == 0);
  CHECK(cost_of({beside_costly(2, 3)}).plans_built == 1);
  CHECK(cost_of({beside_costly(4, 4)}).plans_built == 0);
  CHECK(cost_of({costly(2, 3)}).plans_built == 1);
  CHECK(cost_of({costly(4, 4)}).plans_built == 1);
  CHECK(cost_of({costly(5, 6)}).plans_built == 0);
  CHECK(cost_of({costly(7, 7)}).plans_built == 0);
}

TEST_CASE("values that are equal on one call may differ on the next") {
  ON_EACH_BACKEND();
  const Array x = lz::array({1, 2, 4, 8, 16, 32});
  const auto sums = [&](int start, int factor) {
    const Array both =
        lz::sum(x(Slice{1, 3}) * 2) * 1000 + lz::sum(x(Slice{start, start + 2}) * factor);
    return both.item<int>();
  };
  for (int round = 0; round < 2; ++round) {
    CHECK(sums(1, 2) == 12012);
    CHECK(sums(3, 2) == 12048);
    CHECK(sums(1, 5) == 12030);
  }
}

TEST_CASE("equal arrays share one result, and remain separate values") {
  ON_EACH_BACKEND();
  const Array x = lz::array({1, 2, 3, 4, 5, 6, 7, 8});
  Array a = lz::cumsum(x, 0);
  const Array b = lz::cumsum(x, 0);
  lz::eval(a, b);
  CHECK(a.data() == b.data());
  a.at(0) = 9;
  CHECK(equal(a, {9, 3, 6, 10, 15, 21, 28, 36}));
  CHECK(equal(b, {1, 3, 6, 10, 15, 21, 28, 36}));
}

TEST_CASE("equal values reach each of the caller's destinations") {
  const lz::DeviceScope scope(lz::Device::cpu());
  const Array x = lz::array({1.0F, 2.0F, 3.0F});
  std::vector<float> first(3), second(3);
  lz::eval_into({{{first.data(), {3}, lz::float32}, lz::cumsum(x * 2, 0)},
                 {{second.data(), {3}, lz::float32}, lz::cumsum(x * 2, 0)}});
  CHECK(first == std::vector<float>{2, 6, 12});
  CHECK(second == first);
}

TEST_CASE("a result that two arrays share is not given up by one of them") {
  ON_EACH_BACKEND();
  Array x = lz::array({1, 2, 3, 4});
  Array a = -x, b = -x;
  x = Array();  // so that the shared result may take its memory
  lz::eval(a, b);
  REQUIRE(a.data() == b.data());
  a = a * 10;
  SECTION("while the other is held") {
    CHECK(equal(a, {-10, -20, -30, -40}));
    CHECK(equal(b, {-1, -2, -3, -4}));
  }
  SECTION("while the other is read in another order") {
    b = lz::flip(b, 0) + 1;
    lz::eval(a, b);
    CHECK(equal(a, {-10, -20, -30, -40}));
    CHECK(equal(b, {-3, -2, -1, 0}));
  }
}

TEST_CASE("updates in place of one merged base do not see each other") {
  ON_EACH_BACKEND();
  const Array x = lz::array({1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  Array a = -x, b = -x;
  const Array untouched = -x;
  for (int i = 0; i < 9; ++i) {  // too many to fuse
    a.at(i) = i;
    b.at(i + 1) = 7;
  }
  lz::eval(a, b, untouched);
  CHECK(equal(a, {0, 1, 2, 3, 4, 5, 6, 7, 8, -10}));
  CHECK(equal(b, {-1, 7, 7, 7, 7, 7, 7, 7, 7, 7}));
  CHECK(equal(untouched, {-1, -2, -3, -4, -5, -6, -7, -8, -9, -10}));
}

TEST_CASE("a held value does not share the caller's destination with its equal") {
  const lz::DeviceScope scope(lz::Device::cpu());
  const Array x = lz::array({1.0F, 2.0F, 3.0F, 4.0F}).reshape({2, 2});
  const Array held = lz::sum(x, 1);
  std::vector<float> sums(2), doubled(2);
  lz::eval_into({{{sums.data(), {2}, lz::float32}, lz::sum(x, 1)},
                 {{doubled.data(), {2}, lz::float32}, held * 2}});
  CHECK(sums == std::vector<float>{3, 7});
  CHECK(doubled == std::vector<float>{6, 14});
  sums.assign(2, 0);
  CHECK(equal(held, {3.0F, 7.0F}));
}
