// The spectral estimates of scipy.signal.
//
// Nothing is reshaped or scaled between the frames and the mean over them, so that Welch's method
// fuses into a kernel that never stores the spectrogram.
#include <algorithm>
#include <cmath>

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/windows.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/fft.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

/// The checked options of an estimate, and its steps.
class Estimate {
 public:
  Estimate(std::string_view name, const Array& x, const SpectrumOptions& options)
      : axis_(checked_axis(name, options.axis, shape_of(x))),
        x_(cast(x, promote(type_of(x), float32))),
        fs_(options.fs),
        detrend_(options.detrend),
        window_(segment_window(name, options.window, options.nperseg, x_, x_.shape(axis_))),
        size_(window_.size()),
        nfft_(options.nfft.value_or(size_)) {
    checked_new_axis(name, 0, shape_of(x));
    if (!(fs_ > 0 && std::isfinite(fs_)))
      refuse(name, "fs must be positive and finite, but is ", fs_);
    if (detrend_ != Detrend::none && detrend_ != Detrend::constant) {
      refuse(name, static_cast<int>(detrend_), " is not a Detrend");
    }
    hop_ = checked_hop(name, size_, options.noverlap, nfft_);
    // The density does not depend on the window's scale. At this one a frame's power is close to
    // its density, and so is in range where that is.
    const int exponent = std::ilogb(fs_) + std::ilogb(size_);
    window_ = scaled(window_, std::ldexp(1.0, std::clamp(-exponent / 2, -50, 50)));
  }

  int axis() const { return axis_; }

  /// The unscaled power, with frames along the signal's axis and frequencies along a new last one.
  Array frame_power() const {
    Array frames = sliding_window(x_, size_, hop_, axis_);
    const auto centred = [](const Array& x) { return x - mean(x, -1, {.keepdims = true}); };
    // The second time removes the rounding of a large mean.
    if (detrend_ == Detrend::constant) frames = centred(centred(frames));
    const Array tapered = scaled(frames, window_);
    return abs2(is_one_sided() ? rfft(tapered, {.n = nfft_}) : lazuli::fft(tapered, {.n = nfft_}));
  }

  /// Power as a density. A one-sided spectrum counts twice each bin that has a mirror image.
  Array as_density(const Array& power) const {
    Array density = power * (1 / (sum(square(window_)) * fs_));
    if (!is_one_sided()) return density;
    const Array bin = graph::iota(nfft_ / 2 + 1, device_of(x_));
    return where((bin == 0) | (2 * bin == nfft_), density, 2 * density);
  }

  Array frequencies() const {
    const DeviceScope scope(device_of(x_));
    return is_one_sided() ? rfftfreq(nfft_, 1 / fs_, float64) : fftfreq(nfft_, 1 / fs_, float64);
  }

  /// Of the middle of each frame.
  Array times(std::int64_t frames) const {
    const Array starts = cast(graph::iota(frames, device_of(x_)) * hop_, float64);
    return (starts + static_cast<double>(size_) / 2) / fs_;
  }

 private:
  bool is_one_sided() const { return !is_complex(type_of(x_)); }

  int axis_;
  Array x_;
  double fs_;
  Detrend detrend_;
  Array window_;
  std::int64_t size_, nfft_, hop_ = 0;
};

/// Frequencies or times, of which a signal with no samples has none.
Array no_coordinates(const Array& x) { return buffer(nullptr, {0}, float64, device_of(x)); }

/// The power of a signal with no samples, as in SciPy, or nothing if it has some.
std::optional<Array> empty_power(std::string_view name, const Array& x, int axis) {
  if (x.shape(checked_axis(name, axis, shape_of(x))) != 0) return {};
  return buffer(nullptr, shape_of(x), real_type(promote(type_of(x), float32)), device_of(x));
}

}  // namespace

Spectrum welch(const Array& x, SpectrumOptions options) {
  if (const auto power = empty_power("welch", x, options.axis)) return {no_coordinates(x), *power};
  const Estimate estimate("welch", x, options);
  const Array power = estimate.as_density(mean(estimate.frame_power(), estimate.axis()));
  return {estimate.frequencies(), moveaxis(power, -1, estimate.axis())};
}

Spectrogram spectrogram(const Array& x, SpectrumOptions options) {
  if (const auto power = empty_power("spectrogram", x, options.axis))
    return {no_coordinates(x), no_coordinates(x), expand_dims(*power, -1)(ellipsis, Slice{0, 0})};
  const Estimate estimate("spectrogram", x, options);
  const Array power = estimate.as_density(estimate.frame_power());
  return {estimate.frequencies(), estimate.times(power.shape(estimate.axis())),
          swapaxes(power, estimate.axis(), -1)};
}

}  // namespace lazuli::dsp
