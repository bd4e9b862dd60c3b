#include "samples/support/cuda.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <stdexcept>

namespace sample {
namespace {

/// The driver is looked up at run time, so that the program starts where there is none.
template <class Function>
Function* from_driver(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = driver != nullptr ? dlsym(driver, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(std::string("no NVIDIA driver has ") + name);
  return reinterpret_cast<Function*>(function);
}

void check_driver(CUresult status, const char* call) {
  if (status != CUDA_SUCCESS)
    throw std::runtime_error(call + (" failed with code " + std::to_string(status)));
}

std::string compile_for(int gpu, const std::string& source) {
  int major = 0, minor = 0;
  check_cuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu));
  check_cuda(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, gpu));
  const std::string target = "--gpu-architecture=sm_" + std::to_string(10 * major + minor);
  const char* option = target.c_str();

  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), nullptr, 0, nullptr, nullptr);
  const bool compiled = nvrtcCompileProgram(program, 1, &option) == NVRTC_SUCCESS;
  std::size_t size = 0;
  (compiled ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size);
  std::string output(size, '\0');
  (compiled ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, output.data());
  nvrtcDestroyProgram(&program);
  if (!compiled) throw std::runtime_error("NVRTC: " + output);
  return output;
}

}  // namespace

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

CudaMemory device_memory(std::size_t bytes) {
  void* data = nullptr;
  check_cuda(cudaMalloc(&data, bytes));
  return {data, cudaFree};
}

CudaMemory pinned_memory(std::size_t bytes) {
  void* data = nullptr;
  check_cuda(cudaMallocHost(&data, bytes));
  return {data, cudaFreeHost};
}

CudaStream make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

CudaKernel::CudaKernel(const std::string& source, const std::string& name) {
  int gpu = 0;
  check_cuda(cudaGetDevice(&gpu));
  check_cuda(cudaSetDevice(gpu));  // binds the context that the driver's calls need
  CUmodule module = nullptr;
  const auto load = from_driver<decltype(cuModuleLoadData)>("cuModuleLoadData");
  check_driver(load(&module, compile_for(gpu, source).data()), "cuModuleLoadData");
  const auto find = from_driver<decltype(cuModuleGetFunction)>("cuModuleGetFunction");
  check_driver(find(&function_, module, name.c_str()), "cuModuleGetFunction");
}

void CudaKernel::start(unsigned blocks, unsigned threads, cudaStream_t stream,
                       void** arguments) const {
  static const auto launch_kernel = from_driver<decltype(cuLaunchKernel)>("cuLaunchKernel");
  check_driver(launch_kernel(function_, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr),
               "cuLaunchKernel");
}

}  // namespace sample
