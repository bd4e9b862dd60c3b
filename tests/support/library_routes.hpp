// For tests of the work that vendor libraries do.
#pragma once

#include <cstdint>
#include <vector>

#include "lazuli/inspect.hpp"

namespace lazuli::test {

/// `backends()` without the host-run one, whose libraries are the CPU's and whose kernels are slow
/// to compile. That stays if it is the only one.
const std::vector<Device>& library_backends();

/// Evaluated values in [-1, 1) of float32, float64 or a complex type, made with no kernel.
Array noise(const Shape& shape, DType dtype, unsigned seed = 1);

/// The launches or calls of one kind that evaluating `arrays` would make.
std::int64_t calls_of(StepKind kind, const std::vector<Array>& arrays);

}  // namespace lazuli::test

/// As `ON_EACH_BACKEND`, over `library_backends()`.
#define ON_EACH_LIBRARY_BACKEND()                                \
  const ::lazuli::DeviceScope backend_scope(                     \
      GENERATE(from_range(::lazuli::test::library_backends()))); \
  INFO("on " << ::lazuli::default_device())
