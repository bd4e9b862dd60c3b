// OpenBLAS, which holds LAPACK too. Its integers are 32 bits wide.
#pragma once

#include <cstdint>
#include <string_view>

#include "lazuli/dtype.hpp"

namespace lazuli::runtime::cpu {

/// The function named `prefix`, then BLAS's letter for `dtype`, then `name`. Loads the library.
void* openblas_symbol(std::string_view prefix, DType dtype, std::string_view name);

/// Throws `DeviceError` for an extent or a count that OpenBLAS cannot take.
int blas_int(std::int64_t count);

/// Whether OpenBLAS would do so many multiply-adds on one thread, so that it pays to spread a
/// batch of them over ours.
constexpr bool is_small_for_blas(double multiply_adds) { return multiply_adds <= 64 * 64 * 64; }

}  // namespace lazuli::runtime::cpu
