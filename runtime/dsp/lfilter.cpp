// A filter that is given as two polynomials. The numerator is a convolution. The denominator is
// taken apart into its poles, since the powers of one large matrix would lose most of their digits.
// A long one, such as a plucked string's, is taken a block of samples at a time.
#include <algorithm>
#include <complex>
#include <limits>
#include <numeric>
#include <optional>

#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/function.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;
using Precise = std::complex<long double>;
using Coefficients = std::vector<std::complex<double>>;

/// One root of a polynomial whose highest coefficient comes first, by Laguerre's method. From 0 it
/// finds a small one, and dividing those out first is stable.
std::optional<Precise> small_root(const std::vector<Precise>& polynomial) {
  constexpr int most_steps = 1000;
  const auto degree = static_cast<long double>(polynomial.size() - 1);
  Precise z = 0;
  for (int step = 1; step < most_steps; ++step) {
    Precise value = 0, slope = 0, bend = 0;
    long double size = 0;
    for (const Precise coefficient : polynomial) {
      bend = bend * z + 2.0L * slope;
      slope = slope * z + value;
      value = value * z + coefficient;
      size = size * std::abs(z) + std::abs(value);
    }
    if (std::abs(value) <= 2 * std::numeric_limits<long double>::epsilon() * size) return z;
    const Precise g = slope / value;
    const Precise spread = std::sqrt((degree - 1) * (degree * (g * g - bend / value) - g * g));
    const Precise larger = std::abs(g + spread) > std::abs(g - spread) ? g + spread : g - spread;
    // A flat spot gives no direction, and a shorter step now and then breaks a cycle.
    const Precise move = larger == 0.0L ? std::polar(1.0L, 1.0L * step) : degree / larger;
    z -= step % 10 == 0 ? move * (1.0L / (2 + step / 10 % 7)) : move;
  }
  return {};
}

/// Whether a real polynomial vanishes at `x`, but for rounding.
bool is_root(const std::vector<Precise>& polynomial, long double x) {
  long double value = 0, size = 0;
  for (const Precise coefficient : polynomial) {
    value = value * x + coefficient.real();
    size = size * std::abs(x) + std::abs(value);
  }
  return std::abs(value) <= 8 * std::numeric_limits<long double>::epsilon() * size;
}

/// Sections that divide by `a`. Those of a real `a` are real.
std::optional<Array> sections_of_poles(const Array& a, const Coefficients& given) {
  std::vector<Precise> polynomial(given.begin(), given.end()), poles, paired;
  const bool is_real = !is_complex(type_of(a));
  const auto divide_out = [&](Precise pole, std::vector<Precise>& list) {
    for (std::size_t i = 1; i < polynomial.size(); ++i) polynomial[i] += pole * polynomial[i - 1];
    polynomial.pop_back();
    list.push_back(pole);
  };
  while (polynomial.size() > 1) {
    const std::optional<Precise> found = small_root(polynomial);
    if (!found) return {};
    const Precise pole = *found;
    if (!is_real || polynomial.size() == 2 || is_root(polynomial, pole.real())) {
      divide_out(is_real ? pole.real() : pole, poles);
      continue;
    }
    divide_out(pole, paired);
    divide_out(std::conj(pole), paired);
    for (Precise& coefficient : polynomial) coefficient.imag(0);
  }
  paired.insert(paired.end(), poles.begin(), poles.end());
  paired.resize((paired.size() + 1) / 2 * 2);
  std::vector<std::complex<double>> rows;
  for (std::size_t i = 0; i < paired.size(); i += 2) {
    rows.insert(rows.end(), {1, 0, 0, 1, std::complex<double>(-paired[i] - paired[i + 1]),
                             std::complex<double>(paired[i] * paired[i + 1])});
  }
  const DeviceScope scope(device_of(a));
  const Array sections = array(rows, {-1, 6});
  return is_real ? real(sections) : sections;
}

Array as_section(const Array& b, const Array& a) {
  return with_rank(concatenate({resized(b, 0, 3), resized(a, 0, 3)}), 2);
}

/// The convolution where all the taps meet samples. Sums keep it causal: a transform would spread a
/// NaN, or the rounding of a huge sample, to earlier outputs.
Array through_taps(const Array& x, const Array& taps, int axis) {
  if (taps.size() <= tuning::most_causal_taps && x.ndim() < max_rank)
    return sum(sliding_window(x, taps.size(), 1, axis) * flip(taps, 0), -1);
  return convolve(x, reshaped(taps, along_axis(x.ndim(), axis, taps.size())), Mode::valid, axis);
}

/// What the last `order` values have yet to add to the samples after them.
Array owed(const Array& values, const Array& coefficients, int axis, std::int64_t order) {
  const Array latest =
      sliced(pad(values, {{order, 0}}, {.axes = axis}), axis, values.shape(axis), order);
  return through_taps(pad(latest, {{0, order - 1}}, {.axes = axis}),
                      sliced(resized(coefficients, 0, order + 1), 0, 1, order), axis);
}

/// The delays after which an output comes back.
std::vector<std::size_t> lags_of(const Coefficients& given) {
  std::vector<std::size_t> lags;
  for (std::size_t lag = 1; lag < given.size(); ++lag) {
    if (given[lag] != 0.0) lags.push_back(lag);
  }
  return lags;
}

/// The first `count` outputs of 1 over `a`, for an impulse.
Array impulse_response(const Array& a, const Coefficients& given, std::size_t count) {
  const std::vector<std::size_t> lags = lags_of(given);
  std::vector<Precise> response(count);
  response[0] = 1;
  for (std::size_t i = 1; i < count; ++i) {
    for (auto lag = lags.begin(); lag != lags.end() && *lag <= i; ++lag)
      response[i] -= Precise(given[*lag]) * response[i - *lag];
  }
  const DeviceScope scope(device_of(a));
  return cast(array(Coefficients(response.begin(), response.end())), type_of(a));
}

/// Within a block, dividing by `a` is a convolution with its impulse response. The block before
/// adds what it owes.
Array divided_by_blocks(const Array& x, const Array& a, const Coefficients& given, int axis) {
  const std::int64_t order = a.size() - 1, length = x.shape(axis);
  const std::int64_t block = std::min(std::max(order, tuning::most_causal_taps), length);
  const std::int64_t blocks = (length - 1) / block + 1, signals = x.size() / length;
  const Array response = impulse_response(a, given, static_cast<std::size_t>(block));
  const Array turned = moveaxis(x, axis, -1);
  const Array rows =
      reshaped(resized(turned, x.ndim() - 1, blocks * block), {signals, blocks, block});
  const auto step = [&](const Arrays& before, const Arrays& samples) {
    const Array driven = samples[0] - resized(owed(before[0], a, 1, order), 1, block);
    return Arrays{through_taps(pad(driven, {{block - 1, 0}}, {.axes = 1}), response, 1)};
  };
  const Array silence = filled({signals, block}, 0, type_of(x), device_of(x));
  const Array y = swapaxes(lazuli::scan(step, {silence}, {swapaxes(rows, 0, 1)})[0], 0, 1);
  return moveaxis(
      reshaped(sliced(reshaped(y, {signals, blocks * block}), 1, 0, length), turned.shape()), -1,
      axis);
}

/// `x` over the polynomial `a`, which starts with 1.
Array divided(const Array& x, const Array& a, int axis);

/// If every lag is a multiple of `step`, as an echo's is, then samples that are `step` apart make
/// signals of their own, with a short filter.
Array divided_by_phases(const Array& x, const Array& a, std::int64_t step, int axis) {
  const std::int64_t length = x.shape(axis), rounds = (length - 1) / step + 1;
  const Array whole_rounds = resized(x, axis, rounds * step);
  const std::int64_t before = element_count(axes_between(shape_of(x), 0, axis));
  const Array y = divided(whole_rounds.reshape({before, rounds, -1}),
                          sliced(a, 0, 0, (a.size() - 1) / step + 1, step), 1);
  return sliced(reshaped(y, whole_rounds.shape()), axis, 0, length);
}

Array divided(const Array& x, const Array& a, int axis) {
  if (a.size() == 1) return x;
  if (a.size() <= 3) return sosfilt(as_section(sliced(a, 0, 0, 1), a), x, {.axis = axis}).output;
  const auto given = a.to_vector<std::complex<double>>();
  if (!std::ranges::all_of(given,
                           [](std::complex<double> c) { return std::isfinite(std::abs(c)); }))
    refuse("lfilter", "a must be finite, and a[0] must not be 0");
  std::size_t step = 0;
  for (const std::size_t lag : lags_of(given)) step = std::gcd(step, lag);
  if (step == 0) return x;
  if (step > 1) return divided_by_phases(x, a, static_cast<std::int64_t>(step), axis);
  const auto sections =
      a.size() - 1 <= tuning::most_found_poles ? sections_of_poles(a, given) : std::nullopt;
  return sections ? sosfilt(*sections, x, {.axis = axis}).output
                  : divided_by_blocks(x, a, given, axis);
}

}  // namespace

Filtered lfilter(const Array& b, const Array& a, const Array& x, FilterOptions options) {
  constexpr std::string_view name = "lfilter";
  check_taps(name, "b", b, x);
  check_taps(name, "a", a, x);
  const int axis = checked_axis(name, options.axis, shape_of(x));
  const std::int64_t order = std::max(a.size(), b.size()) - 1, length = x.shape(axis);
  const Shape state_shape = with_extent(x.shape(), axis, order);
  DType dtype = promote(filtered_type(b, x), filtered_type(a, x));
  if (options.state) dtype = checked_state(name, *options.state, state_shape, x, dtype);
  const DType wide = a.size() == 1 ? dtype : promote(dtype, float64);
  const Array state =
      options.state ? cast(*options.state, wide) : filled(state_shape, 0, wide, device_of(x));
  if (x.size() == 0) return {cast(x, dtype), cast(state, dtype)};

  if (a.size() > 1 && order <= 2 && x.ndim() < max_rank) {
    const Array pair = with_unit_axes(resized(state, axis, 2), 0);
    const Filtered y = sosfilt(as_section(b, a), x, {.axis = axis, .state = pair});
    return {y.output, sliced(y.state(0), axis, 0, order)};
  }

  const Array lead = in_precision(sliced(a, 0, 0, 1), wide);
  const Array top = in_precision(b, wide) / lead, bottom = in_precision(a, wide) / lead;
  const Array signal = cast(x, wide);
  Array driven = through_taps(pad(signal, {{b.size() - 1, 0}}, {.axes = axis}), top, axis);
  if (options.state && order > 0) rebind(driven, driven + resized(state, axis, length));
  const Array y = divided(driven, bottom, axis);
  if (order == 0) return {cast(y, dtype), cast(state, dtype)};

  // The state is what the last inputs and outputs have yet to add, with what is left of the first
  // state.
  Array next = owed(signal, top, axis, order);
  if (a.size() > 1) rebind(next, next - owed(y, bottom, axis, order));
  if (length < order)
    rebind(next, next + resized(sliced(state, axis, length, order - length), axis, order));
  return {cast(y, dtype), cast(next, dtype)};
}

Array lfilter_zi(const Array& b, const Array& a) {
  check_taps("lfilter_zi", "b", b, a);
  check_taps("lfilter_zi", "a", a, b);
  const std::int64_t size = std::max(a.size(), b.size());
  const DType dtype = promote(promote(type_of(b), type_of(a)), float64);
  const Array top = resized(cast(b, dtype), 0, size), bottom = resized(cast(a, dtype), 0, size);
  const Array terms = (top - bottom * (sum(top) / sum(bottom))) / bottom(0);
  return flip(cumsum(flip(terms(Slice{1, {}})), 0));
}

}  // namespace lazuli::dsp
