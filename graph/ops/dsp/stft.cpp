// The short-time Fourier transform and its inverse.

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/windows.hpp"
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

/// Up to this many frames that overlap are added one by one, which a transform's kernel can do.
constexpr std::int64_t most_added_frames = 8;

/// Frames along the last axis but one, added into a signal in which they start `hop` apart.
Array overlap_added(const Array& frames, std::int64_t hop) {
  const int time = frames.ndim() - 2, within = time + 1;
  const std::int64_t count = frames.shape(time), size = frames.shape(within);
  const std::int64_t hops = (size + hop - 1) / hop;
  const Array whole_hops = resized(frames, within, hops * hop);
  Array total;
  if (hops <= most_added_frames) {
    for (std::int64_t k = 0; k < hops; ++k) {
      const Array moved =
          pad(sliced(whole_hops, within, k * hop, hop), {{k, hops - 1 - k}}, {.axes = time});
      rebind(total, k == 0 ? moved : total + moved);
    }
  } else {
    // With all the hops in one list, those that land together are `hops - 1` apart.
    Shape listed = frames.shape();
    listed.set(time, (count + 2 * (hops - 1)) * hops);
    listed.set(within, hop);
    const Array all = reshaped(pad(whole_hops, hops - 1, {.axes = time}), listed);
    const Array reach = sliced(all, time, hops - 1, listed[time] - (hops - 1));
    const Array windows = sliding_window(reach, (hops - 1) * (hops - 1) + 1, hops, time);
    total = sum(sliced(windows, within + 1, 0, hops, hops - 1), -1);
  }
  Shape signal = without_axes(sliced(total, within, 0, 1), axis_bit(within)).shape();
  signal.set(time, signal[time] * hop);
  return sliced(reshaped(total, signal), time, 0, (count - 1) * hop + size);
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
  const Array window = segment_window("istft", options.window, options.nperseg, rows, max_elements);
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
