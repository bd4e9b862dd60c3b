#include "graph/ops/dsp/polyphase.hpp"

#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/fft.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {

// The output at `place` is the window that ends at sample `place / up`, times phase `place % up` of
// the taps.
Array graph::polyphase(const Array& taps, const Array& x, int axis, const Resampling& rates) {
  const auto [up, down, first, count] = rates;
  const DType dtype = filtered_type(taps, x);
  const int last = x.ndim() - 1;
  const std::int64_t depth = (taps.size() + up - 1) / up;
  const Array phases =
      flip(reshaped(resized(in_precision(taps, dtype), 0, depth * up), {depth, up}).T(), 1);
  const Array signal = pad(moveaxis(cast(x, dtype), axis, last), {{depth - 1, 0}}, {.axes = last});
  const Array covered = resized(signal, last, (first + (count - 1) * down) / up + depth);
  const Array windows = sliding_window(covered, depth);
  if (down % up == 0)
    return moveaxis(
        sum(sliced(windows, last, first / up, count, down / up) * phases(first % up), -1), last,
        axis);
  const Array places = graph::iota(count, device_of(x)) * down + first;
  return moveaxis(
      sum(take(windows, floor_divide(places, up), last) * take(phases, places % up), -1), last,
      axis);
}

Array dsp::upfirdn(const Array& taps, const Array& x, std::int64_t up, std::int64_t down,
                   int axis) {
  using namespace graph;
  constexpr std::string_view name = "upfirdn";
  check_taps(name, "the taps", taps, x);
  check_rates(name, up, down);
  const int along = signal_axis(name, x, axis);
  checked_new_axis(name, 0, shape_of(x));
  const std::int64_t raised =
      checked_sum(name, checked_product(name, x.shape(along) - 1, up), taps.size());
  return polyphase(taps, x, along, {up, down, 0, (raised - 1) / down + 1});
}

Array dsp::channelize(const Array& taps, const Array& x, std::int64_t channels) {
  using namespace graph;
  constexpr std::string_view name = "channelize";
  check_taps(name, "the taps", taps, x);
  if (channels < 1) refuse(name, "there must be at least 1 channel, but there are ", channels);
  const int last = signal_axis(name, x, -1);
  if (x.ndim() + 2 > max_rank)
    refuse(name, "shape ", shape_of(x), " has over ", max_rank - 2, " axes");
  const DType dtype = filtered_type(taps, x);
  const std::int64_t depth = (checked_sum(name, taps.size(), channels) - 1) / channels,
                     span = depth * channels;
  const Array windows =
      sliding_window(pad(cast(x, dtype), {{span - 1, 0}}, {.axes = last}), span, channels);
  const Shape shape = spliced(windows.shape(), last + 1, 1, {depth, channels});
  const Array bank = reshaped(resized(in_precision(taps, dtype), 0, span), {depth, channels});
  const Array phases = sum(reshaped(flip(windows, -1), shape) * bank, -2);
  return swapaxes(ifft(phases, {.norm = Norm::forward}), -1, -2);
}

}  // namespace lazuli
