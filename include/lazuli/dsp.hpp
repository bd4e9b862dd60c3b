// Signal tools with the meanings of scipy.signal, composed from other operations so that they fuse.
#pragma once

#include "lazuli/dsp/design.hpp"
#include "lazuli/dsp/filtering.hpp"
#include "lazuli/dsp/images.hpp"
#include "lazuli/dsp/peaks.hpp"
#include "lazuli/dsp/spectra.hpp"
#include "lazuli/dsp/windows.hpp"
