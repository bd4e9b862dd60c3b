// The first GPU as a caller's own code sees it: through the driver, in the primary context.
#pragma once

#ifdef LAZULI_HAS_CUDA

#include <chrono>
#include <memory>
#include <thread>

#include "runtime/cuda/driver.hpp"

namespace lazuli::test {

class CallersGpu {
 public:
  const runtime::cuda::Driver& api = runtime::cuda::driver();

  std::shared_ptr<CUstream_st> make_stream() const {
    CUstream stream = nullptr;
    check(api.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return {stream, api.cuStreamDestroy};
  }

  /// Keeps a stream busy for much longer than the host takes to enqueue a few kernels.
  void delay(CUstream stream) const {
    const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); };
    check(api.cuLaunchHostFunc(stream, sleep, nullptr));
  }

  void finish(CUstream stream) const { check(api.cuStreamSynchronize(stream)); }

  void copy(void* to, const void* from, std::size_t bytes, CUstream stream) const {
    check(api.cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from),
                            bytes, stream));
  }

  std::shared_ptr<float> device_floats(std::size_t count) const {
    CUdeviceptr address = 0;
    check(api.cuMemAlloc(&address, count * sizeof(float)));
    return {reinterpret_cast<float*>(address),
            [free = api.cuMemFree, address](float*) { free(address); }};
  }

  std::shared_ptr<float> pinned_floats(std::size_t count) const {
    void* data = nullptr;
    check(api.cuMemAllocHost(&data, count * sizeof(float)));
    return {static_cast<float*>(data), api.cuMemFreeHost};
  }

  std::size_t free_bytes() const {
    std::size_t free = 0;
    std::size_t total = 0;
    check(api.cuMemGetInfo(&free, &total));
    return free;
  }

 private:
  static void check(CUresult result) { runtime::cuda::check(result, "a test's call"); }

  CUcontext primary_context() const {
    CUdevice device = 0;
    CUcontext context = nullptr;
    check(api.cuDeviceGet(&device, 0));
    check(api.cuDevicePrimaryCtxRetain(&context, device));
    return context;
  }

  runtime::cuda::ContextScope scope_{primary_context()};
};

}  // namespace lazuli::test

#endif
