// Finding the peaks of a real vector.
#pragma once

#include <cstdint>
#include <optional>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli::dsp {

/// The least that a peak must have. The conditions apply in this order.
struct PeakOptions {
  Named _{};
  std::optional<double> height{};
  std::int64_t distance = 1;  ///< in samples, from any higher peak that is kept
  std::optional<double> prominence{};
};
/// The positions of the local maxima; of a flat top, the middle. It waits for `x`.
Array find_peaks(const Array& x, PeakOptions options = {});

/// How far one must descend from each of `peaks` to reach a higher sample or an end.
Array peak_prominences(const Array& x, const Array& peaks);

}  // namespace lazuli::dsp
#pragma GCC visibility pop
