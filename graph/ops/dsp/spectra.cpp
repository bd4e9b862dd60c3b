// The spectral estimates of scipy.signal.
//
// Nothing is reshaped or scaled between the frames and the mean over them, so that Welch's method
// fuses into a kernel that never stores the spectrogram.
#include <algorithm>
#include <cmath>

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/dsp/windows.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/fft.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"
#include "lazuli/sort.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

void check_detrend(std::string_view name, Detrend kind) {
  if (kind < Detrend::none || kind > Detrend::linear)
    refuse(name, static_cast<int>(kind), " is not a Detrend");
}

Array without_trend(const Array& x, Detrend kind, int axis) {
  if (kind == Detrend::none) return x;
  const auto centred = [axis](const Array& y) { return y - mean(y, axis, {.keepdims = true}); };
  // The second time removes the rounding of a large mean.
  Array level = centred(centred(x));
  const auto n = static_cast<double>(x.shape(axis));
  if (kind == Detrend::constant || n == 1) return level;
  const Array ramp =
      (cast(positions(x, axis), float64) - (n - 1) / 2) / std::sqrt((n * n - 1) / 12);
  const Array unit = cast(ramp, real_type(type_of(x)));  // its mean square is 1
  return level - mean(level * unit, axis, {.keepdims = true}) * unit;
}

/// The checked options of an estimate, and its steps.
class Estimate {
 public:
  Estimate(std::string_view name, const Array& x, const SpectrumOptions& options)
      : axis_(checked_axis(name, options.axis, shape_of(x))),
        x_(cast(x, promote(type_of(x), float32))),
        fs_(options.fs),
        detrend_(options.detrend),
        average_(options.average),
        is_density_(options.scaling == Scaling::density),
        is_one_sided_(options.one_sided && !is_complex(type_of(x))),
        window_(segment_window(name, options.window, options.nperseg, x_, x_.shape(axis_))),
        size_(window_.size()),
        nfft_(options.nfft.value_or(size_)) {
    checked_new_axis(name, 0, shape_of(x));
    if (!(fs_ > 0 && std::isfinite(fs_)))
      refuse(name, "fs must be positive and finite, but is ", fs_);
    if (options.scaling != Scaling::density && options.scaling != Scaling::spectrum)
      refuse(name, static_cast<int>(options.scaling), " is not a Scaling");
    if (average_ != Average::mean && average_ != Average::median)
      refuse(name, static_cast<int>(average_), " is not an Average");
    check_detrend(name, detrend_);
    hop_ = checked_hop(name, size_, options.noverlap, nfft_);
    // The density does not depend on the window's scale. At this one a frame's power is close to
    // its density, and so is in range where that is.
    const int exponent = (is_density_ ? std::ilogb(fs_) : std::ilogb(size_)) + std::ilogb(size_);
    window_ = scaled(window_, std::ldexp(1.0, std::clamp(-exponent / 2, -50, 50)));
  }

  int axis() const { return axis_; }

  /// Unscaled, with frames along the signal's axis and frequencies along a new last one.
  Array frame_spectra() const {
    const Array frames = without_trend(sliding_window(x_, size_, hop_, axis_), detrend_, x_.ndim());
    return (is_one_sided_ ? rfft : lazuli::fft)(scaled(frames, window_), {.n = nfft_});
  }

  /// Over the frames.
  Array averaged(const Array& power) const {
    if (average_ == Average::mean) return mean(power, axis_);
    // The median of noise's power is less than its mean, by a factor that tends to log 2.
    double bias = 1;
    for (std::int64_t k = 2; k < power.shape(axis_); k += 2)
      bias -= 1 / (static_cast<double>(k) * static_cast<double>(k + 1));
    const auto middle = [&](const Array& part) { return median(part, axis_) / bias; };
    return is_complex(type_of(power)) ? make_complex(middle(real(power)), middle(imag(power)))
                                      : middle(power);
  }

  Spectrum spectrum_of(const Array& power) const {
    return {frequencies(), moveaxis(as_density(averaged(power)), -1, axis_)};
  }

  /// Power in the scaling that was asked for. A one-sided spectrum counts twice each bin that has a
  /// mirror image.
  Array as_density(const Array& power) const {
    Array density = power * (1 / (is_density_ ? sum(square(window_)) * fs_ : square(sum(window_))));
    if (!is_one_sided_) return density;
    const Array bin = graph::iota(nfft_ / 2 + 1, device_of(x_));
    return where((bin == 0) | (2 * bin == nfft_), density, 2 * density);
  }

  Array frequencies() const {
    const DeviceScope scope(device_of(x_));
    return is_one_sided_ ? rfftfreq(nfft_, 1 / fs_, float64) : fftfreq(nfft_, 1 / fs_, float64);
  }

  /// Of the middle of each frame.
  Array times(std::int64_t frames) const {
    const Array starts = cast(graph::iota(frames, device_of(x_)) * hop_, float64);
    return (starts + static_cast<double>(size_) / 2) / fs_;
  }

 private:
  int axis_;
  Array x_;
  double fs_;
  Detrend detrend_;
  Average average_;
  bool is_density_, is_one_sided_;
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

/// Two signals with one type and one length, and the estimate of each.
std::pair<Estimate, Estimate> estimates_of(std::string_view name, const Array& x, const Array& y,
                                           const SpectrumOptions& options) {
  check_same_device(name, x, y);
  if (x.ndim() != y.ndim() && options.axis >= 0)
    refuse(name, "shapes ", shape_of(x), " and ", shape_of(y),
           " differ in their number of axes, so the axis must be counted from the end");
  const int own = signal_axis(name, x, options.axis),
            other = checked_axis(name, options.axis, shape_of(y));
  const int rank = std::max(x.ndim(), y.ndim());
  const auto extended_to_both = [&](const Array& signal) {
    return resized(with_rank(cast(signal, promote(type_of(x), type_of(y))), rank),
                   own + rank - x.ndim(), std::max(x.shape(own), y.shape(other)));
  };
  const Array first = extended_to_both(x), second = extended_to_both(y);
  broadcast_shapes(name, shape_of(first), shape_of(second));
  return {Estimate(name, first, options), Estimate(name, second, options)};
}

}  // namespace

Spectrum welch(const Array& x, SpectrumOptions options) {
  if (const auto power = empty_power("welch", x, options.axis)) return {no_coordinates(x), *power};
  const Estimate estimate("welch", x, options);
  return estimate.spectrum_of(abs2(estimate.frame_spectra()));
}

Spectrum csd(const Array& x, const Array& y, SpectrumOptions options) {
  const auto [first, second] = estimates_of("csd", x, y, options);
  return first.spectrum_of(conj(first.frame_spectra()) * second.frame_spectra());
}

Spectrum coherence(const Array& x, const Array& y, SpectrumOptions options) {
  const auto [first, second] = estimates_of("coherence", x, y, options);
  const Array a = first.frame_spectra(), b = second.frame_spectra();
  const Array cross = abs(first.averaged(conj(a) * b));
  const Array shared = cross / first.averaged(abs2(a)) * (cross / first.averaged(abs2(b)));
  return {first.frequencies(), moveaxis(shared, -1, first.axis())};
}

Spectrum periodogram(const Array& x, PeriodogramOptions options) {
  if (const auto power = empty_power("periodogram", x, options.axis))
    return {no_coordinates(x), *power};
  const int axis = checked_axis("periodogram", options.axis, shape_of(x));
  const std::int64_t size =
      std::clamp<std::int64_t>(options.nfft.value_or(INT64_MAX), 1, x.shape(axis));
  if (const auto* given = std::get_if<Array>(&options.window);
      given != nullptr && given->size() != size)
    refuse("periodogram", "the window has ", given->size(), " samples, but the signal has ", size);
  const Estimate estimate("periodogram", sliced(x, axis, 0, size),
                          {.fs = options.fs,
                           .window = std::move(options.window),
                           .nperseg = size,
                           .nfft = options.nfft,
                           .detrend = options.detrend,
                           .axis = axis,
                           .scaling = options.scaling,
                           .one_sided = options.one_sided});
  return estimate.spectrum_of(abs2(estimate.frame_spectra()));
}

Array detrend(const Array& x, Detrend kind, int axis) {
  check_detrend("detrend", kind);
  return without_trend(cast(x, library_type(type_of(x))), kind, signal_axis("detrend", x, axis));
}

Spectrogram spectrogram(const Array& x, SpectrumOptions options) {
  if (const auto power = empty_power("spectrogram", x, options.axis))
    return {no_coordinates(x), no_coordinates(x), expand_dims(*power, -1)(ellipsis, Slice{0, 0})};
  const Estimate estimate("spectrogram", x, options);
  const Array power = estimate.as_density(abs2(estimate.frame_spectra()));
  return {estimate.frequencies(), estimate.times(power.shape(estimate.axis())),
          swapaxes(power, estimate.axis(), -1)};
}

}  // namespace lazuli::dsp
