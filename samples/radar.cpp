// A pulse-Doppler radar: from interleaved int16 I/Q samples to a list of targets.
#include <cmath>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <numbers>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

constexpr double pi = std::numbers::pi;
constexpr std::int64_t pulse_length = 128;
constexpr double km_a_cell = 0.015, top_speed = 75;  // 10 MHz sampling; 10 GHz at 10 kHz

/// A cell of the map: still targets are in the middle row.
struct Target {
  std::int64_t doppler, range;
  bool operator==(const Target&) const = default;
};

/// A sweep over four fifths of the band that starts at sample `delay`, and silence around it.
Array chirp(std::int64_t samples, std::int64_t delay) {
  const Array t = lz::arange(samples, lz::float32) - delay;
  const Array centred = t - pulse_length / 2;
  return lz::polar(t >= 0 && t < pulse_length, 0.8 * pi / pulse_length * centred * centred);
}

/// What the receiver's converter gives: pulses by samples by (I, Q). Each echo is under the noise.
Array receive(std::int64_t pulses, std::int64_t samples, const std::vector<Target>& targets) {
  Array signal = lz::Generator(7).normal({pulses, samples}, {.dtype = lz::complex64});
  const Array pulse = lz::arange(pulses, lz::float32)(lz::ellipsis, lz::newaxis);
  const double amplitude = std::sqrt(1500.0 / static_cast<double>(pulses * pulse_length));
  for (const Target& target : targets) {
    const Array phase = 2 * pi * pulse * (target.doppler - pulses / 2) / pulses;
    signal += lz::polar(amplitude, phase) * chirp(samples, target.range);
  }
  return lz::round(500 * lz::stack({lz::real(signal), lz::imag(signal)}, -1)).astype(lz::int16);
}

/// The matched filter's spectrum, tapered to keep the range sidelobes down.
Array matched_filter(std::int64_t samples) {
  const Array taper = lz::dsp::window(lz::dsp::Window::hamming, pulse_length);
  return lz::conj(lz::fft(chirp(pulse_length, 0) * taper, {.n = samples}));
}

Array range_doppler_power(const Array& iq, const Array& filter, const Array& taper) {
  const Array echoes = iq.astype(lz::float32).view(lz::complex64)(lz::ellipsis, 0);
  const Array compressed = lz::ifft(lz::fft(echoes) * filter);
  const Array doppler = lz::fft(compressed * taper(lz::ellipsis, lz::newaxis), {.axis = 0});
  return lz::fftshift(lz::abs2(doppler), 0);
}

/// Cell-averaging CFAR: a peak counts if it stands well above the cells before and after it.
Array detections(const Array& power) {
  constexpr std::int64_t guard = 4, training = 32, reach = guard + training;
  constexpr double threshold = 35;
  const Array padded = lz::pad(power, {{reach, reach}}, {.mode = lz::PadMode::wrap, .axes = 1});
  const Array sums = lz::sum(lz::sliding_window(padded, training), -1);
  const Array before = sums(lz::ellipsis, lz::Slice{0, power.shape(1)});
  const Array after = sums(lz::ellipsis, lz::Slice{-power.shape(1), {}});
  Array found = power > threshold * (before + after) / (2 * training);
  for (const int axis : {0, 1}) {
    found &= power > lz::roll(power, 1, axis) && power >= lz::roll(power, -1, axis);
  }
  return found;
}

void radar(sample::CommandLine& options) {
  std::int64_t pulses = 256, samples = 2048;
  std::string picture = "radar.png";
  options.add("--pulses", pulses, 32, 1 << 14, "pulses in a burst");
  options.add("--samples", samples, 512, 1 << 16, "range cells in a pulse");
  options.add("--out", picture, "the picture");
  options.parse();

  const std::vector<Target> planted{{pulses / 5, samples / 2},
                                    {pulses / 2, samples / 8},
                                    {pulses * 2 / 3, samples * 7 / 10},
                                    {pulses * 7 / 8, samples / 3}};
  const Array iq = receive(pulses, samples, planted), filter = matched_filter(samples);
  const Array taper = lz::dsp::window(lz::dsp::Window::hann, pulses);
  lz::eval(iq, filter, taper);

  const Array power = range_doppler_power(iq, filter, taper), hits = detections(power);
  std::cout << "device: " << lz::default_device() << "\n\n" << lz::explain({power, hits}) << '\n';
  lz::eval(power, hits);

  sample::Figure figure;
  figure.panel("Range-Doppler map, with detections ringed",
               {"Range (km)", 0, km_a_cell * static_cast<double>(samples)},
               {"Speed (m/s)", -top_speed, top_speed});
  figure.heat_map(10 * lz::log10(power / lz::mean(power)), {"Power over the mean (dB)", 0, 28});
  std::vector<Target> found;
  for (const std::int64_t cell : lz::flatnonzero(hits).to_vector<std::int64_t>()) {
    found.push_back({cell / samples, cell % samples});
    const double km = km_a_cell * static_cast<double>(found.back().range);
    const double speed = 2 * top_speed * static_cast<double>(found.back().doppler - pulses / 2) /
                         static_cast<double>(pulses);
    std::cout << "target at " << km << " km, " << speed << " m/s\n";
    figure.ring(km, speed, {120, 255, 190});
  }
  sample::check_that("the detections are the four planted targets, and no others",
                     found == planted);
  figure.save(picture);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(argc, argv,
                     "Finds simulated targets by pulse compression, Doppler filtering and CFAR.",
                     radar);
}
