// Loops with no `eval` stay bounded in memory and in kernels, and linear in work.
//
// Work is counted, not timed. LAZULI_TEST_SCALE multiplies the length of every loop.
#include <functional>
#include <numeric>

#include "runtime/exec/context.hpp"
#include "tests/runtime/helpers.hpp"

using namespace lz::test;

namespace {

struct Cost {
  lz::Stats stats;
  std::int64_t kernels;
  std::size_t peak_bytes;
  /// Operations that were still unevaluated when the loop ended.
  std::size_t backlog;
};

/// `run` gives the array that a loop of some turns ends with, and `check` looks at its value.
struct Loop {
  std::function<lz::Array(int turns)> run;
  std::function<void(const lz::Array& result, int turns)> check;
};

Cost cost_of(const Loop& loop, int turns) {
  start_afresh();
  const std::size_t before = lz::stats().bytes_in_use;
  const lz::Array result = loop.run(turns);
  const std::size_t backlog = lz::explain({result}).nodes.size();
  loop.check(result, turns);
  return {lz::stats(), kernels_loaded(), lz::stats().peak_bytes_in_use - before, backlog};
}

void check_growth(const Loop& loop, int turns, std::size_t most_bytes) {
  turns *= static_cast<int>(lz::graph::environment_number("LAZULI_TEST_SCALE", 1, 100).value_or(1));
  const Cost usual = cost_of(loop, turns);
  const Cost tenfold = cost_of(loop, 10 * turns);
  CAPTURE(turns, usual.kernels, usual.peak_bytes, usual.stats.plans_built);
  CHECK(tenfold.stats.kernel_launches <= 11 * (usual.stats.kernel_launches + 2));
  CHECK(tenfold.stats.plans_built <= 30);
  CHECK(tenfold.kernels <= 15);
  CHECK(tenfold.backlog <= 5000);
  CHECK(tenfold.peak_bytes <= most_bytes);
}

}  // namespace

TEST_CASE("adding one scalar over and over") {
  ON_EACH_BACKEND();
  const auto run = [](int turns) {
    const lz::Array one = lz::full({}, 1.0);
    lz::Array x = filled<double>(1, 0);
    for (int i = 0; i < turns; ++i) x = x + one;
    return x;
  };
  check_growth({run, [](const lz::Array& x, int turns) { CHECK(is_all(x, turns)); }}, 5000,
               mebibyte);
}

TEST_CASE("a stencil whose shifts change") {
  ON_EACH_BACKEND();
  constexpr int size = 96;
  const auto start = [] {
    std::vector<std::uint32_t> values(size);
    std::iota(values.begin(), values.end(), 1);
    return values;
  };
  const auto run = [&](int turns) {
    lz::Array u = lz::array(start());
    for (int i = 0; i < turns; ++i) u = lz::roll(u, i % 89, 0) + 2 * lz::roll(u, -(i % 7), 0) + 1;
    return u;
  };
  const auto check = [&](const lz::Array& result, int turns) {
    std::vector<std::uint32_t> u = start();
    for (int i = 0; i < turns; ++i) {
      const std::vector<std::uint32_t> old = u;
      for (int j = 0; j < size; ++j) {
        u[j] = old[(j + size - i % 89) % size] + 2 * old[(j + i % 7) % size] + 1;
      }
    }
    CHECK(equal(result, u));
  };
  check_growth({run, check}, 300, mebibyte);
}

TEST_CASE("a sum of fresh uploads") {
  ON_EACH_BACKEND();
  // Unevaluated, the long loop would hold 2.5 GiB.
  const std::vector<double> ones(1 << 17, 1);
  const auto run = [&](int turns) {
    lz::Array total = lz::zeros({ones.size()}, lz::float64);
    for (int i = 0; i < turns; ++i) total += lz::array(ones);
    return total;
  };
  check_growth({run, [](const lz::Array& x, int turns) { CHECK(is_all(x, turns)); }}, 250,
               600 * mebibyte);
}

TEST_CASE("a list of the sums of fresh uploads") {
  ON_EACH_BACKEND();
  start_afresh();
  const std::size_t before = lz::stats().bytes_in_use;
  const std::vector<double> ones(1 << 17, 1);
  std::vector<lz::Array> sums;
  for (int i = 0; i < 400; ++i) sums.push_back(lz::sum(lz::array(ones)));
  CHECK(std::ranges::all_of(sums, [](const lz::Array& sum) { return is_all(sum, 1 << 17); }));
  CHECK(lz::stats().peak_bytes_in_use - before <= 300 * mebibyte);
  CHECK(kernels_loaded() <= 15);
}

TEST_CASE("a solver that reads a norm each turn") {
  ON_EACH_BACKEND();
  // Richardson iteration for x = b, in numbers that stay exact.
  const auto run = [](int turns) {
    const lz::Array b = filled<double>(256, 1);
    lz::Array x = lz::zeros_like(b);
    int wrong_norms = 0;
    for (int i = 0; i < turns; ++i) {
      const lz::Array residual = b - x;
      x = x + 0.5 * residual;
      const auto norm = lz::vector_norm(residual).item<double>();
      if (i < 50 && norm != std::ldexp(16, -i)) ++wrong_norms;
    }
    CHECK(wrong_norms == 0);
    return x;
  };
  check_growth({run, [](const lz::Array& x, int) { CHECK(is_all(x, 1)); }}, 100, mebibyte);
}

TEST_CASE("writing one element each turn") {
  ON_EACH_BACKEND();
  const auto run = [](int turns) {
    lz::Array counts = lz::zeros({100});
    for (int i = 0; i < turns; ++i) counts.at(i % 100) += 1;
    return counts;
  };
  check_growth({run, [](const lz::Array& x, int turns) { CHECK(is_all(x, turns / 100)); }}, 500,
               mebibyte);
}

TEST_CASE("two values that feed each other") {
  ON_EACH_BACKEND();
  const auto run = [](int turns) {
    lz::Array position = filled<std::int64_t>(50, 0);
    lz::Array speed = filled<std::int64_t>(50, 0);
    for (int i = 0; i < turns; ++i) {
      speed += 2 + (position < 0);
      position += speed;
    }
    return position;
  };
  const auto check = [](const lz::Array& x, int turns) { CHECK(is_all(x, (turns + 1.0) * turns)); };
  check_growth({run, check}, 1000, mebibyte);
}

TEST_CASE("the pool stays bounded while sizes keep growing") {
  ON_EACH_BACKEND();
  start_afresh();
  std::size_t most_cached = 0;
  for (int i = 1; i <= 400; ++i) {
    CHECK(filled(i * 2048, 1).size() == i * 2048);
    most_cached = std::max(most_cached, lz::stats().bytes_cached);
  }
  // The blocks total 626 MiB, and the largest is 3 MiB.
  CHECK(most_cached <= 72 * mebibyte);
  lz::clear_caches();
  CHECK(lz::stats().bytes_cached == 0);
}

TEST_CASE("a new length makes a plan but seldom a kernel, and old plans are dropped") {
  ON_EACH_BACKEND();
  start_afresh();
  const lz::Array x = filled(1500, 1);
  const auto evaluate = [&x](int length) { return is_all(x(lz::Slice{0, length}) + 1, 2); };
  int right = 0;
  for (int length = 1; length <= 1500; ++length) right += evaluate(length) ? 1 : 0;
  CHECK(right == 1500);
  CHECK(kernels_loaded() <= 15);
  lz::reset_stats();
  CHECK(evaluate(2));
  CHECK(lz::stats().plans_built == 1);
}
