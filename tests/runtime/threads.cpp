// Threads that share arrays, plans and kernels. ThreadSanitizer gives these their full force.
#include <atomic>
#include <chrono>
#include <latch>

#include "runtime/cpu/backend.hpp"
#include "runtime/system/thread_pool.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/runtime/hooked_backend.hpp"
#include "tests/runtime/queued_backend.hpp"

using namespace lz::test;

namespace {

/// Whether `cached` can be evaluated while another thread is stuck in a `call` made by `slow`.
template <class Slow, class Cached>
bool runs_during(HookedDevice& hooked, Call call, Slow slow, Cached cached) {
  std::promise<void> stuck;
  std::promise<void> finished;
  std::atomic<bool> is_first = true;
  bool was_in_time = false;
  hooked.backend.hook = [&](Call made) {
    if (made != call || !is_first.exchange(false)) return;
    stuck.set_value();
    was_in_time =
        finished.get_future().wait_for(std::chrono::seconds(60)) == std::future_status::ready;
  };
  auto other = std::async(std::launch::async, slow);
  stuck.get_future().wait();
  cached();
  finished.set_value();
  other.get();
  hooked.backend.hook = nullptr;
  return was_in_time;
}

}  // namespace

TEST_CASE("threads evaluate lazy arrays that they share") {
  ON_EACH_BACKEND();
  for (int round = 0; round < 20; ++round) {
    const lz::Array shared = filled(512, 1) * round + 1;
    const lz::Array total = lz::sum(shared);
    const lz::Array spectrum = lz::fft(shared, {.batch_size = 1});
    CHECK(on_threads(6, [&](int i) {
      const lz::Array mine = shared * i;
      if (i % 3 == 0) lz::eval(shared);
      if (i % 3 == 1 && !is_all(lz::real(spectrum(0)), 512 * (round + 1))) return false;
      return is_all(mine + total, (512 + i) * (round + 1)) && is_all(shared, round + 1);
    }));
  }
}

TEST_CASE("one thread's update does not reach another's copy") {
  ON_EACH_BACKEND();
  const lz::Array start = filled(64, 1) + 1;
  CHECK(on_threads(4, [&](int i) {
    lz::Array x = start;
    for (int turn = 0; turn < 600; ++turn) {
      x += i;
      if (turn % 250 == 0) lz::eval(x);
    }
    return is_all(x, 2 + 600 * i);
  }));
  CHECK(is_all(start, 2));
}

TEST_CASE("threads on a cold cache compile each kernel once") {
  ON_EACH_BACKEND();
  const ColdDiskCache cold;
  start_afresh();
  std::latch together(8);
  CHECK(on_threads(8, [&](int i) {
    const lz::Array x = filled<double>(100, 3);
    together.arrive_and_wait();
    return i % 2 == 0 ? is_all(x * x + 1, 10) : is_all(lz::maximum(x, 5) - x, 2);
  }));
  CHECK(lz::stats().kernels_compiled == 2);
}

TEST_CASE("caches can be cleared, and statistics read, while others evaluate") {
  ON_EACH_BACKEND();
  CHECK(on_threads(4, [](int i) {
    for (int turn = 0; turn < 60; ++turn) {
      if (i == 0) lz::clear_caches();
      if (i == 1) lz::reset_stats();
      const lz::Array y = lz::sum(filled(300, 1) * turn);
      if (i == 2 && lz::explain({y}).steps.empty()) return false;
      if (!is_all(y, 300 * turn)) return false;
    }
    return true;
  }));
}

TEST_CASE("threads that share a tight limit do not starve each other") {
  ON_EACH_BACKEND();
  start_afresh();
  const ScopedOptions limit({.memory_limit = lz::stats().bytes_in_use + 4 * mebibyte});
  CHECK(on_threads(4, [](int i) {
    // No size passes a quarter of the limit, even in a block that is an eighth too large.
    for (int turn = 0; turn < 200; ++turn) {
      const int count = 1000 * (20 + (turn * 37 + i * 11) % 200);
      if (filled(count, 1).size() != count) return false;
    }
    return true;
  }));
}

TEST_CASE("threads evaluate each other's forgotten results to stay within a limit") {
  ON_EACH_BACKEND();
  start_afresh();
  const ScopedOptions limit({.memory_limit = lz::stats().bytes_in_use + 16 * mebibyte});
  CHECK(on_threads(2, [](int) {
    std::vector<lz::Array> sums;
    for (int turn = 0; turn < 100; ++turn) {
      lz::Array frame = filled(1 << 16, 1);
      sums.push_back(lz::sum(frame));
      if (turn % 2 == 0) lz::eval(frame = frame - lz::min(frame));
    }
    return std::ranges::all_of(sums, [](const lz::Array& sum) { return is_all(sum, 1 << 16); });
  }));
}

TEST_CASE("a compile, a library's planning or a wait does not stall a cached launch") {
  const ColdDiskCache cold;
  HookedDevice hooked(std::make_unique<QueuedBackend>());
  const lz::Array x = filled(16, 1);
  const auto cached = [&x] { lz::eval(x + 1); };
  cached();
  const auto compile = [&x] { lz::eval(lz::sqrt(x)); };
  const auto plan = [&x] { lz::eval(lz::fft(x, {.batch_size = 1})); };
  const auto read = [&x] { return is_all(x + 2, 3); };
  CHECK(runs_during(hooked, Call::compile, compile, cached));
  CHECK(runs_during(hooked, Call::prepare, plan, cached));
  CHECK(runs_during(hooked, Call::wait, read, cached));
  CHECK(runs_during(
      hooked, Call::wait, [] { lz::synchronize(); }, cached));
}

TEST_CASE("the thread pool runs each task once, from nested and concurrent callers") {
  using lz::runtime::parallel_for;
  CHECK(on_threads(3, [](int) {
    std::vector<int> visits(40 * 500);
    parallel_for(40, [&](std::int64_t outer) {
      parallel_for(500, [&](std::int64_t inner) { ++visits[outer * 500 + inner]; });
    });
    return std::ranges::count(visits, 1) == std::ssize(visits);
  }));
  const auto fail = [](std::int64_t i) {
    if (i == 77) throw lz::DeviceError("task 77");
  };
  CHECK_THROWS_SAYING(parallel_for(100, fail), lz::DeviceError, "task 77");
}

TEST_CASE("threads share a compiled function, its loops and its draws") {
  ON_EACH_BACKEND();
  std::atomic<int> traces = 0;
  const lz::Function f =
      lz::compile([&](const lz::Arrays& in, lz::Generator& random) -> lz::Arrays {
        ++traces;
        const auto step = [](const lz::Array&, const lz::Arrays& s) -> lz::Arrays {
          return {lz::roll(s[0], 1, 0) + 1};
        };
        return {lz::fori_loop(5, in, step)[0], random.bits({4})};
      });
  CHECK(on_threads(6, [&](int i) {
    lz::Generator given(i), plain(i);
    lz::Array x = filled(64 + 64 * (i % 2), i);
    for (int call = 0; call < 20; ++call) {
      const lz::Arrays y = f({x}, given);
      x = y[0];
      if (!equal(y[1], plain.bits({4}))) return false;
    }
    return is_all(x, i + 100);
  }));
  CHECK(traces == 2);
}
