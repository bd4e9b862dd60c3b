// Roots of unity whose phases are exact, however long the transform.
#pragma once

#include <cstdint>

#include "lazuli/array.hpp"

namespace lazuli::graph {

/// `exp(2 pi i * sign * k / n)` as the complex `dtype`, for integers `k` from 0 to `largest`.
/// `sign` is 1 or -1, and `n` is at least 2.
Array roots_of_unity(const Array& k, std::int64_t largest, std::int64_t n, int sign, DType dtype);

}  // namespace lazuli::graph
