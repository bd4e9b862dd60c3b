// Running one test body on every backend present.
//
// LAZULI_TEST_BACKENDS chooses among them: a list such as `cpu,host,cuda`. By default they are the
// CPU and the first GPU or, where there is none, the CUDA kernels run on the host.
#pragma once

#include <vector>

#include "lazuli/device.hpp"

namespace lazuli::test {

bool has_gpu();
const std::vector<Device>& backends();
/// Whether the default device runs CUDA source on the host, where kernels are slow to compile.
bool is_emulated();

}  // namespace lazuli::test

/// Runs the rest of the test case once for each backend, with that as the default device.
#define ON_EACH_BACKEND()                                                                      \
  const ::lazuli::DeviceScope backend_scope(GENERATE(from_range(::lazuli::test::backends()))); \
  INFO("on " << ::lazuli::default_device())

/// Opens a test case tagged [gpu]: makes the first GPU the default device, or skips.
#define ON_GPU()                                            \
  if (!::lazuli::test::has_gpu()) SKIP("this needs a GPU"); \
  const ::lazuli::DeviceScope gpu_scope(::lazuli::Device::cuda())
