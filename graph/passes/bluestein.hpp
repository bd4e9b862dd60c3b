// Transforms whose length has a large prime factor. Since `2 j k = j^2 + k^2 - (k - j)^2`, a
// transform is a convolution with the chirp `exp(i pi m^2 / n)`, between two products with its
// conjugate. A convolution may be padded, and so takes transforms of any length that is quick.
#pragma once

#include "graph/kinds/fft_lengths.hpp"
#include "graph/passes/rewriter.hpp"

namespace lazuli::graph {

/// Not normalised.
Array bluestein(Rewriter& rewriter, const Array& x, const FftRow& row, bool forward);

/// The unnormalised `ifft(fft(x) * gain)`, or its real counterpart, as one padded convolution of
/// `x` with `ifft(gain)`. Where many rows share a gain, that halves the work for each.
Array filtered_by_convolution(Rewriter& rewriter, const Array& x, const Array& gain,
                              const FftRow& row);

}  // namespace lazuli::graph
