// Upsampling, filtering and downsampling in one. It computes only the samples that it keeps, from
// only the taps that meet a sample.
#pragma once

#include "lazuli/array.hpp"

namespace lazuli::graph {

/// Of the signal at the raised rate, `count` samples from `first` on, `down` apart.
struct Resampling {
  std::int64_t up, down, first, count;
};

/// It trusts its arguments.
Array polyphase(const Array& taps, const Array& x, int axis, const Resampling& rates);

}  // namespace lazuli::graph
