// Convolutions: as sums over windows, by blocks, or by one transform of the whole.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "graph/lazy/seam.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/overlap_save.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/fft.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

/// Where a convolution runs, and what is kept of it.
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
AxisMask convolved_axes(std::string_view name, const Shape& a, const Shape& b, Mode mode,
                        const Axes& axes) {
  if (!axes.is_default() && axes.size() == 0) refuse(name, "the list of axes is empty");
  const AxisMask named = checked_axes(name, axes, a).mask;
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
      refuse(name, "cannot broadcast ", a, " with ", b, " along axis ", axis,
             ", which is not convolved");
    }
  }
  if (mode == Mode::valid && !a_covers && !b_covers) {
    refuse(name, "Mode::valid needs one of ", a, " and ", b,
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

Array convolved_by_spectra(const Array& a, const Array& b, const Convolution& plan) {
  if (const auto result = convolved_by_blocks(a, b, plan)) return *result;
  const FftnOptions options{.s = plan.lengths, .axes = plan.axes};
  const bool is_real = !is_complex(type_of(a));
  const auto forward = is_real ? rfftn : fftn;
  const auto inverse = is_real ? irfftn : ifftn;
  return plan.cropped(inverse(forward(a, options) * forward(b, options), options));
}

Array convolved_directly(Array signal, Array taps, Convolution plan) {
  // All the padding comes before any window, so that it is small enough to be stored.
  for (const int axis : plan.axes)
    rebind(signal, pad(signal, taps.shape(axis) - 1, {.axes = axis}));
  std::vector<int> windows;
  for (const int axis : plan.axes) {
    auto& [start, count] = plan.kept[axis];
    const std::int64_t size = taps.shape(axis);
    rebind(signal, sliding_window(sliced(signal, axis, std::exchange(start, 0), count + size - 1),
                                  size, 1, axis));
    rebind(taps, sliding_window(flip(taps, axis), size, 1, axis));
    windows.push_back(signal.ndim() - 1);
  }
  return plan.cropped(sum(signal * taps, windows));
}

/// Whether that few taps take less time than transforms do. Integers are always summed, to be
/// exact.
bool is_quicker_directly(std::int64_t taps, std::size_t axes, DType dtype, Device device) {
  const std::int64_t most =
      seam::is_gpu(device) ? tuning::most_direct_taps : tuning::most_cpu_direct_taps;
  const auto cost = static_cast<std::int64_t>(itemsize(dtype)) / (is_complex(dtype) ? 2 : 4);
  return !is_inexact(dtype) || taps * cost <= most * static_cast<std::int64_t>(axes);
}

/// In `dtype`, which for transforms is one that they take.
Array convolution(std::string_view name, const Array& a, const Array& b, Mode mode,
                  const Axes& axes, DType dtype, bool may_sum) {
  check_same_device(name, a, b);
  if (mode != Mode::full && mode != Mode::same && mode != Mode::valid)
    refuse(name, static_cast<int>(mode), " is not a Mode");
  if (rank_of(a) != rank_of(b))
    refuse(name, "shapes ", shape_of(a), " and ", shape_of(b),
           " must have the same number of axes");
  if (a.size() == 0 || b.size() == 0) return buffer(nullptr, {0}, dtype, device_of(a));

  const AxisMask convolved = convolved_axes(name, shape_of(a), shape_of(b), mode, axes);
  const Convolution plan =
      plan_convolution(shape_of(a), shape_of(b), mode, convolved, !is_complex(dtype));
  const Array x = cast(a, widened(dtype)), y = cast(b, widened(dtype));
  if (convolved == 0) return cast(plan.cropped(x * y), dtype);
  const std::int64_t first = extent_of(a.shape(), convolved),
                     second = extent_of(b.shape(), convolved);
  const bool has_room = a.ndim() + std::ssize(plan.axes) <= max_rank;
  if (may_sum && has_room &&
      is_quicker_directly(std::min(first, second), plan.axes.size(), type_of(x), device_of(x)))
    return cast(first >= second ? convolved_directly(x, y, plan) : convolved_directly(y, x, plan),
                dtype);
  if (!is_inexact(dtype))
    refuse(name, "integers of shape ", shape_of(a), " can be convolved along at most ",
           max_rank - a.ndim(), " axes; convert them to a floating type");
  return cast(convolved_by_spectra(x, y, plan), dtype);
}

}  // namespace

Array fftconvolve(const Array& a, const Array& b, Mode mode, const Axes& axes) {
  const DType dtype = promote(library_type(type_of(a)), library_type(type_of(b)));
  return convolution("fftconvolve", a, b, mode, axes, dtype, false);
}

Array convolve(const Array& a, const Array& b, Mode mode, const Axes& axes) {
  return convolution("convolve", a, b, mode, axes, promote(type_of(a), type_of(b)), true);
}

Array correlate(const Array& a, const Array& b, Mode mode, const Axes& axes) {
  checked_axes("correlate", axes, shape_of(b));
  const Array reversed = flip(is_complex(type_of(b)) ? conj(b) : b, axes);
  return convolution("correlate", a, reversed, mode, axes, promote(type_of(a), type_of(b)), true);
}

}  // namespace lazuli::dsp
