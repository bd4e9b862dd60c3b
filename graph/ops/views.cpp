#include "graph/ops/views.hpp"

#include "graph/ops/promotion.hpp"

namespace lazuli::graph {

Array filled(const Shape& shape, const Scalar& value, DType dtype, Device device) {
  return broadcast(constant(value, dtype, device), shape);
}

Slicing whole(const Shape& shape) {
  Slicing view;
  for (int axis = 0; axis < std::ssize(shape); ++axis) view.add_axis(shape[axis], axis);
  return view;
}

Array sliced(const Array& x, int axis, std::int64_t start, std::int64_t count, std::int64_t step) {
  Slicing view = whole(shape_of(x));
  view.shape.set(axis, count);
  view.start[axis] = start;
  view.step[axis] = step;
  return strided(x, view);
}

Array with_unit_axes(const Array& x, int axis, int count) {
  Shape shape;
  for (int i = 0; i < axis; ++i) shape.push_back(shape_of(x)[i]);
  for (int i = 0; i < count; ++i) shape.push_back(1);
  for (int i = axis; i < rank_of(x); ++i) shape.push_back(shape_of(x)[i]);
  return reshaped(x, shape);
}

Array without_axes(const Array& x, AxisMask axes) {
  Shape shape;
  for (int axis = 0; axis < rank_of(x); ++axis) {
    if (!has_axis(axes, axis)) shape.push_back(shape_of(x)[axis]);
  }
  return reshaped(x, shape);
}

}  // namespace lazuli::graph
