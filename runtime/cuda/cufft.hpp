// Transforms through cuFFT. A routine owns its plan, and the plan owns no work area, so that one
// plan can serve several streams.
#pragma once

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime::cuda {

Routine prepare_fft(const graph::FftCall& call);

}  // namespace lazuli::runtime::cuda
