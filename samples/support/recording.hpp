// Reading a recording: a .npy file, or any audio format if libsndfile was found at build time.
#pragma once

#include <string>

#include "lazuli/array.hpp"

namespace sample {

struct Recording {
  lazuli::Array samples;  ///< float32, with the channels mixed into one
  double rate = 0;        ///< samples a second
};

/// A .npy file holds samples, or samples by channels, and has no rate of its own.
Recording read_recording(const std::string& path, double npy_rate);

}  // namespace sample
