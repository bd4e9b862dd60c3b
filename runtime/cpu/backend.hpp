// The CPU as a device: kernels are C, built by the system's compiler and run on the thread pool.
#pragma once

#include <memory>

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime::cpu {

std::unique_ptr<Backend> make_backend();

}  // namespace lazuli::runtime::cpu
