// Recursive filters, and their responses. A section is a recurrence on its last two outputs, which
// runs in parallel along the signal. It does so in float64: with poles near the unit circle, the
// powers of its matrix lose too many digits for float32.
#include <numbers>

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

/// `x` along `axis`, `by` samples later.
Array delayed(const Array& x, int axis, std::int64_t by) {
  return resized(pad(x, {{by, 0}}, {.axes = axis}), axis, x.shape(axis));
}

/// Its state is that of the transposed direct form, as SciPy's is.
Filtered through_section(const Array& section, const Array& x, int axis,
                         const std::optional<Array>& state) {
  const Array b0 = section(0), b1 = section(1), b2 = section(2), a1 = section(4), a2 = section(5);
  const std::int64_t length = x.shape(axis);
  Array driven = b0 * x + b1 * delayed(x, axis, 1) + b2 * delayed(x, axis, 2);
  if (state) rebind(driven, driven + resized(*state, axis, length));
  const auto everywhere = [&](const Array& value) {
    return broadcast(cast(value, type_of(x)), shape_of(x));
  };
  const Array zero = filled(x.shape(), 0, type_of(x), device_of(x)),
              one = filled(x.shape(), 1, type_of(x), device_of(x));
  const Array y =
      length == 1
          ? driven
          : recurrence({everywhere(-a1), everywhere(-a2), one, zero, driven, zero}, axis)[0];

  const auto term = [&](const Array& b, const Array& a, std::int64_t at) {
    return b * sliced(x, axis, at, 1) - a * sliced(y, axis, at, 1);
  };
  Array first = term(b1, a1, length - 1);
  if (length > 1 || state)
    rebind(first, first + (length > 1 ? term(b2, a2, length - 2) : sliced(*state, axis, 1, 1)));
  return {y, concatenate({first, term(b2, a2, length - 1)}, axis)};
}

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
  Array y = cast(x, wide);
  std::vector<Array> states;
  for (std::int64_t i = 0; i < sections.shape(0); ++i) {
    const auto state =
        options.state ? std::optional(cast((*options.state)(i), wide)) : std::nullopt;
    const Filtered next = through_section(rows(i), y, axis, state);
    rebind(y, next.output);
    states.push_back(next.state);
  }
  return {cast(y, dtype), cast(stack(states), dtype)};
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
