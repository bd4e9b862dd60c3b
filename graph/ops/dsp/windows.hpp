// How the short-time transforms cut a signal into segments.
#pragma once

#include <string_view>

#include "lazuli/dsp.hpp"

namespace lazuli::dsp {

/// The checked window of segments of at most `longest` samples, in the precision of `x`.
Array segment_window(std::string_view name, const std::variant<Window, Array>& window,
                     std::int64_t nperseg, const Array& x, std::int64_t longest);

/// How far apart the segments start. Also checks that they fit their transform.
std::int64_t checked_hop(std::string_view name, std::int64_t size,
                         std::optional<std::int64_t> noverlap, std::int64_t nfft);

}  // namespace lazuli::dsp
