// Arrays laid side by side: with each other, with copies of themselves, or with a border.
#include <algorithm>

#include "graph/ops/checks.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli {

using namespace graph;

namespace {

constexpr PerAxis unit_steps = {1, 1, 1, 1, 1, 1, 1, 1};

const Shape& first_shape(std::string_view operation, const std::vector<Array>& arrays) {
  if (arrays.empty()) refuse(operation, "needs at least one array");
  return shape_of(arrays.front());
}

/// The common type. Integers meet a float one at a time, so that their order does not matter.
DType joined_type(const std::vector<Array>& arrays) {
  DType dtype = type_of(arrays.front());
  for (const Array& x : arrays) dtype = std::max(dtype, type_of(x));
  for (const Array& x : arrays) dtype = promote(dtype, type_of(x));
  return dtype;
}

/// Joins arrays whose other extents are known to agree.
Array joined(std::string_view operation, const std::vector<Array>& arrays, int axis) {
  Shape shape = shape_of(arrays.front());
  shape.set(axis, 0);
  for (const Array& x : arrays) {
    check_same_device(operation, arrays.front(), x);
    shape.set(axis, checked_sum(operation, shape[axis], shape_of(x)[axis]));
  }
  check_shape(operation, shape);
  const DType dtype = joined_type(arrays);
  Array result = blank(shape, dtype, device_of(arrays.front()));
  PerAxis start{};
  for (const Array& x : arrays) {
    if (shape_of(x) == shape) return cast(x, dtype);
    rebind(result, update(result, cast(x, dtype), start, unit_steps));
    start[axis] += shape_of(x)[axis];
  }
  return result;
}

Border border_rule(PadMode mode, std::int64_t extent) {
  switch (mode) {
    case PadMode::edge:
      return Border::clamp;
    case PadMode::reflect:
      return extent == 1 ? Border::clamp : Border::reflect;
    case PadMode::symmetric:
      return Border::symmetric;
    case PadMode::wrap:
      return Border::wrap;
    default:
      refuse("pad", static_cast<int>(mode), " is not a PadMode");
  }
}

struct Padding {
  Shape shape;
  PerAxis before{};
};

Padding checked_padding(const Shape& shape, const std::vector<PadWidth>& widths, const Axes& axes) {
  const AxisList padded = checked_axes("pad", axes, shape);
  if (widths.size() != 1 && std::ssize(widths) != padded.count) {
    refuse("pad", "got ", widths.size(), " widths for ", padded.count, " axes of shape ", shape);
  }
  Padding padding{shape};
  for (int i = 0; i < padded.count; ++i) {
    const int axis = padded[i];
    const PadWidth width = widths[widths.size() == 1 ? 0 : i];
    if (width.before < 0 || width.after < 0) {
      refuse("pad", "the width (", width.before, ", ", width.after, ") of axis ", axis,
             " is negative");
    }
    const std::int64_t border = checked_sum("pad", width.before, width.after);
    padding.shape.set(axis, checked_sum("pad", shape[axis], border));
    padding.before[axis] = width.before;
  }
  check_shape("pad", padding.shape);
  return padding;
}

/// Each element `times` times along `axis`, through one more axis than `x` has.
Array repeated(const Array& x, std::int64_t times, int axis) {
  const Array spaced = with_unit_axes(x, axis + 1);
  Shape copies = shape_of(spaced);
  copies.set(axis + 1, times);
  return broadcast(spaced, copies);
}

}  // namespace

Array concatenate(const std::vector<Array>& arrays, int axis) {
  const Shape& first = first_shape("concatenate", arrays);
  const int along = checked_axis("concatenate", axis, first);
  for (const Array& x : arrays) {
    Shape others = shape_of(x);
    if (others.size() == first.size()) others.set(along, first[along]);
    if (others != first) {
      refuse("concatenate", "cannot join ", first, " and ", shape_of(x), " along axis ", along,
             ": the other axes differ");
    }
  }
  return joined("concatenate", arrays, along);
}

Array stack(const std::vector<Array>& arrays, int axis) {
  const Shape& first = first_shape("stack", arrays);
  const int along = checked_new_axis("stack", axis, first);
  std::vector<Array> layers;
  layers.reserve(arrays.size());
  for (const Array& x : arrays) {
    if (shape_of(x) != first)
      refuse("stack", "the shapes ", first, " and ", shape_of(x), " differ");
    layers.push_back(with_unit_axes(x, along));
  }
  return joined("stack", layers, along);
}

Array pad(const Array& x, const std::vector<PadWidth>& per_axis, PadOptions options) {
  const Shape& shape = shape_of(x);
  const Padding padding = checked_padding(shape, per_axis, options.axes);
  if (options.mode == PadMode::constant) {
    const Array border = checked_constant("pad", options.value, type_of(x), device_of(x));
    if (padding.shape == shape) return x;
    return update(broadcast(border, padding.shape), x, padding.before, unit_steps);
  }
  Array result = x;
  for (int axis = 0; axis < rank_of(x); ++axis) {
    const Border rule = border_rule(options.mode, shape[axis]);
    if (padding.shape[axis] == shape[axis]) continue;
    if (shape[axis] == 0) {
      refuse("pad", "only the constant mode can extend the empty axis ", axis, " of shape ", shape);
    }
    rebind(result, extended(result, axis, -padding.before[axis], padding.shape[axis], rule));
  }
  return result;
}

Array pad(const Array& x, std::initializer_list<SymmetricPadWidth> per_axis, PadOptions options) {
  std::vector<PadWidth> widths;
  for (const auto [width] : per_axis) widths.push_back({width, width});
  return pad(x, widths, options);
}

Array roll(const Array& x, const Shape& shift, const Axes& axes) {
  const Shape& shape = shape_of(x);
  const auto shifts = static_cast<int>(shift.size());
  const int named = axes.is_default() ? rank_of(x) : static_cast<int>(axes.size());
  if (shifts != named && shifts != 1 && named != 1) {
    refuse("roll", "cannot pair the shifts ", shift, " with ", named, " axes");
  }
  // Shifts of one axis add up. One of 0 still makes a node, so that no shift changes the plan.
  PerAxis start{};
  AxisMask rolled = 0;
  for (int i = 0; i < (shifts == 1 ? named : shifts); ++i) {
    const int position = named == 1 ? 0 : i;
    const int axis =
        axes.is_default() ? position : checked_axis("roll", axes.begin()[position], shape);
    const std::int64_t extent = shape[axis];
    if (extent <= 1) continue;
    const std::int64_t by = shift[shifts == 1 ? 0 : i];
    const std::int64_t first = start[axis] - (by > -extent && by < extent ? by : by % extent);
    start[axis] = first < 0 ? first + extent : first >= extent ? first - extent : first;
    rolled |= axis_bit(axis);
  }
  if (rolled == 0) return x;
  Array result;
  const Array* source = &x;
  for (int axis = 0; axis < rank_of(x); ++axis) {
    if (!has_axis(rolled, axis)) continue;
    rebind(result, extended(*source, axis, start[axis], shape[axis], Border::rotate));
    source = &result;
  }
  return result;
}

Array tile(const Array& x, const Shape& repeats) {
  const int rank = std::max(rank_of(x), static_cast<int>(repeats.size()));
  Array result = with_unit_axes(x, 0, rank - rank_of(x));
  Shape shape = shape_of(result);
  for (int back = 1; back <= std::ssize(repeats); ++back) {
    if (repeats[-back] < 0) refuse("tile", "the repeats ", repeats, " hold a negative count");
    shape.set(-back, checked_product("tile", shape[-back], repeats[-back]));
  }
  check_shape("tile", shape);
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t extent = shape_of(result)[axis];
    if (extent != 1 && extent != shape[axis]) {
      rebind(result, extended(result, axis, 0, shape[axis], Border::wrap));
    }
  }
  return broadcast(result, shape);
}

Array repeat(const Array& x, std::int64_t times, int axis) {
  Shape shape = shape_of(x);
  const int along = checked_axis("repeat", axis, shape);
  if (times < 0) refuse("repeat", "the count ", times, " is negative");
  shape.set(along, checked_product("repeat", shape[along], times));
  check_shape("repeat", shape);
  if (element_count(shape) == 0) return blank(shape, type_of(x), device_of(x));
  if (rank_of(x) < max_rank) return reshaped(repeated(x, times, along), shape);
  const std::int64_t inner = dense_strides(shape)[along];
  const Array rows = reshaped(x, {element_count(shape_of(x)) / inner, inner});
  return reshaped(repeated(rows, times, 0), shape);
}

}  // namespace lazuli
