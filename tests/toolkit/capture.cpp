// Lazuli beside a caller who captures streams into CUDA graphs: neither breaks the other.
#ifdef LAZULI_HAS_CUDA

#include "tests/runtime/gpu.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/toolkit/jobs.hpp"
#include "tests/toolkit/mock_driver.hpp"

using namespace lz::test;

namespace {

/// A capture in the default mode, which restricts every thread.
class Capture {
 public:
  enum Fate { must_survive, may_be_lost };

  explicit Capture(CUstream stream, Fate fate = must_survive) : stream_(stream), fate_(fate) {
    CALL_DRIVER(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    CUgraph graph = nullptr;
    const CUresult result = end_(stream_, &graph);
    if (fate_ == must_survive) CHECK(result == CUDA_SUCCESS);
    if (graph != nullptr) lz::runtime::cuda::driver().cuGraphDestroy(graph);
  }

 private:
  CUstream stream_;
  Fate fate_;
  decltype(&cuStreamEndCapture) end_ =
      driver_function<decltype(cuStreamEndCapture)>("cuStreamEndCapture");
};

/// Allocates, compiles, loads, launches, waits, frees and unloads, with no need of a kernel's
/// result.
bool uses_the_driver() {
  const lz::Array x = filled(1000, 1);
  lz::synchronize(x + 1);
  lz::synchronize();
  lz::clear_caches();
  return holds_only(x, 1);
}

bool on_another_thread(const std::function<bool()>& job) {
  return on_threads(1, [&](int) { return job(); });
}

void check_work_beside_capture() {
  const CallersGpu gpu;
  const auto stream = gpu.make_stream();
  const Capture capture(stream.get());
  CHECK(on_another_thread(uses_the_driver));
  CHECK(uses_the_driver());
}

void check_work_on_captured_stream() {
  const CallersGpu gpu;
  const auto stream = gpu.make_stream();
  const lz::Array x = filled(1000, 1);
  const auto check_refusals = [&](CUstream captured) {
    const Capture capture(captured);
    CHECK(lz::cuda_stream() == captured);
    CHECK_THROWS_SAYING(lz::eval(x + 1), lz::ArgumentError, "being captured");
    CHECK_THROWS_SAYING(filled(4, 1), lz::ArgumentError, "being captured");
    CHECK_THROWS_SAYING(x.data(), lz::ArgumentError, "being captured");
  };
  {
    const lz::StreamScope scope(stream.get());
    check_refusals(stream.get());
    lz::eval(x + 1);
    check_refusals(stream.get());
  }
  check_refusals(lz::cuda_stream());
  {
    const lz::Array unfinished = filled(1000, 2);
    const Capture capture(lz::cuda_stream());
    CHECK_THROWS_SAYING(lz::synchronize(unfinished), lz::ArgumentError, "being captured");
    CHECK_THROWS_SAYING(lz::synchronize(), lz::ArgumentError, "being captured");
  }
  CHECK(uses_the_driver());
}

void check_work_from_before_capture() {
  const CallersGpu gpu;
  const auto stream = gpu.make_stream();
  std::optional<lz::StreamScope> scope(stream.get());
  const lz::Array x = filled(1000, 3);
  const Capture capture(stream.get());
  CHECK(on_another_thread([&] {
    lz::eval(x + 1);
    return holds_only(x, 3) && uses_the_driver();
  }));
  lz::synchronize();
  scope.reset();
  CHECK(uses_the_driver());
}

/// The capture of a blocking stream can be seen, and is spared. That of another may be lost.
void check_failure_beside_capture(CUstream stream, unsigned flags,
                                  const std::function<bool()>& job) {
  if (flags == CU_STREAM_DEFAULT) {
    const Capture capture(stream);
    CHECK_THROWS_SAYING(on_another_thread(job), lz::ArgumentError, "being captured");
    return;
  }
  const Capture capture(stream, Capture::may_be_lost);
  try {
    const bool is_right = on_another_thread(job);
    CHECK(is_right);
  } catch (const lz::DeviceError& error) {
    CHECK_THAT(error.what(), ContainsSubstring("a stream capture on any thread"));
  }
}

}  // namespace

TEST_CASE("child captures streams", "[.child]") {
  lz::Device::cuda();  // which starts the driver
  check_work_beside_capture();
  check_work_on_captured_stream();
  check_work_from_before_capture();
}

TEST_CASE("work beside a capture is done, and work in one is refused, on a mock driver") {
  CHECK(passes_on_mock_driver("child captures streams"));
}

TEST_CASE("work beside a capture is done, and work in one is refused", "[gpu]") {
  ON_GPU();
  CHECK(passes_quietly("child captures streams", {"LAZULI_DEVICE=cuda"}));
}

TEST_CASE("child first uses each library during a capture", "[.child]") {
  lz::Device::cuda();
  const CallersGpu gpu;
  const unsigned flags = GENERATE(CU_STREAM_NON_BLOCKING, CU_STREAM_DEFAULT);
  CUstream stream = nullptr;
  CALL_DRIVER(cuStreamCreate, &stream, flags);
  for (const auto& [name, job] : jobs_of_each_kind()) {
    CAPTURE(flags, name);
    // These two wait for the whole GPU themselves: cuFFT as it plans, and cuRAND as it seeds.
    const bool is_planned = name.starts_with("cuFFT");
    const bool is_seeded = name.starts_with("cuRAND");
    if (is_planned || is_seeded) {
      check_failure_beside_capture(stream, flags, job);
      CHECK(job());
    }
    if (is_seeded) continue;
    const Capture capture(stream);
    CHECK(on_another_thread(job));
    lz::clear_caches();
  }
}

TEST_CASE("NVIDIA's libraries work beside a capture, or fail and leave the GPU good", "[gpu]") {
  ON_GPU();
  CHECK(passes_quietly("child first uses each library during a capture", {"LAZULI_DEVICE=cuda"}));
}

#endif
