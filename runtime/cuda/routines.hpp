// One GPU's calls to cuFFT, cuBLAS, cuRAND and cuSOLVER. Each library is loaded on first use.
#pragma once

#include <memory>
#include <mutex>

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime::cuda {

class Blas;
class RandomStream;
class Solvers;

/// Keeps the library handles that a GPU's routines share.
class Routines {
 public:
  /// Any thread may call this. The GPU's primary context must be current here, in each call of the
  /// routine's `run`, and when the routine is destroyed.
  Routine prepare(const graph::LibraryCall& call);

 private:
  /// A handle that is made when it is first needed. A failure is tried again the next time.
  template <class Handle>
  class Lazy {
   public:
    std::shared_ptr<Handle> get();

   private:
    std::mutex making_;
    std::shared_ptr<Handle> handle_;
  };

  Lazy<Blas> blas_;
  Lazy<RandomStream> random_;
  Lazy<Solvers> solvers_;
};

}  // namespace lazuli::runtime::cuda
