// The short-time Fourier transform and its inverse.

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/windows.hpp"
#include "graph/ops/overlap_add.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/fft.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

/// SciPy's `istft` takes an unset `nperseg` from the bins. Here the default cannot be told from a
/// given 256, so spectra that could be of either kind are refused.
std::int64_t segment_length(const StftOptions& options, std::int64_t bins) {
  const std::int64_t usual = StftOptions{}.nperseg, inferred = 2 * (bins - 1);
  if (options.nperseg != usual || options.nfft || std::holds_alternative<Array>(options.window) ||
      bins == usual || bins == 1)
    return options.nperseg;
  if (inferred > usual) {
    refuse("istft", bins, " bins need nperseg = ", inferred, ", or nfft = ", inferred,
           " if segments of ", usual, " were padded");
  }
  return inferred;
}

}  // namespace

Array stft(const Array& x, StftOptions options) {
  check_min_rank("stft", shape_of(x), 1);
  checked_new_axis("stft", 0, shape_of(x));
  if (x.shape(-1) == 0) refuse("stft", "the last axis of shape ", shape_of(x), " has no samples");
  const Array signal = cast(x, promote(type_of(x), float32));
  const Array window = segment_window("stft", options.window, options.nperseg, signal, x.shape(-1));
  const std::int64_t size = window.size(), nfft = options.nfft.value_or(size);
  const std::int64_t hop = checked_hop("stft", size, options.noverlap, nfft);

  // Half a segment of zeros goes at each end, and then enough to fill the last segment.
  const std::int64_t spare = x.shape(-1) + size / 2 * 2 - size;
  const std::int64_t filling = (hop - spare % hop) % hop % size;
  const Array padded = pad(signal, {{size / 2, size / 2 + filling}}, {.axes = -1});
  const Array frames = scaled(sliding_window(padded, size, hop), window / sum(window));
  return swapaxes((is_complex(type_of(x)) ? lazuli::fft : rfft)(frames, {.n = nfft}), -1, -2);
}

Array istft(const Array& spectra, StftOptions options) {
  check_min_rank("istft", shape_of(spectra), 2);
  checked_new_axis("istft", 0, shape_of(spectra));
  const std::int64_t bins = spectra.shape(-2), count = spectra.shape(-1);
  if (bins == 0 || count == 0) refuse("istft", "shape ", shape_of(spectra), " has no spectra");
  const Array rows = swapaxes(cast(spectra, complex_type(library_type(type_of(spectra)))), -1, -2);
  const Array window =
      segment_window("istft", options.window, segment_length(options, bins), rows, max_elements);
  const std::int64_t size = window.size();
  const std::int64_t nfft =
      options.nfft.value_or(bins == size || 2 * bins - 1 == size ? size : 2 * (bins - 1));
  const std::int64_t hop = checked_hop("istft", size, options.noverlap, nfft);
  if (hop > size) refuse("istft", "noverlap = ", size - hop, " leaves gaps between the segments");

  const bool is_two_sided = bins == nfft && bins > 2;
  const Array frames = (is_two_sided ? ifft : irfft)(rows, {.n = nfft});
  const Array added =
      overlap_added(scaled(resized(frames, rows.ndim() - 1, size), window * sum(window)), hop);
  const Array weight = overlap_added(broadcast_to(square(window), {count, size}), hop);
  const Array signal = scaled(added, 1 / where(weight > 1e-10, weight, 1));
  return sliced(signal, signal.ndim() - 1, size / 2, weight.size() - size / 2 * 2);
}

}  // namespace lazuli::dsp
