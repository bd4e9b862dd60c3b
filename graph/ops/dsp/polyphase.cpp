#include "graph/ops/dsp/polyphase.hpp"

#include <numeric>

#include "graph/lazy/seam.hpp"
#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/fft.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {
namespace {

/// The outputs of one round of a resampler, in `count` groups of `size`. A group shares a window of
/// `width` samples, with zeros round each output's taps. The windows start `step` apart.
struct Groups {
  std::int64_t count, size, step, width;

  std::int64_t span() const { return (count - 1) * step + width; }
  /// For each of `outputs`. If the groups make more than those, a copy must drop the rest.
  double cost(std::int64_t outputs) const {
    const auto products = static_cast<double>(count * (size + graph::tuning::resampled_load_cost)) *
                          static_cast<double>(width);
    return products / static_cast<double>(outputs) +
           (count * size == outputs ? 0 : 2 * graph::tuning::memory_cost);
  }
};

/// For `outputs` of `depth` taps each. The step is rounded down, so the last groups drift from
/// their windows, which have to be that much wider.
Groups cheapest_groups(const graph::Resampling& rates, std::int64_t outputs, std::int64_t depth) {
  const auto of_size = [&](std::int64_t size) {
    const std::int64_t count = (outputs - 1) / size + 1;
    const std::int64_t step = count == 1 ? 1 : size * rates.down / rates.up;
    const std::int64_t last = (rates.first % rates.up + (count * size - 1) * rates.down) / rates.up;
    return Groups{count, size, step, last - (count - 1) * step + depth};
  };
  constexpr std::int64_t unit = graph::tuning::resampled_group_step;
  Groups best = of_size(outputs);
  for (std::int64_t size = unit; size < outputs; size += std::max(unit, size / 4 / unit * unit)) {
    const Groups groups = of_size(size);
    if (groups.step > 0 && groups.cost(outputs) < best.cost(outputs)) best = groups;
  }
  return best;
}

/// From samples (signals, rounds, groups, width) and weights (groups, size, width).
Array by_matrix_products(const Array& samples, const Array& weights) {
  return swapaxes(matmul(swapaxes(samples, 1, 2), swapaxes(weights, 1, 2)), 1, 2);
}

}  // namespace

// The output at `place` is the window that ends at sample `place / up`, times phase `place % up` of
// the taps. The phases come round every `period` outputs, which are `hop` samples on.
Array graph::polyphase(const Array& taps, const Array& x, int axis, const Resampling& rates) {
  const auto [up, down, first, count] = rates;
  const DType dtype = filtered_type(taps, x);
  const int last = x.ndim() - 1;
  const std::int64_t depth = (taps.size() + up - 1) / up;
  const std::int64_t period = up / std::gcd(up, down), hop = down / std::gcd(up, down);
  const std::int64_t rounds = (count - 1) / period + 1, own = std::min(period, count);
  Groups groups = cheapest_groups(rates, own, depth);
  const bool is_shared = groups.width <= tuning::most_shared_window_factor * depth;
  if (!is_shared) groups = {1, own, 1, (first % up + (own - 1) * down) / up + depth};
  const Array places = graph::iota(groups.count * groups.size, device_of(x)) * down + first % up;
  const Array starts = with_unit_axes(floor_divide(places, up), 1);
  const Array phases =
      flip(reshaped(resized(in_precision(taps, dtype), 0, depth * up), {depth, up}).T(), 1);
  const Array bank = period == 1 ? sliced(phases, 0, first % up, 1) : take(phases, places % up);

  const std::int64_t span = groups.span();
  const Array signal =
      pad(reshaped(moveaxis(cast(x, dtype), axis, last), {x.size() / x.shape(axis), x.shape(axis)}),
          {{depth - 1, 0}}, {.axes = 1});
  const std::int64_t reach = (rounds - 1) * hop + span;
  const Array windows = sliding_window(
      sliced(resized(signal, 1, first / up + reach), 1, first / up, reach), span, hop);
  const auto products = [&](const Array& samples, const Array& weights) {
    const Shape all = broadcast_shapes("upfirdn", samples.shape(), weights.shape());
    return sum(
        is_complex(type_of(weights)) ? samples * weights : scaled(broadcast(samples, all), weights),
        -1);
  };
  Array y;
  if (is_shared) {
    const Array group = floor_divide(graph::iota(places.size(), device_of(x)), groups.size);
    const Array tap =
        graph::iota(groups.width, device_of(x)) - (starts - with_unit_axes(group, 1) * groups.step);
    const Array shifted =
        period == 1 ? bank : where((tap >= 0) & (tap < depth), gather(bank, tap, 1), 0);
    const Array samples = sliding_window(windows, groups.width, groups.step);
    const Array weights = reshaped(shifted, {groups.count, groups.size, groups.width});
    // The CPU's kernels have no tiles. OpenBLAS has, but needs a copy of the windows.
    const bool uses_library =
        !seam::is_gpu(device_of(x)) && groups.size > 1 &&
        groups.count * groups.width <= tuning::most_shared_window_factor * hop;
    const Array grouped = uses_library ? by_matrix_products(samples, weights)
                                       : products(with_unit_axes(samples, 3), weights);
    y = sliced(reshaped(grouped, {signal.shape(0), rounds, places.size()}), 2, 0, own);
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
