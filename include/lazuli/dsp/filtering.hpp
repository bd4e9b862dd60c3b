// Applying filters, and changing the rate of a signal.
#pragma once

#include <cstdint>
#include <optional>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli::dsp {

enum class Mode { full, same, valid };

// Directly, by overlapping blocks or by one transform, whichever is fastest.
Array convolve(const Array& a, const Array& b, Mode mode = Mode::full, const Axes& axes = {});
Array correlate(const Array& a, const Array& b, Mode mode = Mode::full, const Axes& axes = {});
Array fftconvolve(const Array& a, const Array& b, Mode mode = Mode::full, const Axes& axes = {});

struct FilterOptions {
  Named _{};
  int axis = -1;
  std::optional<Array> state{};  ///< SciPy's `zi`
};
/// A floating signal keeps its precision. `state` carries a stream on into its next block.
struct Filtered {
  Array output, state;
};
/// It waits for `a`, if that has over 3 coefficients.
Filtered lfilter(const Array& b, const Array& a, const Array& x, FilterOptions options = {});
Filtered sosfilt(const Array& sections, const Array& x, FilterOptions options = {});
// Forwards and then backwards, so with no delay.
/// It waits for `a`, as `lfilter` does.
Array filtfilt(const Array& b, const Array& a, const Array& x, int axis = -1);
/// It waits for `sections`.
Array sosfiltfilt(const Array& sections, const Array& x, int axis = -1);

struct SavgolOptions {
  Named _{};
  int derivative = 0;
  double spacing = 1;
  int axis = -1;
};
/// Fits a polynomial of `degree` to each window of an odd `size`.
Array savgol_filter(const Array& x, std::int64_t size, int degree, SavgolOptions options = {});

/// Along the last axis, into (channel, time). Channel `k` is the signal moved down by `k /
/// channels` cycles a sample, filtered, and downsampled by `channels`.
Array channelize(const Array& taps, const Array& x, std::int64_t channels);
Array upfirdn(const Array& taps, const Array& x, std::int64_t up, std::int64_t down, int axis = -1);
Array resample_poly(const Array& x, std::int64_t up, std::int64_t down, int axis = -1);
Array decimate(const Array& x, std::int64_t factor, int axis = -1);
Array resample(const Array& x, std::int64_t num, int axis = -1);

}  // namespace lazuli::dsp
#pragma GCC visibility pop
