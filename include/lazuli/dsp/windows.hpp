// Windows, for spectra and for filter design.
#pragma once

#include <cstdint>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli::dsp {

enum class Window { boxcar, hann, hamming, blackman, bartlett, flattop, blackmanharris };

struct WindowOptions {
  Named _{};
  bool periodic = true;  ///< false: symmetric, for filter design
  DType dtype = float32;
};
Array window(Window kind, std::int64_t size, WindowOptions options = {});
Array kaiser(std::int64_t size, double beta, WindowOptions options = {});
/// `alpha` is the share of it that tapers.
Array tukey(std::int64_t size, double alpha = 0.5, WindowOptions options = {});
/// `sigma` is in samples.
Array gaussian(std::int64_t size, double sigma, WindowOptions options = {});

}  // namespace lazuli::dsp
#pragma GCC visibility pop
