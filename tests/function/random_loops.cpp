// Seeded random loops, each run with no `eval` beside the same loop with one each turn.
//
// LAZULI_LOOPS sets how many, from LAZULI_FIRST_SEED on, and LAZULI_TEST_SCALE multiplies their
// length.
#include <random>

#include "graph/base/text.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/scoped_options.hpp"

namespace lazuli::test {
namespace {

constexpr std::int64_t side = 192;
constexpr std::size_t state_bytes = side * side * sizeof(double);

class RandomLoop {
 public:
  explicit RandomLoop(unsigned seed) : seed_(seed) {
    std::mt19937 choose(seed);
    states_ = 1 + choose() % 3;
    for (auto count = 2 + choose() % 4; count > 0; --count)
      body_.push_back({choose() % 10, choose() % states_, choose() % states_, choose() % 8 == 0});
  }

  /// The last states, the total and the log, on the host.
  std::vector<double> run(int turns, bool evaluates) const {
    Variables v{{}, zeros({side, side}, float64), {}, Generator(seed_)};
    for (unsigned i = 0; i < states_; ++i) v.states.push_back(noise({side, side}, float64, i + 1));
    std::mt19937 coin(seed_);
    for (int turn = 0; turn < turns; ++turn) {
      const std::size_t logged = v.log.size();
      for (const Statement& statement : body_) {
        if (!statement.is_branch || coin() % 2 == 0) perform(statement, v);
      }
      if (!evaluates) continue;
      Arrays all = v.states;
      all.push_back(v.total);
      all.insert(all.end(), v.log.begin() + static_cast<int>(logged), v.log.end());
      eval(all);
    }
    std::vector<double> values;
    for (const Arrays* arrays : {&v.states, &v.log}) {
      for (const Array& x : *arrays) values.push_back(mean(x).item<double>());
    }
    values.push_back(mean(v.total).item<double>());
    return values;
  }

  std::string description() const {
    std::string words;
    for (const Statement& s : body_)
      words += graph::text(s.is_branch ? " maybe " : " ", s.what, "(", s.to, ",", s.from, ")");
    return words;
  }

 private:
  struct Statement {
    std::size_t what, to, from;
    bool is_branch;
  };
  struct Variables {
    Arrays states;
    Array total;
    Arrays log;
    Generator random;
  };

  static void perform(const Statement& statement, Variables& v) {
    Array& x = v.states[statement.to];
    const Array& y = v.states[statement.from];
    switch (statement.what) {
      case 0:
        x = 0.5 * x + 0.25 * y + 0.1;
        break;
      case 1:
        x = (roll(x, 1, 0) + roll(y, -1, 1)) / 2;
        break;
      case 2:
        x = 0.9 * x + 0.1 * v.random.uniform({side, side}, {.dtype = float64});
        break;
      case 3:
        x = x - 0.5 * mean(y, 1, {.keepdims = true}) / (1 + max(abs(y)));
        break;
      case 4:
        x = irfft(rfft(y) * 0.9);
        break;
      case 5:
        x = 0.5 * x + matmul(y, y.T()) / (side * (1 + max(y * y)));
        break;
      case 6:
        x = 0.5 * x + noise({side, side}, float64);
        break;
      case 7:
        v.total = y + v.total;
        break;
      case 8:
        v.log.push_back(sum(x * y));
        break;
      default:
        v.log.push_back(x(3, 5));
    }
  }

  unsigned seed_;
  std::size_t states_;
  std::vector<Statement> body_;
};

int setting(const char* name, int usual) {
  return static_cast<int>(graph::environment_number(name, 0, 1000000).value_or(usual));
}

}  // namespace

TEST_CASE("a loop with no eval runs in twice the memory of one with, and compiles few kernels") {
  ON_EACH_LIBRARY_BACKEND();
  const int seed = GENERATE(range(setting("LAZULI_FIRST_SEED", 0),
                                  setting("LAZULI_FIRST_SEED", 0) + setting("LAZULI_LOOPS", 4)));
  const int turns = 100 * setting("LAZULI_TEST_SCALE", 1);
  const RandomLoop loop(seed);
  CAPTURE(seed, loop.description());
  start_afresh();
  const std::size_t before = stats().bytes_in_use;
  const std::vector<double> expected = loop.run(turns, true);
  const std::size_t peak = stats().peak_bytes_in_use - before;

  const bool is_limited = GENERATE(false, true);
  CAPTURE(is_limited, static_cast<double>(peak) / state_bytes);
  const ScopedOptions limit(is_limited ? Options{.memory_limit = before + 2 * peak} : Options{});
  start_afresh();
  const std::vector<double> values = loop.run(turns, false);
  CHECK(stats().peak_bytes_in_use - before <= peak + 256 * mebibyte);
  CHECK(kernels_loaded() <= 100);
  CHECK(close(array(values), expected, {.rtol = 1e-9, .atol = 1e-9}));
}

TEST_CASE("a state that a cut takes in through another's reader brings its own log") {
  const DeviceScope on_cpu(Device::cpu());
  const RandomLoop loop(41);
  REQUIRE(loop.description() == " 4(0,0) 9(1,1) maybe 6(1,0) 3(1,0) 8(0,0)");
  start_afresh();
  const std::size_t before = stats().bytes_in_use;
  const std::vector<double> expected = loop.run(1000, true);
  const ScopedOptions limit({.memory_limit = 2 * stats().peak_bytes_in_use - before});
  CHECK(close(array(loop.run(1000, false)), expected, {.rtol = 1e-9, .atol = 1e-9}));
}

TEST_CASE("a chain that is read again brings the log of its first turns") {
  ON_EACH_BACKEND();
  Array x = noise({side, side}, float64);
  const double start = sum(x).item<double>();
  Arrays log;
  for (int turn = 0; turn < 30; ++turn) {
    x = 0.5 * x;
    log.push_back(sum(x));
  }
  const std::size_t before = stats().bytes_in_use;
  const ScopedOptions limit({.memory_limit = before + 6 * state_bytes});
  synchronize(max(x));
  synchronize(min(x));
  CHECK(stats().bytes_in_use <= before + 2 * state_bytes);
  CHECK(log[3].item<double>() == Approx(start / 16));
}

TEST_CASE("short stretches of a loop with branches do not each get a plan") {
  const DeviceScope on_cpu(Device::cpu());
  const RandomLoop loop(57);
  start_afresh();
  const std::size_t before = stats().bytes_in_use;
  const std::vector<double> expected = loop.run(1000, true);
  const ScopedOptions limit({.memory_limit = 2 * stats().peak_bytes_in_use - before});
  start_afresh();
  CHECK(close(array(loop.run(1000, false)), expected, {.rtol = 1e-9, .atol = 1e-9}));
  CHECK(kernels_loaded() <= 70);
}

}  // namespace lazuli::test
