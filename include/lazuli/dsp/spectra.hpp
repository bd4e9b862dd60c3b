// Spectral estimates and short-time transforms.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "lazuli/dsp/windows.hpp"

#pragma GCC visibility push(default)
namespace lazuli::dsp {

enum class Detrend { none, constant };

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

/// The defaults and scaling of `scipy.signal.stft`.
struct StftOptions {
  Named _{};
  std::variant<Window, Array> window = Window::hann;
  std::int64_t nperseg = 256;
  std::optional<std::int64_t> noverlap{}, nfft{};
};
/// Along the last axis. The last two axes of the result are frequency and time.
Array stft(const Array& x, StftOptions options = {});
Array istft(const Array& spectra, StftOptions options = {});

/// The analytic signal.
Array hilbert(const Array& x, int axis = -1);

}  // namespace lazuli::dsp
#pragma GCC visibility pop
