// Chirps, and the transform that is a convolution with one. Their phases are computed in float64.
#include <cmath>
#include <numbers>

#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::dsp {
using namespace graph;

Array chirp(const Array& t, double f0, double t1, double f1) {
  check_real("chirp", type_of(t));
  const double slope = (f1 - f0) / t1;
  if (!std::isfinite(slope))
    refuse("chirp", "there is no sweep from ", f0, " to ", f1, " in a time of ", t1);
  const Array time = cast(t, float64);
  return cast(cos(2 * std::numbers::pi * time * (f0 + slope / 2 * time)), inexact_type(type_of(t)));
}

Array czt(const Array& x, CztOptions options) {
  const int axis = signal_axis("czt", x, options.axis);
  const std::int64_t n = x.shape(axis), m = options.m.value_or(n);
  if (m < 1) refuse("czt", "m must be at least 1, but is ", m);
  check_shape("czt", {checked_sum("czt", n, m)});
  const std::complex<double> start = std::log(options.a);
  const std::complex<double> step =
      options.w ? std::log(*options.w)
                : std::complex(0.0, -2 * std::numbers::pi / static_cast<double>(m));
  if (!std::isfinite(std::abs(start) + std::abs(step)))
    refuse("czt", "a and w must be finite, and not 0");

  const DType result = complex_type(library_type(type_of(x)));
  if (x.size() == 0) return blank(with_extent(x.shape(), axis, m), result, device_of(x));
  // Off the unit circle the chirp grows, and the convolution loses digits by as much.
  const auto longest = static_cast<double>(std::max(n, m));
  const DType dtype = std::abs(step.real()) * longest * longest > 1 ? complex128 : result;
  const auto counting = [&](std::int64_t from, std::int64_t count) {
    const Array k = cast(graph::iota(count, device_of(x)) + from, float64);
    return reshaped(k, along_axis(x.ndim(), axis, count));
  };
  const auto half_square = [&](const Array& k) { return k * k * (step / 2.0); };
  const Array sample = counting(0, n);
  const Array turned = cast(x, dtype) * cast(exp(half_square(sample) - sample * start), dtype);
  const Array kernel = cast(exp(-half_square(counting(1 - n, n + m - 1))), dtype);
  return cast(fftconvolve(turned, kernel, Mode::valid, axis) *
                  cast(exp(half_square(counting(0, m))), dtype),
              result);
}

}  // namespace lazuli::dsp
