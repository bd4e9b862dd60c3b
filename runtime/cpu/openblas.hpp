// OpenBLAS, which holds LAPACK too. Its integers are 32 bits wide.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "lazuli/dtype.hpp"

namespace lazuli::runtime::cpu {

/// The function named `prefix`, then BLAS's letter for `dtype`, then `name`. Loads the library.
void* openblas_symbol(std::string_view prefix, DType dtype, std::string_view name);

/// Throws `DeviceError` for an extent or a count that OpenBLAS cannot take.
int blas_int(std::int64_t count);

/// Up to so many multiply-adds, a call gains little from OpenBLAS's threads, and it pays to spread
/// many such calls over ours.
inline constexpr std::int64_t small_blas_work = 64 * 64 * 64;
constexpr bool is_small_for_blas(double multiply_adds) { return multiply_adds <= small_blas_work; }

/// `parallel_for`, for tasks that make small calls. OpenBLAS uses no threads of its own in them. If
/// it was built without threads it is not safe to share, and the tasks run in turn.
void spread_blas_calls(std::int64_t count, const std::function<void(std::int64_t)>& task);

}  // namespace lazuli::runtime::cpu
