// Small steps that transforms and filters share. Like the primitives, they trust their arguments.
#pragma once

#include <cstdint>

#include "lazuli/array.hpp"

namespace lazuli::graph {

/// The position of each element of `x` along `axis`, shaped to broadcast to `x`.
Array positions(const Array& x, int axis);

/// `x` cut or padded with zeros to `extent` along `axis`.
Array resized(const Array& x, int axis, std::int64_t extent);

/// From the bins 0 to `length / 2`, a view whose element `k` is bin `min(k, length - k)`.
Array mirrored_to(const Array& half, int axis, std::int64_t length);

/// Half a spectrum without the imaginary parts of bin 0 and of the Nyquist bin. `bins` has the
/// number of each element's bin.
Array with_real_ends(const Array& x, const Array& bins, std::int64_t length);

}  // namespace lazuli::graph
