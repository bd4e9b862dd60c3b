// Older drivers, other contexts and other machines.
#ifdef LAZULI_HAS_CUDA

#include "tests/runtime/gpu.hpp"
#include "tests/toolkit/jobs.hpp"
#include "tests/toolkit/mock_driver.hpp"

#if __has_include(<dlpack/dlpack.h>)
#include "lazuli/dlpack.hpp"
#endif

using namespace lz::test;

TEST_CASE("child replays a graph", "[.child]") {
  const lz::Array x = filled(1 << 18, 1);
  for (int i = 0; i < 4; ++i) lz::eval(chain_of_kernels(x));
  const int nodes = driver_function<int()>("mock_nodes")();
  CHECK(nodes >= 4);
  CHECK(driver_function<int()>("mock_edges")() == nodes - 1);
}

TEST_CASE("any driver of the build's major release serves, and keeps a graph's kernels in order") {
  CHECK(passes_on_mock_driver("child replays a graph", oldest_driver));
  CHECK(passes_on_mock_driver("child replays a graph", oldest_driver + 90));
}

TEST_CASE("child works on the streams of other contexts", "[.child]") {
  const auto make_stream = driver_function<CUstream(int, int)>("mock_stream");
  const auto launches_on = [](CUstream stream) {
    const lz::StreamScope scope(stream);
    lz::eval(filled(4, 1) + 1);
    return driver_function<int(CUstream)>("mock_launches")(stream);
  };
  constexpr int plain = 0, green = 1;
  CHECK(launches_on(make_stream(0, green)) == 1);
  CHECK(launches_on(make_stream(1, green)) == 0);
  CHECK_THROWS_SAYING(launches_on(make_stream(0, plain)), lz::ArgumentError, "of another context");
  CHECK(holds_only(filled(4, 1), 1));
}

TEST_CASE("a stream on the same GPU is used or refused, and never ignored") {
  CHECK(passes_on_mock_driver("child works on the streams of other contexts", oldest_driver + 90));
}

#if CUDA_VERSION >= 12050
TEST_CASE("work keeps its order on a green context's stream", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  if (gpu.api.library.find("cuGreenCtxStreamCreate") == nullptr) SKIP("the driver is too old");
  CUdevResource all{}, share{};
  unsigned shares = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUstream stream = nullptr;
  CALL_DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  CALL_DRIVER(cuDevSmResourceSplitByCount, &share, &shares, &all, nullptr, 0, 16);
  CALL_DRIVER(cuDevResourceGenerateDesc, &description, &share, 1);
  CALL_DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  CALL_DRIVER(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
  const auto data = gpu.device_floats(1000);
  const lz::Array threes = filled(1000, 3);
  {
    const lz::StreamScope scope(stream);
    CHECK(lz::cuda_stream() == stream);
    for (const auto& [name, job] : jobs_of_each_kind()) {
      CAPTURE(name);
      CHECK(job());
    }
    gpu.delay(stream);
    gpu.copy(data.get(), threes.data(), 1000 * sizeof(float), stream);
    CHECK(is_all(lz::wrap(data.get(), {1000}, lz::float32, lz::default_device()) * 2, 6));
  }
  lz::synchronize();
  CALL_DRIVER(cuStreamDestroy, stream);
  CALL_DRIVER(cuGreenCtxDestroy, green);
  for (const auto& [name, job] : jobs_of_each_kind()) {
    CAPTURE(name);
    CHECK(job());
  }
}
#endif

TEST_CASE("child solves a batch", "[.child]") {
  lz::reset_stats();
  CHECK_NOTHROW(lz::synchronize(lz::inv(noise({8, 100, 100}, lz::float32))));
  CHECK(lz::stats().solver_calls == 1);
}

TEST_CASE("a table of pointers outlives its copy where the GPU reads host memory in place") {
  CHECK(passes_on_mock_driver("child solves a batch", oldest_driver, "#define GRACE 1\n"));
}

#if __has_include(<dlpack/dlpack.h>)
namespace {

/// Four floats at `data`, which claim to be managed memory on device 0 as DLPack asks.
lz::Array from_managed(const void* data) {
  static std::int64_t extent = 4;
  auto* tensor = new DLManagedTensor{
      {const_cast<void*>(data), {kDLCUDAManaged, 0}, 1, {kDLFloat, 32, 1}, &extent, nullptr, 0},
      nullptr,
      [](DLManagedTensor* self) { delete self; }};
  return lz::from_dlpack(tensor);
}

}  // namespace

TEST_CASE("child imports managed memory", "[.child]") {
  for (const int index : {1, 0}) {
    const lz::DeviceScope scope(lz::Device::cuda(index));
    const lz::Array owner = filled(4, 1);
    CHECK(from_managed(owner.data()).device() == lz::Device::cuda(index));
  }
}

TEST_CASE("DLPack's managed memory comes in on the GPU that it was allocated on") {
  CHECK(passes_on_mock_driver("child imports managed memory"));
}

TEST_CASE("a GPU reads managed memory from DLPack", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  CUdeviceptr address = 0;
  CALL_DRIVER(cuMemAllocManaged, &address, 4 * sizeof(float), CU_MEM_ATTACH_GLOBAL);
  auto* const data = reinterpret_cast<float*>(address);
  lz::synchronize();
  std::fill_n(data, 4, 3.0F);
  CHECK(is_all(from_managed(data) + filled(4, 1), 4));
  CALL_DRIVER(cuMemFree, address);
}
#endif

#endif
