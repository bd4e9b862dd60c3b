// Spectral estimates and short-time transforms.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <variant>

#include "lazuli/dsp/windows.hpp"

#pragma GCC visibility push(default)
namespace lazuli::dsp {

enum class Detrend { none, constant, linear };
/// Power for each unit of frequency, or for each bin.
enum class Scaling { density, spectrum };
enum class Average { mean, median };

/// The defaults of `scipy.signal.welch`, for every estimate.
struct SpectrumOptions {
  Named _{};
  double fs = 1;
  std::variant<Window, Array> window = Window::hann;
  std::int64_t nperseg = 256;
  std::optional<std::int64_t> noverlap{}, nfft{};
  Detrend detrend = Detrend::constant;
  int axis = -1;
  Scaling scaling = Scaling::density;
  bool one_sided = true;  ///< a complex signal always has two sides
  Average average = Average::mean;
};
struct Spectrum {
  Array frequencies, power;
};
struct Spectrogram {
  Array frequencies, times, power;
};
Spectrum welch(const Array& x, SpectrumOptions options = {});
Spectrogram spectrogram(const Array& x, SpectrumOptions options = {});

/// The cross spectrum `conj(X) * Y` of two signals, whose other axes broadcast.
Spectrum csd(const Array& x, const Array& y, SpectrumOptions options = {});
Spectrum coherence(const Array& x, const Array& y, SpectrumOptions options = {});

struct PeriodogramOptions {
  Named _{};
  double fs = 1;
  std::variant<Window, Array> window = Window::boxcar;
  std::optional<std::int64_t> nfft{};
  Detrend detrend = Detrend::constant;
  int axis = -1;
  Scaling scaling = Scaling::density;
  bool one_sided = true;
};
/// The estimate from the whole signal as one segment.
Spectrum periodogram(const Array& x, PeriodogramOptions options = {});

/// `x` without its mean, or without the line that fits it best.
Array detrend(const Array& x, Detrend kind = Detrend::linear, int axis = -1);

struct CztOptions {
  Named _{};
  std::optional<std::int64_t> m{};          ///< by default, the signal's length
  std::optional<std::complex<double>> w{};  ///< by default, `exp(-2 pi i / m)`
  std::complex<double> a = 1;
  int axis = -1;
};
/// The z-transform at the `m` points `a * w^-k`.
Array czt(const Array& x, CztOptions options = {});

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

/// A cosine at the times `t`, whose frequency goes linearly from `f0` at 0 to `f1` at `t1`.
Array chirp(const Array& t, double f0, double t1, double f1);
/// The analytic signal.
Array hilbert(const Array& x, int axis = -1);

}  // namespace lazuli::dsp
#pragma GCC visibility pop
