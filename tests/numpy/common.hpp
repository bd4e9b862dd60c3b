// What the tests against NumPy share.
#pragma once

#include <limits>
#include <vector>

#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

using graph::text;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline const std::vector<DType> all_types = {boolean,  int8,    int16,   int32,     int64,
                                             uint8,    uint16,  uint32,  uint64,    float16,
                                             bfloat16, float32, float64, complex64, complex128};

/// Sums of standard normals cancel, so their error goes with the terms and not the result.
inline constexpr Match summed{.ulps = 16, .floor = 1, .any_zero = true};

/// Every case, or on an emulated device the few that stand for them.
template <class Case>
std::vector<Case> cases(const std::vector<Case>& every, const std::vector<Case>& few) {
  return is_emulated() ? few : every;
}

/// The same, for kernels that are slow to compile for the CPU too.
template <class Case>
std::vector<Case> cases(const std::vector<Case>& on_gpu, const std::vector<Case>& on_cpu,
                        const std::vector<Case>& few) {
  return cases(default_device() == Device::cpu() ? on_cpu : on_gpu, few);
}

}  // namespace lazuli::test
