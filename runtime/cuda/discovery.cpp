// Finds the GPUs, and tells a machine that has none from one whose GPU cannot be used.
#include <array>

#include "graph/base/text.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/exec/gpus.hpp"

namespace lazuli::runtime {
namespace {

std::string release(int version) { return graph::text(version / 1000, ".", version % 1000 / 10); }

int count_usable_gpus(CUresult started) {
  const cuda::Driver& api = cuda::driver();
  cuda::check(started, "cuInit");
  int count = 0;
  cuda::check(api.cuDeviceGetCount(&count), "cuDeviceGetCount");
  int version = 0;
  cuda::check(api.cuDriverGetVersion(&version), "cuDriverGetVersion");
  if (count > 0 && version / 1000 < CUDA_VERSION / 1000) {
    throw DeviceError(graph::text("the driver supports CUDA ", release(version),
                                  ", and Lazuli was built with ", release(CUDA_VERSION)));
  }
  return count;
}

}  // namespace

GpuSearch find_gpus() {
  // Only `cuInit` is looked up at first: an old driver is no fault where it has no GPU.
  const auto library = SharedLibrary::try_open("the NVIDIA driver", {cuda::driver_file},
                                               "repair it, or set LAZULI_DEVICE=cpu");
  const CUresult started = library
                               ? reinterpret_cast<decltype(&cuInit)>(library->require("cuInit"))(0)
                               : CUDA_ERROR_STUB_LIBRARY;
  if (started == CUDA_ERROR_STUB_LIBRARY) {
    return {0, graph::text("no NVIDIA driver (", cuda::driver_file,
                           ") was found; install one for CUDA ", CUDA_VERSION / 1000, " or later")};
  }
  constexpr const char* hidden = "the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES";
  if (started == CUDA_ERROR_NO_DEVICE) return {0, hidden};
  try {
    return {count_usable_gpus(started), hidden};
  } catch (const Error& error) {
    throw DeviceError(graph::text("an NVIDIA driver is installed but cannot be used (",
                                  error.what(),
                                  "): update or repair it, or set LAZULI_DEVICE=cpu"));
  }
}

std::optional<int> gpu_holding(const void* data) {
  CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
  int index = -1;
  void* answer = &index;
  // This leaves no index for a null pointer, which an empty tensor may have.
  cuda::driver().cuPointerGetAttributes(1, &wanted, &answer, reinterpret_cast<CUdeviceptr>(data));
  return index >= 0 ? std::optional(index) : std::nullopt;
}

std::string gpu_name(int index) {
  const cuda::Driver& api = cuda::driver();
  CUdevice device = 0;
  cuda::check(api.cuDeviceGet(&device, index), "cuDeviceGet");
  std::array<char, 256> card{};
  cuda::check(api.cuDeviceGetName(card.data(), card.size() - 1, device), "cuDeviceGetName");
  return graph::text("cuda:", index, " (", card.data(), ")");
}

}  // namespace lazuli::runtime
