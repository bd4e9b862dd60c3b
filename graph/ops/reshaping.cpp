// The same elements under another type, shape or order of axes.
#include <algorithm>
#include <numeric>

#include "graph/ops/checks.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli {

using namespace graph;

namespace {

using Order = std::array<int, max_rank>;

Order natural_order() {
  Order order{};
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Array in_order(const Array& x, const Order& order) {
  return permuted(x, std::span(order).first(shape_of(x).size()));
}

Shape viewed_shape(const Shape& shape, DType from, DType to) {
  if (itemsize(from) == itemsize(to)) return shape;
  if (shape.size() == 0) {
    refuse("view", "cannot read ", from, " of shape () as ", to, ", whose size differs");
  }
  const std::int64_t bytes = shape[-1] * static_cast<std::int64_t>(itemsize(from));
  const auto width = static_cast<std::int64_t>(itemsize(to));
  if (bytes % width != 0) {
    refuse("view", "cannot read ", from, " of shape ", shape, " as ", to, ": the last axis has ",
           bytes, " bytes, which is not a multiple of ", width);
  }
  Shape result = shape;
  result.set(-1, bytes / width);
  check_shape("view", result);
  return result;
}

}  // namespace

Array Array::astype(DType dtype) const {
  check_dtype("astype", dtype);
  return cast(*this, dtype);
}

Array Array::view(DType dtype) const {
  check_dtype("view", dtype);
  return bitcast(*this, dtype, viewed_shape(shape_of(*this), type_of(*this), dtype));
}

Array Array::reshape(const Shape& shape) const { return lazuli::reshape(*this, shape); }

Array Array::T() const { return transpose(*this); }

Array reshape(const Array& x, const Shape& shape) {
  return reshaped(x, checked_reshape("reshape", element_count(shape_of(x)), shape));
}

Array flatten(const Array& x) { return reshaped(x, {element_count(shape_of(x))}); }

Array transpose(const Array& x, const Axes& axes) {
  AxisList order = checked_axes("transpose", axes, shape_of(x));
  if (order.count != rank_of(x)) {
    refuse("transpose", "the axes ", axes, " do not name every axis of shape ", shape_of(x));
  }
  if (axes.is_default()) std::reverse(order.axes.begin(), order.axes.begin() + order.count);
  return in_order(x, order.axes);
}

Array swapaxes(const Array& x, int first, int second) {
  Order order = natural_order();
  std::swap(order[checked_axis("swapaxes", first, shape_of(x))],
            order[checked_axis("swapaxes", second, shape_of(x))]);
  return in_order(x, order);
}

Array moveaxis(const Array& x, int from, int to) {
  const int source = checked_axis("moveaxis", from, shape_of(x));
  const int destination = checked_axis("moveaxis", to, shape_of(x));
  Order order = natural_order();
  const int direction = source < destination ? 1 : -1;
  for (int axis = source; axis != destination; axis += direction) {
    std::swap(order[axis], order[axis + direction]);
  }
  return in_order(x, order);
}

Array squeeze(const Array& x, const Axes& axes) {
  const Shape& shape = shape_of(x);
  AxisMask units = 0;
  for (const int axis : checked_axes("squeeze", axes, shape)) {
    if (shape[axis] == 1) {
      units |= axis_bit(axis);
    } else if (!axes.is_default()) {
      refuse("squeeze", "axis ", axis, " of shape ", shape, " has extent ", shape[axis], ", not 1");
    }
  }
  return without_axes(x, units);
}

Array expand_dims(const Array& x, int axis) {
  return with_unit_axes(x, checked_new_axis("expand_dims", axis, shape_of(x)));
}

Array broadcast_to(const Array& x, const Shape& shape) {
  check_shape("broadcast_to", shape);
  check_broadcasts_to("broadcast_to", shape_of(x), shape);
  return broadcast(x, shape);
}

Array flip(const Array& x, const Axes& axes) {
  Slicing view = whole(shape_of(x));
  for (const int axis : checked_axes("flip", axes, view.shape)) {
    view.start[axis] = view.shape[axis] - 1;
    view.step[axis] = -1;
  }
  return strided(x, view);
}

Array sliding_window(const Array& x, std::int64_t size, std::int64_t hop, int axis) {
  const Shape& shape = shape_of(x);
  const int along = checked_axis("sliding_window", axis, shape);
  checked_new_axis("sliding_window", -1, shape);
  if (size < 1 || size > shape[along]) {
    refuse("sliding_window", "the size ", size, " is not between 1 and the extent of axis ", along,
           " of shape ", shape);
  }
  if (hop < 1) refuse("sliding_window", "the hop ", hop, " is less than 1");
  Slicing view = whole(shape);
  view.shape.set(along, (shape[along] - size) / hop + 1);
  view.step[along] = std::min(hop, shape[along]);
  view.add_axis(size, along);
  check_shape("sliding_window", view.shape);
  return strided(x, view);
}

std::vector<Array> split(const Array& x, std::int64_t sections, int axis) {
  const int along = checked_axis("split", axis, x.shape());
  if (sections < 1 || x.shape(along) % sections != 0) {
    refuse("split", "cannot cut axis ", along, " of shape ", x.shape(), " into ", sections,
           " equal parts");
  }
  const std::int64_t each = x.shape(along) / sections;
  std::vector<Array> parts;
  for (std::int64_t i = 0; i < sections; ++i) parts.push_back(sliced(x, along, i * each, each));
  return parts;
}

std::vector<Array> split(const Array& x, const std::vector<std::int64_t>& positions, int axis) {
  std::vector<Index> index(checked_axis("split", axis, x.shape()) + 1, Slice{});
  Slice& range = index.back().slice;
  std::vector<Array> parts;
  for (std::size_t i = 0; i <= positions.size(); ++i) {
    range = {range.stop, i < positions.size() ? std::optional(positions[i]) : std::nullopt};
    parts.push_back(x.slice(index));
  }
  return parts;
}

std::vector<Array> split(const Array& x, std::initializer_list<std::int64_t> positions, int axis) {
  return split(x, std::vector(positions), axis);
}

std::vector<Array> meshgrid(const std::vector<Array>& vectors, Indexing indexing) {
  const auto rank = static_cast<int>(vectors.size());
  if (rank > max_rank)
    refuse("meshgrid", "got ", rank, " vectors: an array has at most ", max_rank, " axes");
  const auto axis_of = [&](int i) {
    return indexing == Indexing::xy && rank > 1 && i < 2 ? 1 - i : i;
  };
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(vectors[axis_of(axis)].size());
  check_shape("meshgrid", shape);
  std::vector<Array> grids;
  for (int i = 0; i < rank; ++i)
    grids.push_back(
        broadcast(reshaped(vectors[i], along_axis(rank, axis_of(i), vectors[i].size())), shape));
  return grids;
}

}  // namespace lazuli
