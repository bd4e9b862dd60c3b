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

/// OpenBLAS does up to so many multiply-adds on one thread, so it pays to spread such calls over
/// ours.
inline constexpr std::int64_t small_blas_work = 64 * 64 * 64;
constexpr bool is_small_for_blas(double multiply_adds) { return multiply_adds <= small_blas_work; }

}  // namespace lazuli::runtime::cpu
