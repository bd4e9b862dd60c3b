// The memory limit, and what is left after any call to a backend fails.
#include "runtime/cpu/backend.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/runtime/hooked_backend.hpp"
#include "tests/support/host_backend.hpp"

using namespace lz::test;

namespace {

constexpr std::int64_t floats_in_mebibyte = mebibyte / sizeof(float);

ScopedOptions room_for(std::size_t bytes) {
  start_afresh();
  return ScopedOptions({.memory_limit = lz::stats().bytes_in_use + bytes});
}

std::size_t bytes_held() { return lz::stats().bytes_in_use + lz::stats().bytes_cached; }

/// Kernels, three kinds of library call, and operands that only the graph holds, whose memory may
/// therefore be reused in place.
struct Job {
  Job() {
    lz::Array x = filled(64, 2).reshape({8, 8});
    x = x * 3 + 1;
    x.at(0, 0) = 7;
    product = lz::matmul(x, filled(64, 1).reshape({8, 8}) + kept.reshape({8, 8}));
    spectrum = lz::real(lz::fft(filled(64, 0.5F).reshape({8, 8}) + 0.5F, {.batch_size = 3}));
    total = lz::sum(product) + lz::sum(spectrum);
    bumped = filled(64, 1) + 1;
    draw = lz::Generator(42).bits({4});
  }

  void evaluate() const { lz::synchronize(bumped, product, spectrum, total, draw); }

  void check() const {
    CHECK(is_all(kept, 1));
    CHECK(is_all(bumped, 2));
    CHECK(is_all(product, 8 * 7 * 2));
    CHECK(is_all(total, 64 * 112 + 64));
    CHECK(equal(spectrum(3), {8, 0, 0, 0, 0, 0, 0, 0}));
    CHECK(equal(draw, {0x9ceaf053, 0x77f5493b, 0x12bf50ad, 0x5742b3d7}));
  }

  lz::Array kept = filled(64, 1);
  lz::Array bumped, product, spectrum, total, draw;
};

/// Fails the k-th call of a kind, for every k that the job reaches; with `lasting`, the later ones
/// too.
template <class Failure>
void fail_each(HookedDevice& hooked, Call kind, bool lasting) {
  for (int k = 0;; ++k) {
    CAPTURE(k, lasting);
    std::atomic<int> calls = 0;
    {
      const Job job;
      start_afresh();
      hooked.backend.hook = [&](Call call) {
        if (call != kind) return;
        const int number = calls++;
        if (number == k || (lasting && number > k)) throw Failure("injected");
      };
      try {
        job.evaluate();
      } catch (const Failure&) {
        CHECK(calls > k);
      }
      hooked.backend.hook = nullptr;
      job.evaluate();
      job.check();
    }
    CHECK(lz::stats().bytes_in_use == 0);
    if (calls <= k) {
      CHECK(k > 0);
      return;
    }
  }
}

}  // namespace

TEST_CASE("OutOfMemory says what was asked for and held, and loses nothing") {
  ON_EACH_BACKEND();
  const auto limit = room_for(4 * mebibyte);
  const lz::Array x = filled(floats_in_mebibyte, 1);
  const lz::Array large = lz::broadcast_to(x, {4, floats_in_mebibyte}) + 1;
  CHECK_THROWS_SAYING(lz::eval(large), lz::OutOfMemory, "4194304 bytes");
  CHECK_THROWS_SAYING(lz::eval(large), lz::OutOfMemory, "in use; memory_limit is");
  CHECK_THROWS_AS(filled(4 * floats_in_mebibyte, 1), lz::OutOfMemory);
  CHECK(is_all(x, 1));
  CHECK(is_all(lz::sum(large, 0), 8));
  lz::set_options({});
  CHECK(is_all(large, 2));
}

TEST_CASE("the limit counts cached memory, and applies at once") {
  ON_EACH_BACKEND();
  const auto limit = room_for(4 * mebibyte);
  for (const int quarters : {4, 9, 15, 2, 7, 16, 5}) {
    CHECK(filled(quarters * floats_in_mebibyte / 4, 1).to_vector<float>().back() == 1);
    CHECK(bytes_held() <= *lz::options().memory_limit);
  }
  lz::set_options({.memory_limit = lz::stats().bytes_in_use + mebibyte});
  CHECK_THROWS_AS(filled(5 * floats_in_mebibyte / 4, 1), lz::OutOfMemory);
  CHECK(bytes_held() <= *lz::options().memory_limit);
}

TEST_CASE("a lazy sum does not hold all its operands") {
  ON_EACH_BACKEND();
  const auto limit = room_for(8 * mebibyte);
  lz::Array total = lz::zeros({floats_in_mebibyte});
  for (int i = 0; i < 100; ++i) total = total + filled(floats_in_mebibyte, 1);
  CHECK(is_all(total, 100));
}

TEST_CASE("small lazy results do not hold the large arrays that they were made from") {
  ON_EACH_BACKEND();
  const auto limit = room_for(8 * mebibyte);
  const bool is_uploaded = GENERATE(true, false);
  std::vector<lz::Array> results;
  for (int i = 0; i < 40; ++i) {
    const lz::Array frame = is_uploaded ? filled(floats_in_mebibyte, static_cast<float>(i))
                                        : lz::copy(lz::zeros({floats_in_mebibyte}) + i);
    results.push_back(lz::mean(frame) + lz::max(frame) + frame(7));
  }
  for (int i = 0; i < 40; ++i) CHECK(is_all(results[i], 3 * i));
}

TEST_CASE("small results of an array that is still held stay lazy") {
  ON_EACH_BACKEND();
  const auto limit = room_for(8 * mebibyte);
  std::vector<lz::Array> frames;
  std::vector<lz::Array> sums;
  for (int i = 0; i < 7; ++i)
    sums.push_back(lz::sum(frames.emplace_back(filled(floats_in_mebibyte, 1))));
  CHECK(lz::stats().kernel_launches == 0);
}

TEST_CASE("transforms shrink their own sub-batches to fit, but not the caller's") {
  ON_EACH_BACKEND();
  const lz::Array x = filled(512 * 1024, 1).reshape({512, 1024});
  start_afresh();
  // The whole spectrum takes 4 MiB.
  const ScopedOptions limit(
      {.fuse_fft = false, .memory_limit = lz::stats().bytes_in_use + mebibyte});
  CHECK(is_all(lz::max(lz::abs2(lz::fft(x * 2)), 1), 2048 * 2048));
  CHECK(lz::stats().fft_calls >= 4);
  CHECK(lz::stats().peak_bytes_in_use <= *lz::options().memory_limit);
  CHECK_THROWS_AS(lz::eval(lz::max(lz::abs2(lz::fft(x * 2, {.batch_size = 512})), 1)),
                  lz::OutOfMemory);
}

TEST_CASE("any allocation, load or library call may fail") {
  const bool as_cuda = GENERATE(false, true);
  HookedDevice hooked(as_cuda ? make_host_cuda_backend() : lz::runtime::cpu::make_backend());
  for (const bool lasting : {false, true}) {
    fail_each<lz::OutOfMemory>(hooked, Call::allocate, lasting);
    fail_each<lz::OutOfMemory>(hooked, Call::load, lasting);
    fail_each<lz::OutOfMemory>(hooked, Call::prepare, lasting);
  }
  fail_each<lz::DeviceError>(hooked, Call::prepare, false);
  fail_each<lz::DeviceError>(hooked, Call::routine, false);
  fail_each<lz::OutOfMemory>(hooked, Call::routine, false);
}

TEST_CASE("any compile may fail") {
  const ScopedVariable no_disk("LAZULI_CACHE_BYTES", "0");
  HookedDevice hooked(lz::runtime::cpu::make_backend());
  fail_each<lz::DeviceError>(hooked, Call::compile, false);
}

TEST_CASE("a GPU that is really full throws OutOfMemory and carries on", "[gpu]") {
  ON_GPU();
  start_afresh();
  const lz::Array x = filled(1000, 1);
  std::vector<lz::Array> ballast;
  const auto fill = [&ballast] {
    while (true) ballast.push_back(lz::copy(lz::ones({std::int64_t{1} << 28})));
  };
  CHECK_THROWS_SAYING(fill(), lz::OutOfMemory, "1073741824 bytes");
  CHECK(is_all(x, 1));
  // The freed blocks are of the wrong size, so they must go back to the driver.
  ballast.clear();
  CHECK(lz::copy(lz::ones({std::int64_t{1} << 29}))(-1).item<float>() == 1);
  lz::clear_caches();
}
