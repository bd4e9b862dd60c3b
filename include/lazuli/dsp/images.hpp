// The filters of scipy.ndimage, with its default edges. By default they run along every axis.
#pragma once

#include <cstdint>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli::dsp {

Array median_filter(const Array& x, std::int64_t size, const Axes& axes = {});
Array gaussian_filter(const Array& x, double sigma, const Axes& axes = {});
Array uniform_filter(const Array& x, std::int64_t size, const Axes& axes = {});

/// Linear interpolation, with 0 outside `x`. `coordinates(i)` holds the positions along axis `i`.
Array map_coordinates(const Array& x, const Array& coordinates);

}  // namespace lazuli::dsp
#pragma GCC visibility pop
