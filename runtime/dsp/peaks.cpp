// Peaks and their prominences, as scipy.signal defines them.
#include <cmath>
#include <vector>

#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/scattering.hpp"
#include "lazuli/lazuli.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

Array selected(const Array& peaks, const Array& wanted) { return take(peaks, flatnonzero(wanted)); }

/// A top ends where the signal falls, if the change before that was a rise.
Array local_maxima(const Array& x, std::optional<double> height) {
  const Array before = x(Slice{0, -2}), here = x(Slice{1, -1}), after = x(Slice{2, {}});
  // Twice the position of the latest change, and 1 more for a rise.
  const Array change =
      cummax(where(here != before, 2 * (arange(here.size()) + 1) + (here > before), 0), 0);
  Array is_end = change % 2 == 1 && here > after;
  if (height) is_end = is_end && cast(here, float64) >= *height;
  const Array ends = flatnonzero(is_end);
  return floor_divide(floor_divide(take(change, ends), 2) + ends + 1, 2);
}

/// From the highest down, each peak that is left removes those near it. Every choice hangs on the
/// earlier ones, so the host makes them.
Array spaced_out(const Array& x, const Array& peaks, std::int64_t distance) {
  const auto order = flip(argsort(take(x, peaks)), 0).to_vector<std::int64_t>();
  const auto places = peaks.to_vector<std::int64_t>();
  std::vector<std::uint8_t> kept(places.size(), 1);
  for (const std::int64_t i : order) {
    if (kept[i] == 0) continue;
    for (std::int64_t k = i - 1; k >= 0 && places[i] - places[k] < distance; --k) kept[k] = 0;
    for (std::int64_t k = i + 1; k < peaks.size() && places[k] - places[i] < distance; ++k)
      kept[k] = 0;
  }
  return selected(peaks, array(kept));
}

/// The least sample between each peak and the nearest one before it that is higher, or NaN.
///
/// The search skips aligned blocks of 1, 2, 4... samples that hold nothing higher, and then blocks
/// of falling sizes, so it takes 2 log n steps however far it goes.
Array lowest_before(const Array& x, const Array& peaks) {
  std::vector<Array> highs{x}, lows{x};
  while (highs.back().size() > 1) {
    const Slice even{0, -1, 2}, odd{1, {}, 2};
    highs.push_back(maximum(highs.back()(even), highs.back()(odd)));
    lows.push_back(minimum(lows.back()(even), lows.back()(odd)));
    eval(highs.back(), lows.back());
  }
  const Array height = take(x, peaks);
  Array lowest = height, reached = peaks;
  const auto skip_block = [&](std::size_t level, bool rising) {
    const std::int64_t size = std::int64_t{1} << level;
    const Array block = maximum((reached >> level) - 1, 0);
    const Array fits =
        rising ? (reached & (2 * size - 1)) == size : reached > 0 && (reached & (size - 1)) == 0;
    const Array skips = fits && take(highs[level], block) <= height;
    lowest = where(skips, minimum(lowest, take(lows[level], block)), lowest);
    reached = where(skips, reached - size, reached);
  };
  for (std::size_t level = 0; level < highs.size(); ++level) skip_block(level, true);
  for (std::size_t level = highs.size(); level-- > 0;) skip_block(level, false);
  return cast(lowest, float64);
}

void check_real_signal(std::string_view name, const Array& x) {
  check_vector(name, "the signal", shape_of(x));
  check_real(name, type_of(x));
}

}  // namespace

Array peak_prominences(const Array& x, const Array& peaks) {
  constexpr std::string_view name = "peak_prominences";
  check_real_signal(name, x);
  check_same_device(name, x, peaks);
  check_vector(name, "the peaks", shape_of(peaks));
  if (peaks.size() == 0) return cast(peaks, float64);
  check_indices(name, x, peaks);
  const Array places = cast(peaks, int64);
  if (const Array outside = places < 0 || places >= x.size(); any(outside).item<bool>())
    refuse(name, "peak ", take(places, argmax(outside)).item<std::int64_t>(), " is outside ",
           x.size(), " samples");
  return cast(take(x, places), float64) -
         maximum(lowest_before(x, places), lowest_before(flip(x, 0), x.size() - 1 - places));
}

Array find_peaks(const Array& x, PeakOptions options) {
  constexpr std::string_view name = "find_peaks";
  check_real_signal(name, x);
  if (options.distance < 1)
    refuse(name, "the distance must be at least 1, but is ", options.distance);
  if (std::isnan(options.height.value_or(0)) || std::isnan(options.prominence.value_or(0)))
    refuse(name, "the height and the prominence must not be NaN");
  const DeviceScope scope(device_of(x));
  if (x.size() < 3) return arange(0);
  eval(x);
  Array peaks = local_maxima(x, options.height);
  // No two peaks are next to each other.
  if (options.distance > 2) peaks = spaced_out(x, peaks, options.distance);
  if (options.prominence)
    peaks = selected(peaks, peak_prominences(x, peaks) >= *options.prominence);
  return peaks;
}

}  // namespace lazuli::dsp
