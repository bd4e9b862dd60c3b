// A device for tests that runs the generated CUDA source on the host, so that the kernels which
// users get are checked where there is no GPU. It proves nothing about streams, speed or NVIDIA's
// libraries: the CPU's libraries serve its library calls.
#pragma once

#include <memory>

#include "lazuli/device.hpp"

namespace lazuli::runtime {
class Backend;
}

namespace lazuli::test {

/// The same device on every call.
Device host_cuda_device();
/// A new backend of that kind, to wrap or to add as a device of its own.
std::unique_ptr<runtime::Backend> make_host_cuda_backend();

}  // namespace lazuli::test
