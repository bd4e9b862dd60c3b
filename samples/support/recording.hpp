// Audio files: any format if libsndfile was found at build time, and .npy files for reading.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lazuli/array.hpp"

namespace sample {

struct Recording {
  lazuli::Array samples;  ///< float32, with the channels mixed into one
  double rate = 0;        ///< samples a second
};

/// A .npy file holds samples, or samples by channels, and has no rate of its own.
Recording read_recording(const std::string& path, double npy_rate);

/// Takes the next samples of a sound, from -1 to 1.
using AudioSink = std::function<void(const std::vector<float>&)>;
/// Starts a WAV file of one channel, which is whole once the sink is gone.
AudioSink open_wav(const std::string& path, int rate);

}  // namespace sample
