// The functions that the dlpack_*.py tests call through ctypes. Each consumes a tensor and makes
// one.
#include "lazuli/dlpack.hpp"
#include "lazuli/lazuli.hpp"

extern "C" {

DLManagedTensor* same(DLManagedTensor* tensor) {
  return lazuli::to_dlpack(lazuli::from_dlpack(tensor));
}

DLManagedTensor* doubled(DLManagedTensor* tensor) {
  const lazuli::Array x = lazuli::from_dlpack(tensor);
  return lazuli::to_dlpack(x + x);
}

/// Of a matrix of 64 rows, through cuSOLVER, cuBLAS, cuFFT and a kernel.
DLManagedTensor* spectrum_of_product(DLManagedTensor* tensor, CUstream_st* stream) {
  namespace lz = lazuli;
  const lz::StreamScope scope(stream);
  const lz::Array a = lz::from_dlpack(tensor);
  const lz::Array product = lz::matmul(a, lz::inv(a + 64 * lz::eye(64)));
  return lz::to_dlpack(lz::abs(lz::fft(product, {.batch_size = 64})));
}

/// Through cuRAND.
unsigned first_word_of_seed_42() {
  return lazuli::Generator(42).bits({4096}).to_vector<unsigned>()[0];
}

void synchronize() { lazuli::synchronize(); }

#ifdef DLPACK_MAJOR_VERSION
DLManagedTensorVersioned* same_versioned(DLManagedTensorVersioned* tensor) {
  return lazuli::to_dlpack_versioned(lazuli::from_dlpack(tensor));
}
#endif
}
