#include "graph/gradient/pullback.hpp"

#include "graph/ops/checks.hpp"

namespace lazuli::graph {

Array chained(const Array& cotangent, const Array& slope) {
  const bool is_mixed = is_complex(type_of(cotangent)) != is_complex(type_of(slope));
  if (is_mixed && is_complex(type_of(slope)))
    return make_complex(chained(cotangent, real(slope)), chained(cotangent, imag(slope)));
  if (is_mixed)
    return make_complex(chained(real(cotangent), slope), chained(imag(cotangent), slope));
  const Array factor = cast(slope, type_of(cotangent));
  return map(Op::chain, type_of(cotangent),
             broadcast_shapes("grad", shape_of(cotangent), shape_of(slope)), {&cotangent, &factor});
}

Array summed_to(const Array& x, const Shape& shape) {
  const int added = x.ndim() - static_cast<int>(shape.size());
  AxisMask axes = 0;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (axis < added || shape[axis - added] != x.shape(axis)) axes |= axis_bit(axis);
  }
  if (element_count(shape) == x.size()) return reshaped(x, shape);
  return reshaped(cast(reduce(Combiner::sum, cast(x, widened(type_of(x))), axes), type_of(x)),
                  shape);
}

Array shifted(const Array& x, int axis, std::int64_t by, double fill) {
  const std::int64_t later = std::max<std::int64_t>(by, 0), earlier = later - by;
  return sliced(pad(x, {{later, earlier}}, {.value = fill, .axes = axis}), axis, earlier,
                x.shape(axis));
}

Array gathered_back(const Array& cotangent, const Array& indices, int axis, std::int64_t extent) {
  const Device device = device_of(cotangent);
  const Array zeros =
      filled(with_extent(cotangent.shape(), axis, extent), 0, type_of(cotangent), device);
  const Array all = with_rank(constant(true, boolean, device), cotangent.ndim());
  return scattered(ScatterOp::add, zeros, indices, all, cotangent, axis);
}

void refuse_gradient(std::string_view operation) {
  refuse(operation, "it has no derivative; stop_gradient makes its input a constant");
}

}  // namespace lazuli::graph
