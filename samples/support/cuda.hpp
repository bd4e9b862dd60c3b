// The little that a program needs to use CUDA beside Lazuli, without nvcc.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string>

namespace sample {

/// Throws, with CUDA's reason, unless `status` is success.
void check_cuda(cudaError_t status);

using CudaMemory = std::unique_ptr<void, decltype(&cudaFree)>;
CudaMemory device_memory(std::size_t bytes);
CudaMemory pinned_memory(std::size_t bytes);

using CudaStream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;
CudaStream make_stream();

/// An `extern "C"` kernel, compiled by NVRTC for the current GPU and kept until the program ends.
class CudaKernel {
 public:
  CudaKernel(const std::string& source, const std::string& name);

  template <class... Arguments>
  void launch(unsigned blocks, unsigned threads, cudaStream_t stream,
              Arguments... arguments) const {
    void* pointers[] = {&arguments..., nullptr};
    start(blocks, threads, stream, pointers);
  }

 private:
  void start(unsigned blocks, unsigned threads, cudaStream_t stream, void** arguments) const;

  CUfunction function_ = nullptr;
};

}  // namespace sample
