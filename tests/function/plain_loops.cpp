// C++ loops with no `eval`, and values that the program holds.
#include <ctime>
#include <numeric>
#include <random>
#include <set>

#include "graph/target.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/scoped_options.hpp"

namespace lazuli::test {
namespace {

/// The most memory that some work takes, beyond what is in use already.
std::size_t peak_of(const std::function<void()>& work) {
  start_afresh();
  const std::size_t before = stats().bytes_in_use;
  work();
  return stats().peak_bytes_in_use - before;
}

Options with_room(std::size_t bytes) { return {.memory_limit = stats().bytes_in_use + bytes}; }

}  // namespace

TEST_CASE("a log of small results does not keep the state of each turn") {
  ON_EACH_LIBRARY_BACKEND();
  const bool is_limited = GENERATE(false, true);
  const ScopedOptions limit(is_limited ? with_room(16 * mebibyte) : Options{});
  const std::size_t peak = peak_of([] {
    Array u = ones({1 << 18});
    std::vector<Array> log;
    for (int turn = 0; turn < 1000; ++turn) {
      u = 0.5 * (u + roll(u, 1, 0));
      log.push_back(mean(u * u));
    }
    CHECK(std::all_of(log.rbegin(), log.rend(), [](const Array& x) { return is_all(x, 1); }));
  });
  CHECK(peak < 258 * mebibyte);  // two states, and what lazy work may take besides
  CHECK(kernels_loaded() <= 30);
}

TEST_CASE("nor does a log of elements keep states that are each small") {
  ON_EACH_LIBRARY_BACKEND();
  constexpr int turns = 3000, size = 4096;
  const std::size_t peak = peak_of([] {
    Array u = zeros({size});
    std::vector<Array> log;
    for (int turn = 0; turn < turns; ++turn) log.push_back((u = u + 1)(7));
    CHECK(is_all(log[turns / 2], turns / 2 + 1));
  });
  CHECK(peak < turns * size * sizeof(float) / 10);
}

TEST_CASE("a count of flags does not keep the flags of each turn") {
  ON_EACH_LIBRARY_BACKEND();
  constexpr std::int64_t size = 1 << 20;
  Array x = filled(size, 0), count = zeros({size}, int64);
  const std::size_t peak = peak_of([&] {
    for (int turn = 0; turn < 400; ++turn) {
      const Array is_inside = x < 300;
      x = where(is_inside, x + 1, x);
      count = count + is_inside.astype(int64);
    }
    eval(count);
  });
  CHECK(all(count == 300).item<bool>());
  CHECK(peak <= 6 * size * sizeof(std::int64_t));
}

TEST_CASE("a total of small states is evaluated with them") {
  ON_EACH_LIBRARY_BACKEND();
  constexpr std::int64_t size = 5000;
  Array x = filled(size, 0), total = filled(size, 0);
  const std::size_t peak = peak_of([&] {
    for (int turn = 0; turn < 1000; ++turn) {
      x = x + 1 / sum(x - x + 1) * size;
      total += round(x);
    }
    eval(total);
  });
  CHECK(is_all(total, 1000 * 1001 / 2));
  CHECK(peak <= 100 * size * sizeof(float));
}

TEST_CASE("states that take turns in memory are replayed with their own addresses and scalars") {
  ON_EACH_BACKEND();
  Arrays states;
  for (int i = 0; i < 6; ++i) states.push_back(filled(100 << i, 0));
  for (int turn = 0; turn < 60; ++turn) {
    const Arrays old = states;  // or each would be written in place
    for (Array& x : states) x = x + (turn % 25 == 24 ? 100 : 1);
    eval(states);
  }
  for (const Array& x : states) CHECK(is_all(x, 58 + 200));
}

TEST_CASE("results that share a frame, and each have later data of their own, let it go") {
  ON_EACH_LIBRARY_BACKEND();
  constexpr std::int64_t size = 1 << 16;
  start_afresh();
  const ScopedOptions limit(with_room(20 * size * sizeof(float)));
  Arrays log;
  for (int turn = 0; turn < 200; ++turn) {
    const Array frame = filled(size, 1);
    for (const float gain : {2.0F, 3.0F}) log.push_back(sum(frame * array({gain})));
  }
  CHECK(log[398].item<float>() == 2 * size);
  CHECK(log[1].item<float>() == 3 * size);
}

TEST_CASE("a sum of products holds few of them at once") {
  ON_EACH_LIBRARY_BACKEND();
  const Array b = copy(ones({80, 500}));
  const ScopedOptions limit(with_room(6 * mebibyte));
  Array c = zeros({500, 500});
  for (int turn = 0; turn < 60; ++turn) c += matmul((b * turn).T(), b);
  CHECK(is_all(c, 80 * 59 * 30));
}

TEST_CASE("a held spectrogram is computed at most twice, however it is read") {
  ON_EACH_LIBRARY_BACKEND();
  const Array x = noise({2100 * 64 + 960}, float32);
  const auto spectrogram = [&] {
    return abs2(rfft(sliding_window(x, 1024, 64), {.batch_size = 2100}));
  };
  const int variety = GENERATE(0, 1, 2);
  const Array held = variety == 0 ? spectrogram()
                     : variety == 1
                         ? spectrogram()(Slice{}, Slice{0, 100})
                         : broadcast_to(spectrogram()(Slice{}, newaxis), {2100, 1000, 513});
  const Array expected = copy(spectrogram());
  reset_stats();
  for (int row = 0; row < 2100; row += 100) {
    const Array part = variety == 2 ? held(row, 7) : held(row);
    CHECK(relative_error(part, expected(row, Slice{0, part.size()})) < 1e-5);
  }
  CHECK(stats().fft_calls == 2);
}

TEST_CASE("a loop's results reach the caller's memory, wherever its cuts fall") {
  const DeviceScope scope(Device::cpu());
  const ScopedOptions limit(with_room(mebibyte));
  for (int turns = 252; turns < 258; ++turns) {
    Array x = filled(1024, 0);
    for (int turn = 0; turn < turns; ++turn) x = x + 1;
    std::vector<float> first(1024), second(1024);
    eval_into({{{first.data(), {1024}, float32}, x}, {{second.data(), {1024}, float32}, x + 1}});
    CHECK(first == std::vector(1024, static_cast<float>(turns)));
    CHECK(second == std::vector(1024, static_cast<float>(turns + 1)));
  }
}

TEST_CASE("a loop with a branch compiles a few kernels in all") {
  ON_EACH_LIBRARY_BACKEND();
  start_afresh();
  std::mt19937 coin(1);
  Array x = filled(100, 0);
  float expected = 0;
  for (int turn = 0; turn < 20000; ++turn) {
    const bool adds = coin() % 2 == 0;
    x = adds ? x + 1 : x * 0.5;
    expected = adds ? expected + 1 : expected * 0.5F;
  }
  CHECK(is_all(x, expected));
  CHECK(kernels_loaded() <= 12);
}

TEST_CASE("the cuts of a loop fall at one place in its body") {
  ON_EACH_LIBRARY_BACKEND();
  start_afresh();
  const auto add_ones = [](const Array& x) { return ((x + 2) * 1 - 3) / 1 + 2; };
  SECTION("where nothing is assigned") {
    Arrays states{filled(100, 0)};
    for (int turn = 0; turn < 2000; ++turn) states.push_back(add_ones(states.back()));
    CHECK(is_all(states.back(), 2000));
  }
  SECTION("where a turn is deeper than the limit, as a multigrid cycle is") {
    const std::function<Array(Array)> cycle = [&](Array x) {
      for (int pass = 0; pass < 5; ++pass) x = add_ones(x);
      if (x.size() > 2) x = repeat(cycle(x(Slice{{}, {}, 2})), 2, 0);
      for (int pass = 0; pass < 5; ++pass) x = add_ones(x);
      return x;
    };
    Array x = filled(128, 0);
    for (int turn = 0; turn < 30; ++turn) x = cycle(x);
    CHECK(is_all(x, 30 * 7 * 10));
  }
  CHECK(stats().plans_built <= graph::tuning::plans_for_loop + 1);  // and one for the check
}

TEST_CASE("a state that is left behind by a cut is not evaluated in every turn") {
  ON_EACH_LIBRARY_BACKEND();
  start_afresh();
  Array a = filled(100, 0), b = filled(100, 0);
  constexpr int turns = 1000;
  for (int turn = 0; turn < turns; ++turn) {
    const Array change = (a - b) * 2 + 1;
    a = a + change;
    b = b + change;
  }
  CHECK(is_all(a + b, 2 * turns));
  CHECK(stats().kernel_launches < turns / 5);
}

TEST_CASE("a loop of draws is cut into small kernels that repeat") {
  ON_EACH_BACKEND();
  Generator random(1);
  Array x = zeros({1000});
  for (int turn = 0; turn < 200; ++turn) x += random.normal({1000});
  std::set<std::string> sources;
  for (const Step& step : explain({x}).steps) sources.insert(step.source);
  std::size_t bytes = 0;
  for (const std::string& source : sources) bytes += source.size();
  CHECK(sources.size() <= 3);
  CHECK(bytes < 60'000);
}

TEST_CASE("a stencil that is assigned to an interior takes one pass a turn") {
  ON_EACH_BACKEND();
  const Slice inner{1, -1}, before{0, -2}, after{2, {}};
  Array u = noise({700, 600}, float32);
  for (int turn = 0; turn < 30; ++turn) u.at(inner, inner) = u(inner, before) + u(inner, after);
  std::size_t written = 0;
  for (const Step& step : explain({u}).steps) written += step.bytes_written;
  CHECK(written <= 30 * sizeof(float) * 700 * 600);
}

TEST_CASE("sums over a slice that grows share a few plans") {
  ON_EACH_BACKEND();
  constexpr std::int64_t n = 600;
  const Array x = copy(arange(n, float64)), rows = copy(arange(3 * n, float64).reshape({3, n}));
  reset_stats();
  for (std::int64_t k = 20; k < n; ++k) {
    CAPTURE(k);
    const Array head = x(Slice{0, k});
    const auto count = static_cast<double>(k), total = count * (count - 1) / 2;
    const double squares = total * (2 * count - 1) / 3;
    CHECK(matmul(head, rows(1, Slice{0, k})).item<double>() == squares + n * total);
    CHECK(sum(2 * flip(head) * x(Slice{n - k, {}})).item<double>() ==
          2 * ((count - 1) * total - squares + (n - count) * total));
  }
  CHECK(stats().plans_built <= 12);
}

TEST_CASE("an index that is used many times is worked out once") {
  ON_EACH_BACKEND();
  std::vector<std::int64_t> order(52);
  std::iota(order.begin(), order.end(), 0);
  Array x = array(order), y = array(order);
  for (int turn = 0; turn < 41; ++turn) {
    x = flatten(x.reshape({2, 26}).T());
    const std::vector<std::int64_t> old = order;
    for (int i = 0; i < 52; ++i) order[i] = old[i % 2 * 26 + i / 2];
  }
  CHECK(equal(sum(x * arange(52)), std::vector{std::inner_product(
                                       order.begin(), order.end(),
                                       y.to_vector<std::int64_t>().begin(), std::int64_t{0})}));
  // Each turn doubles how far the permutation moves an element.
  y = (y + 1) % 52;
  for (int turn = 0; turn < 40; ++turn) y = take(y, y, 0);
  CHECK(equal(y, (arange(52) + (std::int64_t{1} << 40)) % 52));
}

TEST_CASE("a loop that takes gradients, and logs its loss, keeps no old batches") {
  ON_EACH_LIBRARY_BACKEND();
  constexpr int size = 1 << 16, turns = 300;
  const ScopedOptions limit(with_room(16 * mebibyte));
  Array w = filled(size, 0), chained = w;
  Arrays losses;
  const bool evaluates = GENERATE(false, true);
  for (int turn = 0; turn < turns; ++turn) {
    const Array batch = filled(size, static_cast<float>(turn + 1));
    const auto loss = [&](const Arrays& in) { return sum(square(in[0] - batch)) / 2; };
    const auto [value, gradients] = value_and_grad(loss, {w});
    w = w - gradients[0];
    losses.push_back(value);
    if (evaluates) eval(w);
  }
  CHECK(is_all(w, turns));
  CHECK(std::ranges::all_of(losses, [](const Array& x) { return is_all(x, size / 2); }));
  for (int turn = 0; turn < turns; ++turn) {
    const Array batch = filled(size, -1);
    chained = grad([&](const Arrays& in) { return sum(square(in[0] - batch)) / 2; }, {chained})[0];
  }
  CHECK(is_all(chained, turns));
}

TEST_CASE("nor does a loop round a fori_loop with one state") {
  ON_EACH_LIBRARY_BACKEND();
  constexpr int size = 1 << 16, turns = 300;
  const ScopedOptions limit(with_room(16 * mebibyte));
  Arrays state{filled(size, 0)}, log;
  for (int turn = 0; turn < turns; ++turn) {
    const Array frame = filled(size, 1);
    state =
        fori_loop(3, state, [&](const Array&, const Arrays& s) { return Arrays{s[0] + frame}; });
  }
  CHECK(is_all(state[0], 3 * turns));
  for (int turn = 0; turn < turns; ++turn) {
    const Array frame = filled(size, 1);
    const auto step = [&](const Array&, const Arrays& s) { return Arrays{max(frame + s[0])}; };
    log.push_back(fori_loop(3, {zeros({})}, step)[0]);
  }
  CHECK(std::ranges::all_of(log, [](const Array& x) { return is_all(x, 3); }));
}

TEST_CASE("a turn takes no longer for the results that were logged before it") {
  const DeviceScope on_cpu(Device::cpu());
  const Array gain = flip(filled(1024, 1));
  Array u = filled(1024, 0);
  Arrays log;
  // The least processor time for 1000 turns, which other programs cannot lengthen by much.
  const auto best_of = [&](int rounds) {
    std::clock_t best = std::numeric_limits<std::clock_t>::max();
    for (int round = 0; round < rounds; ++round) {
      const std::clock_t start = std::clock();
      for (int turn = 0; turn < 1000; ++turn) log.push_back(sum(u = u * gain + 1));
      best = std::min(best, std::clock() - start);
    }
    return best;
  };
  const std::clock_t early = best_of(10);
  best_of(90);
  CHECK(best_of(10) < 4 * early);
}

}  // namespace lazuli::test
