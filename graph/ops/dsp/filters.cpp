// The functions of scipy.signal that multiply a spectrum and transform it back.
#include <algorithm>

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/fft.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

/// `spectrum`, with one bin along `axis` multiplied by `gain`.
Array with_gain(const Array& spectrum, int axis, std::int64_t bin, double gain) {
  return where(positions(spectrum, axis) == bin, scaled(spectrum, gain), spectrum);
}

// Below, `kept` is the shorter of the two lengths. Where it is even, its Nyquist bin stands for two
// frequencies, which a longer signal tells apart.

Array resample_real(const Array& x, std::int64_t num, int axis, std::int64_t kept) {
  Array spectrum = sliced(rfft(x, {.axis = axis, .norm = Norm::forward}), axis, 0, kept / 2 + 1);
  if (kept % 2 == 0) spectrum = with_gain(spectrum, axis, kept / 2, num == kept ? 2 : 0.5);
  return irfft(spectrum, {.n = num, .axis = axis, .norm = Norm::forward});
}

Array resample_complex(const Array& x, std::int64_t num, int axis, std::int64_t kept) {
  const std::int64_t n = x.shape(axis);
  const std::int64_t half = kept / 2;
  Array spectrum = lazuli::fft(x, {.axis = axis, .norm = Norm::forward});
  if (kept % 2 == 0 && n == kept) spectrum = with_gain(spectrum, axis, half, 0.5);
  const Array positive = sliced(spectrum, axis, 0, half + 1);
  const Array negative = sliced(spectrum, axis, n - half, half);
  return ifft(pad(positive, {{0, num - half - 1}}, {.axes = axis}) +
                  pad(negative, {{num - half, 0}}, {.axes = axis}),
              {.axis = axis, .norm = Norm::forward});
}

}  // namespace

Array resample(const Array& x, std::int64_t num, int axis) {
  axis = signal_axis("resample", x, axis);
  if (num < 1) refuse("resample", "num must be at least 1, but is ", num);
  Shape shape = shape_of(x);
  shape.set(axis, num);
  check_shape("resample", shape);
  if (num == x.shape(axis)) return cast(x, library_type(type_of(x)));
  const std::int64_t kept = std::min(num, x.shape(axis));
  return (is_complex(type_of(x)) ? resample_complex : resample_real)(x, num, axis, kept);
}

Array hilbert(const Array& x, int axis) {
  axis = signal_axis("hilbert", x, axis);
  if (is_complex(type_of(x))) refuse("hilbert", "needs real input, but got ", type_of(x));
  const std::int64_t n = x.shape(axis);
  const Array spectrum = lazuli::fft(x, {.axis = axis});
  // Positive frequencies count twice and negative ones not at all. The 1 / n comes with that.
  const Array twice = 2 * positions(x, axis);
  const DType dtype = real_type(type_of(spectrum));
  const Array gain = cast(twice <= n, dtype) + cast((twice > 0) & (twice < n), dtype);
  return ifft(scaled(spectrum, gain * (1 / static_cast<double>(n))),
              {.axis = axis, .norm = Norm::forward});
}

}  // namespace lazuli::dsp
