// Frames, window, FFT, power and decibels of a recording, as one lazy expression.
#include <cmath>
#include <complex>
#include <filesystem>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <numbers>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"
#include "samples/support/recording.hpp"

namespace lz = lazuli;

namespace {

constexpr double pi = std::numbers::pi;
/// Relative to the largest sample: -200 dB.
constexpr double floor_power = 1e-20;

struct Framing {
  std::int64_t size, hop;
  std::optional<std::int64_t> batch_size;
};

/// Samples in [-1, 1], so that their squares fit float32 however faint or loud the recording is.
struct Normalised {
  lz::Array samples;
  double gain_db;
};

Normalised normalise(const lz::Array& samples) {
  const double peak = lz::max(lz::abs(samples)).item<double>();
  if (peak == 0) return {samples, 0};
  return {lz::copy(samples / peak), 20 * std::log10(peak)};
}

/// Frames by frequencies. A sine of amplitude 1 reads 0 dB.
lz::Array decibels(const Normalised& signal, const lz::Array& window, const Framing& framing) {
  const lz::Array frames = lz::sliding_window(signal.samples, framing.size, framing.hop);
  const lz::Array spectra = lz::rfft(frames * window, {.batch_size = framing.batch_size});
  return 10 * lz::log10(lz::abs2(spectra) + floor_power) + signal.gain_db;
}

/// A tone that rises from a fiftieth of the rate to two fifths of it, over faint noise.
sample::Recording chirp(double rate) {
  constexpr std::int64_t count = 192000;
  const lz::Array n = lz::arange(count, lz::float64);
  const lz::Array tone = lz::sin(2 * pi * n * (0.02 + 0.19 * n / count)).astype(lz::float32);
  return {lz::copy(0.5 * tone + lz::Generator(1).normal({count}, {.stddev = 1e-3})), rate};
}

/// Holds the loudest cell against the definition of the transform, summed on the host.
void check_loudest(const lz::Array& levels, const Normalised& signal, const lz::Array& window,
                   const Framing& framing) {
  const auto loudest = lz::argmax(levels).item<std::int64_t>();
  const std::int64_t frame = loudest / levels.shape(1), bin = loudest % levels.shape(1),
                     start = frame * framing.hop;
  const auto x = signal.samples(lz::Slice{start, start + framing.size}).to_vector<double>();
  const auto w = window.to_vector<double>();
  const double turn = -2 * pi * static_cast<double>(bin) / static_cast<double>(framing.size);
  std::complex<double> sum;
  for (std::size_t i = 0; i < x.size(); ++i)
    sum += x[i] * w[i] * std::polar(1.0, turn * static_cast<double>(i));
  if (std::norm(sum) < floor_power) {
    std::cerr << "warning: every frame is silent, so the levels show only their floor\n";
    return;
  }
  sample::check_near("the loudest level in dB", levels(frame, bin).item<double>(),
                     10 * std::log10(std::norm(sum) + floor_power) + signal.gain_db, 1e-3);
}

void draw(const lz::Array& levels, const std::string& title, double rate, const Framing& framing,
          const std::string& path) {
  const double loudest = lz::max(levels).item<double>();
  const double start = static_cast<double>(framing.size - framing.hop) / 2 / rate;
  const double length = static_cast<double>(levels.shape(0) * framing.hop) / rate;
  sample::Figure figure;
  figure.panel(title, {"Time (s)", start, start + length}, {"Frequency (kHz)", 0, rate / 2000});
  figure.heat_map(levels.T(), {"Level (dB)", loudest - 90, loudest});
  figure.save(path);
}

void spectrogram(sample::CommandLine& options) {
  Framing framing{1024, 0, {}};
  std::optional<std::int64_t> hop;
  double rate = 48000;
  std::string picture = "spectrogram.png", numbers, path;
  options.add("--size", framing.size, 2, 1 << 24, "samples in a frame");
  options.add("--hop", hop, "samples between frames (default a quarter of a frame)");
  options.add("--batch-size", framing.batch_size, "use the FFT library, this many frames a call");
  options.add("--rate", rate, 1e-6, 1e12, "samples a second, for .npy and the chirp");
  options.add("--out", picture, "the picture");
  options.add("--save", numbers, "also write the levels to this .npy file");
  options.add("RECORDING", path, "an audio or .npy file (default a generated chirp)");
  options.parse();
  framing.hop = hop.value_or((framing.size + 3) / 4);

  std::cout << "device: " << lz::default_device() << '\n';
  const sample::Recording recording =
      path.empty() ? chirp(rate) : sample::read_recording(path, rate);
  const lz::Array& samples = recording.samples;
  if (samples.size() < framing.size) {
    throw std::invalid_argument("the recording has " + std::to_string(samples.size()) +
                                " samples, fewer than a frame's " + std::to_string(framing.size) +
                                "; lower --size");
  }
  const lz::Array hann = lz::dsp::window(lz::dsp::Window::hann, framing.size);
  const lz::Array window = lz::copy(hann * 2 / lz::sum(hann));

  const Normalised signal = normalise(samples);
  const lz::Array levels = decibels(signal, window, framing);
  std::cout << samples.size() << " samples at " << recording.rate << " Hz make " << levels.shape(0)
            << " frames of " << levels.shape(1) << " frequencies\n\n"
            << lz::explain({levels}) << '\n';
  const sample::Stopwatch first;
  lz::synchronize(levels);
  const double first_ms = first.milliseconds();
  const sample::Stopwatch second;
  lz::synchronize(decibels(signal, window, framing));
  std::cout << "time: " << second.milliseconds() << " ms (" << first_ms
            << " ms the first time, with compiling)\n";

  check_loudest(levels, signal, window, framing);
  if (!numbers.empty()) lz::save_npy(numbers, levels);
  draw(levels, path.empty() ? "A generated chirp" : std::filesystem::path(path).filename().string(),
       recording.rate, framing, picture);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(argc, argv, "Draws the spectrogram of a recording.", spectrogram);
}
