// The filters that design themselves, or that must read their coefficients on the host.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "graph/ops/dsp/polyphase.hpp"
#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"
#include "runtime/dsp/design.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

std::vector<Section> on_host(std::string_view name, const Array& sections) {
  check_sections(name, sections);
  check_real(name, type_of(sections));
  const std::vector<double> values = sections.to_vector<double>();
  std::vector<Section> rows(values.size() / 6);
  for (std::size_t i = 0; i < values.size(); ++i)
    rows[i / 6].at(i % 6) = values[i] / values[i / 6 * 6 + 3];
  return rows;
}

Array steady_state(std::string_view name, const std::vector<Section>& sections) {
  std::vector<double> state;
  double input = 1;
  for (const auto& [b0, b1, b2, a0, a1, a2] : sections) {
    const double output = input * (b0 + b1 + b2) / (a0 + a1 + a2);
    if (!std::isfinite(output))
      refuse(name, "section ", state.size() / 2, " has no finite gain for a constant signal");
    state.insert(state.end(), {output - b0 * input, b2 * input - a2 * output});
    input = output;
  }
  return array(state, {sections.size(), 2});
}

/// `pass` filters along the axis, from the state that its signal's first sample would leave for
/// ever.
Array there_and_back(std::string_view name, const Array& x, int axis, std::int64_t edge,
                     const std::function<Array(const Array& signal, const Array& first)>& pass) {
  checked_new_axis(name, 0, shape_of(x));
  const std::int64_t length = x.shape(axis);
  if (length <= edge)
    refuse(name, "this filter needs over ", edge, " samples, but axis ", axis, " of shape ",
           shape_of(x), " has ", length);
  const Array signal = cast(x, library_type(type_of(x)));
  // Each end is extended by turning the signal about its last sample.
  const auto turned = [&](std::int64_t end, std::int64_t from) {
    return 2 * sliced(signal, axis, end, 1) - sliced(signal, axis, from, edge, -1);
  };
  const auto reversed = [&](const Array& y) { return flip(pass(y, sliced(y, axis, 0, 1)), axis); };
  const Array extended =
      concatenate({turned(0, edge), signal, turned(length - 1, length - 2)}, axis);
  return sliced(reversed(reversed(extended)), axis, edge, length);
}

Array through_sections_twice(std::string_view name, const std::vector<Section>& sections,
                             const Array& x, int axis) {
  const auto first_order = [&](int coefficient) {
    return std::ranges::count(sections, 0.0,
                              [=](const Section& section) { return section.at(coefficient); });
  };
  const std::int64_t edge =
      3 * (2 * std::ssize(sections) + 1 - std::min(first_order(2), first_order(5)));
  const int along = checked_axis(name, axis, shape_of(x));
  const DeviceScope scope(device_of(x));
  const Array coefficients = array_of(sections), steady = steady_state(name, sections);
  return there_and_back(name, x, along, edge, [&](const Array& y, const Array& first) {
    const Array state =
        with_unit_axes(with_unit_axes(steady, 2, x.ndim() - along - 1), 1, along) * first;
    return sosfilt(coefficients, y, {.axis = along, .state = state}).output;
  });
}

}  // namespace

Array sosfilt_zi(const Array& sections) {
  const DeviceScope scope(device_of(sections));
  return steady_state("sosfilt_zi", on_host("sosfilt_zi", sections));
}

Array sosfiltfilt(const Array& sections, const Array& x, int axis) {
  check_same_device("sosfiltfilt", sections, x);
  return through_sections_twice("sosfiltfilt", on_host("sosfiltfilt", sections), x, axis);
}

Array filtfilt(const Array& b, const Array& a, const Array& x, int axis) {
  check_taps("filtfilt", "b", b, x);
  check_taps("filtfilt", "a", a, x);
  const int along = checked_axis("filtfilt", axis, shape_of(x));
  const Array steady = with_unit_axes(lfilter_zi(b, a), 1, x.ndim() - along - 1);
  return there_and_back("filtfilt", x, along, 3 * std::max(a.size(), b.size()),
                        [&](const Array& y, const Array& first) {
                          return lfilter(b, a, y, {.axis = along, .state = steady * first}).output;
                        });
}

Array decimate(const Array& x, std::int64_t factor, int axis) {
  if (factor < 1) refuse("decimate", "the factor must be at least 1, but is ", factor);
  const int along = signal_axis("decimate", x, axis);
  const auto sections =
      design_sections(8, 0.05, {0.8 / static_cast<double>(factor)}, Band::lowpass);
  return sliced(through_sections_twice("decimate", sections, x, along), along, 0,
                (x.shape(along) - 1) / factor + 1, factor);
}

Array resample_poly(const Array& x, std::int64_t up, std::int64_t down, int axis) {
  constexpr std::string_view name = "resample_poly";
  constexpr std::int64_t most_rate = 1 << 20;
  check_rates(name, up, down);
  const int along = signal_axis(name, x, axis);
  checked_new_axis(name, 0, shape_of(x));
  const std::int64_t common = std::gcd(up, down);
  up /= common;
  down /= common;
  const std::int64_t rate = std::max(up, down), half = 10 * std::min(rate, most_rate);
  if (rate > most_rate)
    refuse(name, "in lowest terms, ", up, " / ", down, " has a term over ", most_rate);
  if (rate == 1) return x;

  const DeviceScope scope(device_of(x));
  const Array lowpass = kaiser(2 * half + 1, 5, {.periodic = false, .dtype = float64}) *
                        sinc((arange(2 * half + 1) - half) / rate);
  const Array taps = lowpass * (up / sum(lowpass));
  const std::int64_t count = (checked_product(name, x.shape(along), up) + down - 1) / down;
  return polyphase(taps, x, along, {up, down, half, count});  // `half` is the filter's delay
}

}  // namespace lazuli::dsp
