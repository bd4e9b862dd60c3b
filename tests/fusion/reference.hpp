// Arrays on the host, for expected values that owe nothing to the planner.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/support/test.hpp"

namespace lazuli::test {

inline std::int64_t count_of(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// Integers from -50 to 50 in no order, which every type holds and adds exactly.
inline std::vector<double> scrambled(std::int64_t count, std::uint32_t seed = 1) {
  std::vector<double> values(static_cast<std::size_t>(count));
  for (double& value : values) {
    seed = seed * 1664525 + 1013904223;
    value = static_cast<double>((seed >> 8) % 101) - 50;
  }
  return values;
}

/// Evaluated, with no kernel but a cast.
inline Array stored(const std::vector<double>& values, const Shape& shape, DType dtype = float32) {
  if (dtype == float32) return array(std::vector<float>(values.begin(), values.end()), shape);
  Array x = array(values, shape).astype(dtype);
  eval(x);
  return x;
}

inline Array sample(const Shape& shape, DType dtype = float32, std::uint32_t seed = 1) {
  return stored(scrambled(count_of(shape), seed), shape, dtype);
}

inline std::int64_t count_steps(const Report& report, StepKind kind) {
  return std::count_if(report.steps.begin(), report.steps.end(),
                       [&](const Step& step) { return step.kind == kind; });
}

/// Whether the planner takes the default device for a GPU.
inline bool plans_for_gpu() { return default_device() != Device::cpu(); }

}  // namespace lazuli::test
