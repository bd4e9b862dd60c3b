// Filter design is a few numbers, so it runs on the host.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "lazuli/dsp.hpp"

namespace lazuli::dsp {

using Section = std::array<double, 6>;

/// Throws unless the cutoffs suit the band.
void check_cutoff(std::string_view name, const std::vector<double>& cutoff, Band band);

/// Of a Chebyshev filter, or of a Butterworth one where `ripple` is 0.
std::vector<Section> design_sections(int order, double ripple, const std::vector<double>& cutoff,
                                     Band band);

Array array_of(const std::vector<Section>& sections);

}  // namespace lazuli::dsp
