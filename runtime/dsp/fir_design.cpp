// Filters with a finite response, by the window method.
#include <cmath>
#include <numbers>

#include "graph/ops/checks.hpp"
#include "lazuli/creation.hpp"
#include "runtime/dsp/design.hpp"

namespace lazuli::dsp {
using std::numbers::pi;

void check_cutoff(std::string_view name, const std::vector<double>& cutoff, Band band) {
  if (band < Band::lowpass || band > Band::bandstop)
    graph::refuse(name, static_cast<int>(band), " is not a Band");
  const std::size_t wanted = band >= Band::bandpass ? 2 : 1;
  if (cutoff.size() != wanted)
    graph::refuse(name, "this band takes ", wanted == 1 ? "one cutoff" : "two cutoffs",
                  ", but got ", cutoff.size());
  for (const double edge : cutoff) {
    if (!(edge > 0 && edge < 1))
      graph::refuse(
          name, "a cutoff is a fraction of the Nyquist rate, between 0 and 1, but one is ", edge);
  }
  if (wanted == 2 && cutoff[0] >= cutoff[1])
    graph::refuse(name, "the cutoffs must rise, but are ", cutoff[0], " and ", cutoff[1]);
}

namespace {

/// The ideal response of a band times a window, with a gain of 1 in the middle of the pass band.
std::vector<double> windowed_sinc(std::vector<double> window, const std::vector<double>& cutoff,
                                  Band band) {
  std::vector<double> edges = cutoff;  // of the pass bands, in pairs
  if (band == Band::lowpass || band == Band::bandstop) edges.insert(edges.begin(), 0);
  if (edges.size() % 2 != 0) edges.push_back(1);
  const double centre = edges[0] == 0 ? 0 : edges[1] == 1 ? 1 : (edges[0] + edges[1]) / 2;
  double gain = 0;
  for (std::size_t i = 0; i < window.size(); ++i) {
    const double angle = pi * (static_cast<double>(i) - static_cast<double>(window.size() - 1) / 2);
    const auto lowpass = [angle](double edge) {
      return angle == 0 ? edge : std::sin(angle * edge) / angle;
    };
    double ideal = 0;
    for (std::size_t k = 0; k < edges.size(); k += 2)
      ideal += lowpass(edges[k + 1]) - lowpass(edges[k]);
    window[i] *= ideal;
    gain += window[i] * std::cos(angle * centre);
  }
  for (double& tap : window) tap /= gain;
  return window;
}

}  // namespace

Array firwin(std::int64_t taps, const std::vector<double>& cutoff, Band band) {
  constexpr std::int64_t most_taps = 1 << 26;
  check_cutoff("firwin", cutoff, band);
  if (taps < 1 || taps > most_taps)
    graph::refuse("firwin", "there must be from 1 to ", most_taps, " taps, but there are ", taps);
  if (taps % 2 == 0 && (band == Band::highpass || band == Band::bandstop))
    graph::refuse("firwin", "an even number of taps, ", taps,
                  ", cannot pass the Nyquist frequency");
  std::vector<double> hamming(static_cast<std::size_t>(taps), 1);
  for (std::int64_t i = 0; taps > 1 && i < taps; ++i)
    hamming[i] =
        0.54 - 0.46 * std::cos(2 * pi * static_cast<double>(i) / static_cast<double>(taps - 1));
  return array(windowed_sinc(std::move(hamming), cutoff, band));
}

}  // namespace lazuli::dsp
