// Recursive filters, and their responses.
#include <numbers>

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/cascade.hpp"
#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

Array frequencies_of(std::string_view name, std::int64_t count, Device device) {
  if (count < 0) refuse(name, "the number of frequencies must be at least 0, but is ", count);
  check_shape(name, {count});
  return cast(graph::iota(count, device), float64) *
         (std::numbers::pi / static_cast<double>(count));
}

/// The polynomials along the last axis, in one sample's delay at each frequency.
Array gain_at(const Array& frequencies, const Array& coefficients) {
  const Array delays = graph::iota(coefficients.shape(-1), device_of(coefficients));
  const Array turns = polar(1.0, -expand_dims(frequencies, 1) * delays);
  return sum(expand_dims(coefficients, -2) * turns, -1);
}

}  // namespace

Filtered sosfilt(const Array& sections, const Array& x, FilterOptions options) {
  constexpr std::string_view name = "sosfilt";
  check_same_device(name, sections, x);
  check_sections(name, sections);
  const int axis = checked_axis(name, options.axis, shape_of(x));
  checked_new_axis(name, 0, shape_of(x));
  const Shape state_shape = spliced(with_extent(x.shape(), axis, 2), 0, 0, {sections.shape(0)});
  DType dtype = filtered_type(sections, x);
  if (options.state) dtype = checked_state(name, *options.state, state_shape, x, dtype);
  if (x.size() == 0)
    return {cast(x, dtype), options.state ? cast(*options.state, dtype)
                                          : filled(state_shape, 0, dtype, device_of(x))};

  const DType wide = promote(dtype, float64);
  const Array given = in_precision(sections, wide), rows = given / sliced(given, 1, 3, 1);
  const Array state =
      options.state ? cast(*options.state, wide) : filled(state_shape, 0, wide, device_of(x));
  const std::int64_t count = sections.shape(0);
  const std::int64_t groups = (count - 1) / tuning::most_swept_sections + 1;
  Array y = x;
  std::vector<Array> states;
  for (std::int64_t group = 0; group < groups; ++group) {
    const std::int64_t first = count * group / groups, size = count * (group + 1) / groups - first;
    const Filtered next =
        cascade(sliced(rows, 0, first, size), y, axis, sliced(state, 0, first, size),
                group + 1 == groups ? dtype : wide);
    rebind(y, next.output);
    states.push_back(next.state);
  }
  return {y, cast(concatenate(states), dtype)};
}

Response freqz(const Array& b, const Array& a, std::int64_t count) {
  check_same_device("freqz", b, a);
  check_vector("freqz", "b", shape_of(b));
  check_vector("freqz", "a", shape_of(a));
  const Array frequencies = frequencies_of("freqz", count, device_of(b));
  return {frequencies, gain_at(frequencies, b) / gain_at(frequencies, a)};
}

Response sosfreqz(const Array& sections, std::int64_t count) {
  check_sections("sosfreqz", sections);
  const Array frequencies = frequencies_of("sosfreqz", count, device_of(sections));
  const auto gain = [&](int first) { return gain_at(frequencies, sliced(sections, 1, first, 3)); };
  return {frequencies, prod(gain(0) / gain(3), 0)};
}

}  // namespace lazuli::dsp
