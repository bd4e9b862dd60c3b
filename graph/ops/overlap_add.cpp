#include "graph/ops/overlap_add.hpp"

#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::graph {

/// Up to this many frames that overlap are added one by one, which a transform's kernel can do.
constexpr std::int64_t most_added_frames = 8;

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

}  // namespace lazuli::graph
