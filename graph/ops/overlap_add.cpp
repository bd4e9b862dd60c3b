#include "graph/ops/overlap_add.hpp"

#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::graph {

/// Up to this many frames that overlap are added one by one, which a transform's kernel can do.
constexpr std::int64_t most_added_frames = 8;

Array hops_that_meet(const Array& frames, std::int64_t hop) {
  const int time = frames.ndim() - 2, within = time + 1;
  const std::int64_t hops = (frames.shape(within) + hop - 1) / hop;
  const Array padded = pad(resized(frames, within, hops * hop), hops - 1, {.axes = time});
  // With each frame's hops backwards in one list, those that land together are `hops + 1` apart.
  const Shape split = spliced(padded.shape(), within, 1, {hops, hop});
  const Array listed = reshaped(flip(reshaped(padded, split), within),
                                spliced(split, time, 2, {split[time] * hops}));
  Slicing diagonals = whole(with_extent(listed.shape(), time, frames.shape(time) + hops - 1));
  diagonals.step[time] = hops;
  diagonals.add_axis(hops, time, hops + 1);
  return strided(listed, diagonals);
}

Array overlap_added(const Array& frames, std::int64_t hop) {
  const int time = frames.ndim() - 2, within = time + 1;
  const std::int64_t count = frames.shape(time), size = frames.shape(within);
  const std::int64_t hops = (size + hop - 1) / hop;
  Array total;
  if (hops <= most_added_frames) {
    const Array whole_hops = resized(frames, within, hops * hop);
    for (std::int64_t k = 0; k < hops; ++k) {
      const Array moved =
          pad(sliced(whole_hops, within, k * hop, hop), {{k, hops - 1 - k}}, {.axes = time});
      rebind(total, k == 0 ? moved : total + moved);
    }
  } else {
    total = sum(hops_that_meet(frames, hop), -1);
  }
  Shape signal = without_axes(sliced(total, within, 0, 1), axis_bit(within)).shape();
  signal.set(time, signal[time] * hop);
  return sliced(reshaped(total, signal), time, 0, (count - 1) * hop + size);
}

}  // namespace lazuli::graph
