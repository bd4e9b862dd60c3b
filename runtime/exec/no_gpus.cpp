// What stands in for runtime/cuda/ in a build without CUDA.
#ifndef LAZULI_HAS_CUDA

#include "lazuli/errors.hpp"
#include "runtime/exec/gpus.hpp"

namespace lazuli::runtime {
namespace {

constexpr const char* built_without_cuda =
    "this Lazuli was built without CUDA; install the CUDA toolkit and build it again";

}  // namespace

GpuSearch find_gpus() { return {0, built_without_cuda}; }
std::optional<int> gpu_holding(const void* /*data*/) { return std::nullopt; }
const std::uint32_t* sobol_directions() { throw DeviceError(built_without_cuda); }
std::string gpu_name(int /*index*/) { throw DeviceError(built_without_cuda); }
std::unique_ptr<Backend> make_gpu_backend(int /*index*/) { throw DeviceError(built_without_cuda); }

}  // namespace lazuli::runtime

#endif
