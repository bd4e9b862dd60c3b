#include "graph/ops/dsp/polyphase.hpp"

#include <numeric>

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
// the taps. The phases come round every `period` outputs, which are `hop` samples on.
Array graph::polyphase(const Array& taps, const Array& x, int axis, const Resampling& rates) {
  const auto [up, down, first, count] = rates;
  const DType dtype = filtered_type(taps, x);
  const int last = x.ndim() - 1;
  const std::int64_t depth = (taps.size() + up - 1) / up;
  const std::int64_t period = up / std::gcd(up, down), hop = down / std::gcd(up, down);
  const std::int64_t rounds = (count - 1) / period + 1, own = std::min(period, count);
  const Array places = graph::iota(own, device_of(x)) * down + first % up;
  const Array starts = with_unit_axes(floor_divide(places, up), 1);
  const Array phases =
      flip(reshaped(resized(in_precision(taps, dtype), 0, depth * up), {depth, up}).T(), 1);
  const Array bank = period == 1 ? sliced(phases, 0, first % up, 1) : take(phases, places % up);

  const std::int64_t span = (first % up + (own - 1) * down) / up + depth;
  const Array signal =
      pad(reshaped(moveaxis(cast(x, dtype), axis, last), {x.size() / x.shape(axis), x.shape(axis)}),
          {{depth - 1, 0}}, {.axes = 1});
  const std::int64_t reach = (rounds - 1) * hop + span;
  const Array windows = sliding_window(
      sliced(resized(signal, 1, first / up + reach), 1, first / up, reach), span, hop);
  const auto products = [&](const Array& samples, const Array& weights) {
    return sum(is_complex(type_of(weights))
                   ? samples * weights
                   : scaled(broadcast(samples, with_extent(samples.shape(), 2, own)), weights),
               -1);
  };
  Array y;
  if (span <= tuning::most_shared_window_factor * depth) {
    // The windows of a round nearly coincide, so its outputs share one, with zeros round their
    // taps.
    const Array tap = graph::iota(span, device_of(x)) - starts;
    const Array shifted =
        period == 1 ? bank : where((tap >= 0) & (tap < depth), gather(bank, tap, 1), 0);
    y = products(with_unit_axes(windows, 2), shifted);
  } else {
    y = products(take(sliding_window(windows, depth), squeeze(starts, 1), 2), bank);
  }
  const Shape shape = with_extent(moveaxis(x, axis, last).shape(), last, count);
  return moveaxis(reshaped(sliced(reshaped(y, {y.shape(0), rounds * own}), 1, 0, count), shape),
                  last, axis);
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
