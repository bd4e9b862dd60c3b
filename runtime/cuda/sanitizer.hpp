// Running under NVIDIA's compute-sanitizer.
#pragma once

#include <mutex>

namespace lazuli::runtime::cuda {

/// The sanitizer of CUDA 13.0 deadlocks in the driver if one thread loads a module while a library
/// loads its own on another, as any library call may. So there both hold this lock, which
/// elsewhere is empty.
std::unique_lock<std::recursive_mutex> turn_to_load();

}  // namespace lazuli::runtime::cuda
