// One GPU's calls to cuFFT, cuBLAS, cuRAND and cuSOLVER. Each library is loaded on first use.
#pragma once

#include <memory>

#include "runtime/backend.hpp"

namespace lazuli::runtime::cuda {

/// Keeps the library handles that a GPU's routines share, and must outlive those routines.
class Routines {
 public:
  /// Loads nothing.
  Routines();
  Routines(const Routines&) = delete;
  Routines& operator=(const Routines&) = delete;
  ~Routines();

  /// Any thread may call this. The GPU's primary context must be current here, in each call of the
  /// routine's `run`, and when the routine is destroyed.
  Routine prepare(const graph::LibraryCall& call);

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace lazuli::runtime::cuda
