// The filters of scipy.ndimage.
#include <cmath>
#include <functional>

#include "graph/ops/checks.hpp"
#include "graph/ops/ordering.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"
#include "lazuli/sort.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

/// Round each element, along a new last axis. Past an edge, the array is mirrored.
Array neighbours(const Array& x, int axis, std::int64_t size) {
  const Array padded =
      pad(x, {{size / 2, (size - 1) / 2}}, {.mode = PadMode::symmetric, .axes = axis});
  return sliding_window(padded, size, 1, axis);
}

void check_size(std::string_view name, std::int64_t size) {
  if (size < 1) refuse(name, "the size must be at least 1, but is ", size);
  check_shape(name, {size});
}

/// Towards zero, but a sum that misses a whole number only by rounding counts as that number. A
/// flat image then stays as it is.
Array truncated(const Array& y) {
  const Array nearest = round(y);
  const double slack = type_of(y) == float64 ? 0x1p-49 : 0x1p-20;
  return where(abs(y - nearest) <= slack * abs(y), nearest, trunc(y));
}

/// Applies `combine` to the neighbours along each axis in turn. As in SciPy, each result has the
/// type of `x`.
Array separable(std::string_view name, Array x, std::int64_t size, const Axes& axes,
                const std::function<Array(const Array&)>& combine) {
  checked_new_axis(name, 0, shape_of(x));
  const AxisList list = checked_axes(name, axes, shape_of(x));
  if (x.size() == 0 || size == 1) return x;
  const DType dtype = type_of(x);
  for (const int axis : list) {
    const Array y = combine(neighbours(cast(x, library_type(dtype)), axis, size));
    rebind(x, cast(is_inexact(dtype) ? y : truncated(y), dtype));
  }
  return x;
}

}  // namespace

Array median_filter(const Array& x, std::int64_t size, const Axes& axes) {
  constexpr std::string_view name = "median_filter";
  check_size(name, size);
  check_real(name, type_of(x));
  const AxisList list = checked_axes(name, axes, shape_of(x));
  if (x.ndim() + list.count > max_rank)
    refuse(name, "shape ", shape_of(x), " can be filtered along at most ", max_rank - x.ndim(),
           " axes");
  if (x.size() == 0 || size == 1 || list.count == 0) return x;
  Array boxes = x;
  for (const int axis : list) rebind(boxes, neighbours(boxes, axis, size));
  Shape rows = x.shape();
  const std::int64_t count = boxes.size() / x.size();
  rows.push_back(count);
  // Of an even number, SciPy takes the upper of the middle two.
  return sort(reshaped(boxes, rows))(ellipsis, count / 2);
}

Array gaussian_filter(const Array& x, double sigma, const Axes& axes) {
  constexpr std::string_view name = "gaussian_filter";
  if (!(sigma >= 0 && sigma <= 1e9)) refuse(name, "sigma must be from 0 to 1e9, but is ", sigma);
  const std::int64_t radius = std::llround(4 * sigma), size = 2 * radius + 1;
  const Array bell = exp(-0.5 * square((graph::iota(size, device_of(x)) - radius) / sigma));
  const Array weights = cast(bell / sum(bell), real_type(library_type(type_of(x))));
  return separable(name, x, size, axes,
                   [&](const Array& near) { return sum(scaled(near, weights), -1); });
}

Array uniform_filter(const Array& x, std::int64_t size, const Axes& axes) {
  check_size("uniform_filter", size);
  return separable("uniform_filter", x, size, axes,
                   [=](const Array& near) { return sum(near, -1) / size; });
}

Array map_coordinates(const Array& x, const Array& coordinates) {
  constexpr std::string_view name = "map_coordinates";
  check_same_device(name, x, coordinates);
  check_real(name, type_of(coordinates));
  if (x.ndim() == 0 || x.size() == 0 || coordinates.ndim() == 0 || coordinates.shape(0) != x.ndim())
    refuse(name, "coordinates of shape ", shape_of(coordinates), " name no places in shape ",
           shape_of(x));
  const DType dtype = library_type(type_of(x));
  const Array elements = flatten(cast(x, dtype));
  const DType position = position_type(x.size());
  std::vector<Array> corners{constant(0, position, device_of(x))}, fractions;
  Array is_inside = constant(true, boolean, device_of(x));
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const Array place = cast(coordinates(axis), library_type(type_of(coordinates)));
    const std::int64_t end = x.shape(axis) - 1;
    rebind(is_inside, is_inside & (place >= 0) & (place <= end));
    const Array below = clip(cast(floor(place), position), 0, end);
    const Array above = minimum(below + 1, end);
    fractions.push_back(cast(place - floor(place), real_type(dtype)));
    for (const Array& corner : std::exchange(corners, {})) {
      const Array row = corner * x.shape(axis);
      corners.insert(corners.end(), {row + below, row + above});
    }
  }
  for (Array& corner : corners) rebind(corner, take(elements, corner));
  for (auto share = fractions.rbegin(); share != fractions.rend(); ++share) {
    for (std::size_t i = 0; 2 * i < corners.size(); ++i)
      rebind(corners[i], corners[2 * i] * (1 - *share) + corners[2 * i + 1] * *share);
    corners.resize(corners.size() / 2);
  }
  const Array values = where(is_inside, corners[0], 0);
  return cast(is_inexact(type_of(x)) ? values : trunc(values + copysign(0.5, values)), type_of(x));
}

}  // namespace lazuli::dsp
