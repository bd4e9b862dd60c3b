// The machine's GPUs, without CUDA's headers. A build without CUDA has none.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime {

struct GpuSearch {
  int count = 0;
  std::string why_none{};
};

/// No driver and hidden GPUs give a count of 0. A driver that fails throws `DeviceError`.
GpuSearch find_gpus();

/// The index of the GPU that memory was allocated on, if any. There must be a GPU.
std::optional<int> gpu_holding(const void* data);

inline constexpr int sobol_dimensions = 20000;
/// cuRAND's 32 direction numbers for each dimension. They need the toolkit, and no GPU.
const std::uint32_t* sobol_directions();

// These take an index below the count.
/// As `Device::name` gives it. Takes none of the GPU's memory.
std::string gpu_name(int index);
std::unique_ptr<Backend> make_gpu_backend(int index);

}  // namespace lazuli::runtime
