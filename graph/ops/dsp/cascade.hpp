// Second-order sections in a row, in parallel along the signal.
//
// The signal is cut into blocks, and a thread takes the samples of one block in order, as SciPy
// does those of the whole. It needs the state at its block's start. A filter is linear, so that is
//
//   start[k + 1] = transition * start[k] + (the state that block k leaves, from zero)
//
// So the blocks are filtered twice, with a short recurrence between.
#pragma once

#include "lazuli/dsp/filtering.hpp"

namespace lazuli::graph {

/// `sosfilt`, for sections whose `a0` is 1 and a signal with elements. It computes in the type of
/// `state`, which should be 64 bits wide: with poles near the unit circle, the powers of the
/// transition lose too many digits for float32. The output has the type `dtype`.
dsp::Filtered cascade(const Array& sections, const Array& x, int axis, const Array& state,
                      DType dtype);

}  // namespace lazuli::graph
