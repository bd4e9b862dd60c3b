// The functions of scipy.signal that multiply a spectrum and transform it back.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/overlap_save.hpp"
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

/// The checked axis along which `x` holds signals.
int signal_axis(std::string_view name, const Array& x, int axis) {
  const int checked = checked_axis(name, axis, shape_of(x));
  if (x.shape(checked) == 0) {
    refuse(name, "axis ", checked, " of shape ", shape_of(x), " has no samples");
  }
  return checked;
}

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

/// Where a convolution is a product of spectra, and what is kept of it.
struct Convolution {
  struct Range {
    std::int64_t start, count;
  };
  std::vector<int> axes;
  Shape lengths;            ///< of the transform along each of `axes`
  std::vector<Range> kept;  ///< for every axis

  Array cropped(const Array& full) const {
    std::vector<Index> slices;
    for (const auto [start, count] : kept) slices.emplace_back(Slice{start, start + count});
    return full.slice(slices);
  }
};

/// The axes along which neither operand is a single element. The others broadcast.
AxisMask convolved_axes(const Shape& a, const Shape& b, Mode mode, const Axes& axes) {
  if (!axes.is_default() && axes.size() == 0) refuse("fftconvolve", "the list of axes is empty");
  const AxisMask named = checked_axes("fftconvolve", axes, a).mask;
  AxisMask convolved = 0;
  bool a_covers = true;
  bool b_covers = true;
  for (int axis = 0; axis < static_cast<int>(a.size()); ++axis) {
    if (a[axis] == 1 || b[axis] == 1) continue;
    if (has_axis(named, axis)) {
      convolved |= axis_bit(axis);
      a_covers = a_covers && a[axis] >= b[axis];
      b_covers = b_covers && b[axis] >= a[axis];
    } else if (a[axis] != b[axis]) {
      refuse("fftconvolve", "cannot broadcast ", a, " with ", b, " along axis ", axis,
             ", which is not convolved");
    }
  }
  if (mode == Mode::valid && !a_covers && !b_covers) {
    refuse("fftconvolve", "Mode::valid needs one of ", a, " and ", b,
           " to be at least as large as the other along every convolved axis");
  }
  return convolved;
}

Convolution plan_convolution(const Shape& a, const Shape& b, Mode mode, AxisMask convolved,
                             bool is_real) {
  Convolution plan;
  for (int axis = 0; axis < static_cast<int>(a.size()); ++axis) {
    const bool is_convolved = has_axis(convolved, axis);
    const std::int64_t longer = std::max(a[axis], b[axis]);
    const std::int64_t full = is_convolved ? a[axis] + b[axis] - 1 : longer;
    std::int64_t count = mode == Mode::same ? a[axis] : full;
    if (mode == Mode::valid && is_convolved) count = 2 * longer - full;
    const std::int64_t start = (full - count) / 2;
    plan.kept.push_back({start, count});
    if (!is_convolved) continue;

    // What wraps round may land on the `start` elements that are dropped.
    const std::int64_t needed = full - start;
    const bool is_halved = is_real && convolved >> axis == 1;
    plan.axes.push_back(axis);
    plan.lengths.push_back(is_halved ? 2 * next_fast_len((needed + 1) / 2) : next_fast_len(needed));
  }
  return plan;
}

/// The convolution by blocks, if one operand is so much the shorter that that is quicker.
std::optional<Array> convolved_by_blocks(const Array& a, const Array& b, Convolution plan) {
  std::vector<ConvolvedAxis> axes;
  AxisMask convolved = 0;
  for (const int axis : plan.axes) {
    auto& [start, count] = plan.kept[axis];
    axes.push_back({axis, std::exchange(start, 0), count, plan.lengths[std::ssize(axes)]});
    convolved |= axis_bit(axis);
  }
  const bool is_first_longer = extent_of(a.shape(), convolved) >= extent_of(b.shape(), convolved);
  const auto result = is_first_longer ? overlap_save(a, b, axes) : overlap_save(b, a, axes);
  return result ? std::optional(plan.cropped(*result)) : std::nullopt;
}

}  // namespace

Array fftconvolve(const Array& a, const Array& b, Mode mode, const Axes& axes) {
  check_same_device("fftconvolve", a, b);
  if (mode != Mode::full && mode != Mode::same && mode != Mode::valid) {
    refuse("fftconvolve", static_cast<int>(mode), " is not a Mode");
  }
  if (rank_of(a) != rank_of(b)) {
    refuse("fftconvolve", "shapes ", shape_of(a), " and ", shape_of(b),
           " must have the same number of axes");
  }
  const DType dtype = promote(library_type(type_of(a)), library_type(type_of(b)));
  if (a.size() == 0 || b.size() == 0) return buffer(nullptr, {0}, dtype, device_of(a));

  const bool is_real = !is_complex(dtype);
  const AxisMask convolved = convolved_axes(shape_of(a), shape_of(b), mode, axes);
  const Convolution plan = plan_convolution(shape_of(a), shape_of(b), mode, convolved, is_real);
  if (convolved == 0) return plan.cropped(cast(a, dtype) * cast(b, dtype));
  if (const auto result = convolved_by_blocks(cast(a, dtype), cast(b, dtype), plan)) return *result;
  const FftnOptions options{.s = plan.lengths, .axes = plan.axes};
  const auto forward = is_real ? rfftn : fftn;
  const auto inverse = is_real ? irfftn : ifftn;
  const Array product = forward(cast(a, dtype), options) * forward(cast(b, dtype), options);
  return plan.cropped(inverse(product, options));
}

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
