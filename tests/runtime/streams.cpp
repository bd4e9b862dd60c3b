// Values, and the memory beneath them, keep their order across streams. Each check runs on streams
// that put off all that they may, and on a GPU's own, held up by a delay.
#include "tests/runtime/child.hpp"
#include "tests/runtime/gpu.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/runtime/hooked_backend.hpp"
#include "tests/runtime/queued_backend.hpp"

using namespace lz::test;

namespace {

using StreamHandle = std::shared_ptr<CUstream_st>;

/// The members of `CallersGpu` that the checks use, on a new device with queued streams.
struct Queued {
  QueuedBackend& queues = *new QueuedBackend;
  HookedDevice hooked{std::unique_ptr<lz::runtime::Backend>(&queues)};

  StreamHandle make_stream() const {
    return {static_cast<CUstream_st*>(queues.create_stream()),
            [this](CUstream_st* stream) { queues.destroy_stream(stream); }};
  }
  void delay(CUstream_st* /*stream*/) const {}
  void finish(CUstream_st* stream) const { queues.finish(stream); }
};

lz::Array evaluated_on(CUstream_st* stream, const lz::Array& x) {
  const lz::StreamScope scope(stream);
  lz::eval(x);
  return x;
}

void check_use_follows_write(const auto& rig, float seed) {
  const StreamHandle a = rig.make_stream();
  const StreamHandle b = rig.make_stream();
  const lz::Array x = filled(1000, seed);
  rig.delay(a.get());
  const lz::Array made = evaluated_on(a.get(), x + 1);
  const lz::Array used = evaluated_on(b.get(), made * 2);
  const lz::Array on_null = evaluated_on(nullptr, used + made);
  CHECK(is_all(on_null - 1, 3 * seed + 2));
}

void check_reuse_follows_reads(const auto& rig, float seed) {
  lz::runtime::context_of(lz::default_device()).pool.trim();
  const StreamHandle reader = rig.make_stream();
  lz::Array x = filled(1000, seed);
  lz::Array y = filled(1000, seed);
  rig.delay(reader.get());
  const lz::Array read = evaluated_on(reader.get(), x + y);
  // One is overwritten in place; the other's block is the only room left for an upload.
  x = x * 0 - 1;
  lz::synchronize(x);
  const ScopedOptions tight({.memory_limit = lz::stats().bytes_in_use + lz::stats().bytes_cached});
  y = lz::Array();
  std::vector<lz::Array> uploads{filled(1000, -1)};
  while (lz::stats().bytes_cached >= 4096) uploads.push_back(filled(1000, -1));
  lz::synchronize(uploads);
  lz::set_options({});
  CHECK(is_all(read, 2 * seed));
}

void check_stream_may_be_destroyed(const auto& rig, float seed) {
  lz::Array x = filled(1000, seed);
  for (int i = 0; i < 3; ++i) {
    const StreamHandle brief = rig.make_stream();
    rig.delay(brief.get());
    x = evaluated_on(brief.get(), x + 1);
  }
  CHECK(is_all(x + 1, seed + 4));
  lz::synchronize();
  lz::clear_caches();
}

void check_release_follows_reads(const auto& rig, float seed) {
  const StreamHandle stream = rig.make_stream();
  const lz::Array owner = filled(1000, seed);
  lz::synchronize(owner);
  int releases = 0;
  rig.delay(stream.get());
  const lz::Array result =
      evaluated_on(stream.get(), lz::wrap(owner.data(), {1000}, lz::float32, owner.device(),
                                          {.release = [&releases] { ++releases; }}) +
                                     1);
  lz::synchronize();
  CHECK(releases == 1);
  CHECK(is_all(result, seed + 1));
}

void check_transforms_do_not_share_scratch(const auto& rig, std::int64_t length) {
  const std::array streams{rig.make_stream(), rig.make_stream()};
  const lz::Array impulse = lz::copy((lz::arange(length) == 0).astype(lz::complex64));
  std::vector<lz::Array> errors;
  for (int i = 0; i < 20; ++i) {
    const int height = 1 + i % 2;
    errors.push_back(
        evaluated_on(streams[i % 2].get(), lz::max(lz::abs(lz::fft(impulse * height) - height))));
  }
  for (const lz::Array& error : errors) CHECK(error.item<float>() < 1e-4F);
}

void check_threads_with_streams(const auto& rig) {
  const lz::Array shared = filled(1000, 1) + 1;
  const std::array streams{rig.make_stream(), rig.make_stream(), rig.make_stream()};
  CHECK(on_threads(4, [&](int i) {
    lz::Array x = shared;
    for (int turn = 0; turn < 200; ++turn) {
      x = evaluated_on(streams[(i + turn / 3) % 3].get(), x + shared + filled(1000, 1));
      if (turn % 16 == 0) x = lz::copy(x);
    }
    return is_all(x, 602);
  }));
}

void check_ordering(const auto& rig, std::int64_t prime) {
  // Twice, because the first run's compiles would outlast any delay.
  for (const float seed : {10.0F, 20.0F}) check_use_follows_write(rig, seed);
  for (const float seed : {30.0F, 40.0F}) check_reuse_follows_reads(rig, seed);
  for (const float seed : {50.0F, 60.0F}) check_release_follows_reads(rig, seed);
  check_stream_may_be_destroyed(rig, 70);
  check_transforms_do_not_share_scratch(rig, prime);
  check_threads_with_streams(rig);
}

}  // namespace

TEST_CASE("work keeps its order across streams") { check_ordering(Queued(), 1009); }

TEST_CASE("scopes nest, and belong to their thread") {
  const Queued rig;
  CUstream_st* const own = lz::cuda_stream();
  const StreamHandle a = rig.make_stream();
  {
    const lz::StreamScope outer(a.get());
    {
      const lz::StreamScope inner(nullptr);
      CHECK(lz::cuda_stream() == nullptr);
    }
    CHECK(lz::cuda_stream() == a.get());
    CHECK(on_threads(1, [own](int) { return lz::cuda_stream() == own; }));
    CHECK(equal(lz::array({1}).to(lz::Device::cpu()) + 1, {2}));
  }
  CHECK(lz::cuda_stream() == own);
}

TEST_CASE(
    "a steady loop on one stream allocates nothing, never waits, and fences only a caller's "
    "stream") {
  const Queued rig;
  const StreamHandle stream = rig.make_stream();
  const bool is_callers = GENERATE(false, true);
  const lz::StreamScope scope(is_callers ? stream.get() : lz::cuda_stream());
  lz::Array x = filled(100, 0);
  const auto counts_after = [&](int turns) {
    for (int i = 0; i < turns; ++i) {
      x = lz::roll(x, 1, 0) + lz::max(filled(100, 1));
      lz::eval(x);
    }
    const HookedBackend& backend = rig.hooked.backend;
    return std::array{backend.count(Call::allocate), backend.count(Call::event),
                      backend.count(Call::wait)};
  };
  auto expected = counts_after(5);
  if (is_callers) expected[1] += 200;  // after each upload and each evaluation
  CHECK(counts_after(100) == expected);
  CHECK(is_all(x, 105));
}

TEST_CASE("streams that share no value do not wait for each other") {
  const Queued rig;
  const std::array streams{rig.make_stream(), rig.make_stream()};
  std::array<lz::Array, 2> states;
  for (int i = 0; i < 40; ++i) {
    const lz::StreamScope scope(streams[i % 2].get());
    lz::Array& x = states[i % 2];
    x = i < 2 ? filled(100, 0) : lz::roll(x, 1, 0) + filled(100, 1);
    lz::eval(x);
  }
  const std::size_t backlog = rig.queues.backlog(streams[0].get());
  CHECK(states[1].to_vector<float>() == std::vector<float>(100, 19));
  CHECK(rig.queues.backlog(streams[0].get()) == backlog);
  CHECK(is_all(states[0], 19));
}

TEST_CASE("a wait for one array does not wait for later long work") {
  const Queued rig;
  const lz::Array large = filled(1 << 24, 1);
  const lz::Array first = lz::copy(filled(4, 1) + 1);
  const lz::Array later = lz::copy(large * 2);
  lz::synchronize(first);
  CHECK(first.to_vector<float>() == std::vector<float>(4, 2));
  CHECK(rig.queues.backlog(lz::cuda_stream()) > 0);
  lz::synchronize();
  CHECK(rig.queues.backlog(lz::cuda_stream()) == 0);
  lz::clear_caches();
}

TEST_CASE("a producer that runs ahead of its consumer reuses a few blocks") {
  const Queued rig;
  const std::array streams{rig.make_stream(), rig.make_stream()};
  lz::Array total = filled(100, 0);
  for (int i = 0; i < 300; ++i) {
    const lz::StreamScope producer(streams[0].get());
    total = evaluated_on(streams[1].get(), total + filled(100, static_cast<float>(i)));
  }
  CHECK(rig.hooked.backend.count(Call::allocate) <= 10);
  CHECK(is_all(total, 300 * 299 / 2));
}

TEST_CASE("lanes stay few however many scopes and streams there are") {
  const Queued rig;
  lz::runtime::Streams& streams = lz::runtime::context_of(rig.hooked.device).streams;
  lz::Array x = filled(4, 0);
  const std::array pair{rig.make_stream(), rig.make_stream()};
  for (int i = 0; i < 2000; ++i) x = evaluated_on(pair[i % 2].get(), x + 1);
  CHECK(streams.lane_count() == 3);
  for (int i = 0; i < 500; ++i) x = evaluated_on(rig.make_stream().get(), x + 1);
  CHECK(streams.lane_count() <= 64);
  CHECK(is_all(x, 2500));
}

TEST_CASE("borrowed memory is released after its last read, and without a wait") {
  const Queued rig;
  const std::vector<float> values(100, 1);
  bool is_released = false;
  const lz::Array result = lz::wrap(values.data(), {100}, lz::float32, rig.hooked.device,
                                    {.release = [&is_released] { is_released = true; }}) +
                           1;
  lz::eval(result);
  lz::eval(result + 1);
  CHECK(!is_released);
  rig.finish(lz::cuda_stream());
  lz::eval(result + 1);
  CHECK(is_released);
  CHECK(rig.hooked.backend.count(Call::wait) == 0);
}

TEST_CASE("child meets a late error", "[.child]") {
  const Queued rig;
  const lz::Array finished = filled(4, 1);
  lz::synchronize(finished);
  const lz::Array x = lz::copy(finished + 1);
  rig.hooked.backend.hook = [](Call call) {
    if (call == Call::wait) throw lz::DeviceError("illegal address");
  };
  CHECK_THROWS_SAYING(lz::synchronize(x), lz::DeviceError, "illegal address");
  rig.hooked.backend.hook = nullptr;
  CHECK_THROWS_SAYING(lz::synchronize(), lz::DeviceError, "illegal address");
  CHECK_THROWS_SAYING(lz::synchronize(finished), lz::DeviceError, "illegal address");
  CHECK_THROWS_SAYING(finished.to_vector<float>(), lz::DeviceError, "illegal address");
}

TEST_CASE("after a late error every wait throws it") {
  CHECK(passes_quietly("child meets a late error"));
}

#ifdef LAZULI_HAS_CUDA

TEST_CASE("work keeps its order across a GPU's streams", "[gpu]") {
  ON_GPU();
  check_ordering(CallersGpu(), 1'000'003);
}

TEST_CASE("each thread's default stream is a stream of its own", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  const lz::Array x = filled(1000, 1);
  for (int i = 0; i < 2; ++i) {
    const lz::StreamScope scope(CU_STREAM_PER_THREAD);
    gpu.delay(CU_STREAM_PER_THREAD);
    const lz::Array made = lz::copy(x + i);
    CHECK(on_threads(
        2, [&](int) { return is_all(evaluated_on(CU_STREAM_PER_THREAD, made * 2), 2 + 2 * i); }));
  }
}

TEST_CASE("a GPU's busy stream does not hold up work on another", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  const StreamHandle busy = gpu.make_stream();
  const auto job = [] { return is_all(lz::sum(filled(1000, 1) * 2), 2000); };
  CHECK(job());
  std::promise<void> go;
  std::future<void> gate = go.get_future();
  const auto block = [](void* future) {
    static_cast<std::future<void>*>(future)->wait_for(std::chrono::seconds(20));
  };
  REQUIRE(gpu.api.cuLaunchHostFunc(busy.get(), block, &gate) == CUDA_SUCCESS);
  CHECK(job());
  lz::synchronize();
  CHECK(gpu.api.cuStreamQuery(busy.get()) == CUDA_ERROR_NOT_READY);
  go.set_value();
  gpu.finish(busy.get());
}

#endif
