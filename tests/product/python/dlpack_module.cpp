// The functions that dlpack_numpy.py calls through ctypes. Each consumes a tensor and makes one.
#include "lazuli/dlpack.hpp"
#include "lazuli/eval.hpp"

extern "C" {

DLManagedTensor* same(DLManagedTensor* tensor) {
  return lazuli::to_dlpack(lazuli::from_dlpack(tensor));
}

DLManagedTensor* doubled(DLManagedTensor* tensor) {
  const lazuli::Array x = lazuli::from_dlpack(tensor);
  return lazuli::to_dlpack(x + x);
}

void synchronize() { lazuli::synchronize(); }

#ifdef DLPACK_MAJOR_VERSION
DLManagedTensorVersioned* same_versioned(DLManagedTensorVersioned* tensor) {
  return lazuli::to_dlpack_versioned(lazuli::from_dlpack(tensor));
}
#endif
}
