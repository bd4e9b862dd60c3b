// Signal tools with the meanings of scipy.signal, composed from other operations so that they fuse.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

namespace dsp {

enum class Window { boxcar, hann, hamming, blackman };
enum class Mode { full, same, valid };
enum class Detrend { none, constant };

struct WindowOptions {
  Named _{};
  bool periodic = true;  ///< false: symmetric, for filter design
  DType dtype = float32;
};
Array window(Window kind, std::int64_t size, WindowOptions options = {});

/// The defaults of `scipy.signal.welch`, for both functions.
struct SpectrumOptions {
  Named _{};
  double fs = 1;
  std::variant<Window, Array> window = Window::hann;
  std::int64_t nperseg = 256;
  std::optional<std::int64_t> noverlap{}, nfft{};
  Detrend detrend = Detrend::constant;
  int axis = -1;
};
struct Spectrum {
  Array frequencies, power;
};
struct Spectrogram {
  Array frequencies, times, power;
};
Spectrum welch(const Array& x, SpectrumOptions options = {});
Spectrogram spectrogram(const Array& x, SpectrumOptions options = {});

Array fftconvolve(const Array& a, const Array& b, Mode mode = Mode::full, const Axes& axes = {});
Array resample(const Array& x, std::int64_t num, int axis = -1);
/// The analytic signal.
Array hilbert(const Array& x, int axis = -1);

}  // namespace dsp

}  // namespace lazuli
#pragma GCC visibility pop
