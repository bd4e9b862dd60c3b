// Designing filters. Designs are float64, and a frequency is a fraction of the Nyquist rate.
#pragma once

#include <cstdint>
#include <vector>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli::dsp {

/// The last two have two cutoffs.
enum class Band { lowpass, highpass, bandpass, bandstop };

/// With a Hamming window.
Array firwin(std::int64_t taps, const std::vector<double>& cutoff, Band band = Band::lowpass);

// These give second-order sections, with a row `b0 b1 b2 1 a1 a2` for each.
Array butter(int order, const std::vector<double>& cutoff, Band band = Band::lowpass);
/// `ripple` is that of the pass band, in decibels.
Array cheby1(int order, double ripple, const std::vector<double>& cutoff,
             Band band = Band::lowpass);
/// `quality` is the frequency over the width of the notch.
Array iirnotch(double frequency, double quality);

// The state that a constant 1 leaves.
Array lfilter_zi(const Array& b, const Array& a);
/// It waits for `sections`.
Array sosfilt_zi(const Array& sections);

/// At `count` frequencies from 0 up to pi, in radians a sample.
struct Response {
  Array frequencies, response;
};
Response freqz(const Array& b, const Array& a, std::int64_t count = 512);
Response sosfreqz(const Array& sections, std::int64_t count = 512);

}  // namespace lazuli::dsp
#pragma GCC visibility pop
