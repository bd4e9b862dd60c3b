#include "graph/lazy/primitives.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "graph/base/dtypes.hpp"
#include "graph/lazy/trace.hpp"
#include "lazuli/options.hpp"

namespace lazuli::graph {
namespace {

const Operation& operation_of(const Array& x) { return node_of(x)->operation; }

/// A node with the dtype and the device of its first input.
template <IsKind K>
Array derived(const K& kind, const Shape& shape, Inputs inputs, const Values* values = nullptr) {
  const Node& first = *node_of(**inputs.begin());
  return make_node(kind, first.operation.dtype, shape, first.device, inputs, values);
}

Array cast(const Array& x, DType dtype) {
  return operation_of(x).dtype == dtype ? x : map(Op::cast, dtype, shape_of(x), {&x});
}

/// Zeros or ones.
Array filled(bool one, const Shape& shape, DType dtype, Device device) {
  return broadcast(cast(scalar({static_cast<std::byte>(one)}, boolean, device), dtype), shape);
}

AxisMask without_unit_axes(AxisMask axes, const Shape& shape) {
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) axes &= static_cast<AxisMask>(~axis_bit(axis));
  }
  return axes;
}

}  // namespace

Array buffer(std::shared_ptr<Memory> memory, const Shape& shape, DType dtype, Device device) {
  Node* node = new Node(kind::Buffer{}, dtype, shape, device);
  fill(*node, std::move(memory));
  return detail::Access::adopt(node);
}

Array scalar(const ElementBytes& value, DType dtype, Device device) {
  Node* node = new Node(kind::Scalar{}, dtype, {}, device);
  node->set_depth(1, 0);
  std::memcpy(node->values.data(), value.data(), value.size());
  return detail::Access::adopt(node);
}

Array iota(std::int64_t count, Device device) {
  return make_node(kind::Iota{}, int64, {count}, device, {});
}

Array map(Op op, DType result, const Shape& shape, Inputs inputs) {
  return make_node(kind::Map{op}, result, shape, node_of(**inputs.begin())->device, inputs);
}

Array copied(const Array& x) { return derived(kind::Map{Op::copy}, shape_of(x), {&x}); }

void Slicing::add_axis(std::int64_t extent, int from, std::int64_t by) {
  shape.push_back(extent);
  source[shape.size() - 1] = static_cast<std::int8_t>(from);
  step[shape.size() - 1] = by;
}

Array strided(const Array& x, const Slicing& view) {
  const Shape& input = shape_of(x);
  kind::Strided strided{};
  PerAxis span{};
  bool is_identity = view.shape == input;
  for (int axis = 0; axis < std::ssize(view.shape); ++axis) {
    const bool walks = view.source[axis] != no_axis && view.shape[axis] > 1;
    strided.source[axis] = walks ? view.source[axis] : no_axis;
    strided.steps[axis] = walks ? view.step[axis] : 0;
    if (walks) span[view.source[axis]] += std::abs(view.step[axis]) * (view.shape[axis] - 1);
    is_identity &= view.shape[axis] == 1 || (view.source[axis] == axis && view.step[axis] == 1);
  }
  if (is_identity) return x;
  // A view that reaches both ends of an axis has only one possible start there.
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    if (span[axis] + 1 != input[axis]) strided.started |= axis_bit(axis);
  }
  return derived(strided, view.shape, {&x}, &view.start);
}

Array permuted(const Array& x, std::span<const int> order) {
  Slicing view;
  for (const int axis : order) view.add_axis(shape_of(x)[axis], axis);
  return strided(x, view);
}

Array broadcast(const Array& x, const Shape& shape) {
  const Shape& input = shape_of(x);
  Slicing view;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto from = static_cast<int>(axis - (std::ssize(shape) - std::ssize(input)));
    view.add_axis(shape[axis], from >= 0 && input[from] != 1 ? from : no_axis);
  }
  return strided(x, view);
}

Array reshaped(const Array& x, const Shape& shape) {
  return shape_of(x) == shape ? x : derived(kind::Reshape{}, shape, {&x});
}

Array bitcast(const Array& x, DType dtype, const Shape& shape) {
  if (dtype == x.dtype()) return reshaped(x, shape);
  // Kernels rely on booleans being 0 or 1.
  const DType raw = dtype == boolean ? uint8 : dtype;
  return cast(make_node(kind::Bitcast{}, raw, shape, x.device(), {&x}), dtype);
}

// Stencil loops spend their time here, so the node is filled in place, with no copy of the shape.
Array extended(const Array& x, int axis, std::int64_t start, std::int64_t extent, Border border) {
  Node* const input = node_of(x);
  const Operation& from = input->operation;
  if (extent == 0 || element_count(from.shape) == 0) {
    Shape shape = from.shape;
    shape.set(axis, extent);
    return buffer(nullptr, shape, from.dtype, input->device);
  }
  auto* node = new Node(kind::Extend{border, axis}, from.dtype, from.shape, input->device, 1);
  node->operation.shape.set(axis, extent);
  node->values[axis] = start;
  retain(node->inputs[0] = input);
  return finish(node);
}

Array gather(const Array& x, const Array& indices, int axis) {
  Shape shape = shape_of(indices);
  for (int other = 0; other < std::ssize(shape); ++other) {
    if (other != axis && shape[other] == 1) shape.set(other, shape_of(x)[other]);
  }
  return derived(kind::Gather{axis}, shape, {&x, &indices});
}

Array scattered(ScatterOp op, const Array& base, const Array& indices, const Array& takes_part,
                const Array& values, int axis) {
  if (base.size() == 0 || indices.size() == 0) return base;
  return derived(kind::Scatter{op, axis}, shape_of(base), {&base, &indices, &takes_part, &values});
}

Array sorted(const kind::Sort& how, const Array& x, std::int64_t count) {
  const Shape shape = with_extent(shape_of(x), how.axis, count);
  const bool gives_values = how.op == SortOp::values;
  if (count == 1 && shape_of(x)[how.axis] == 1)
    return gives_values ? x : filled(false, shape, int64, x.device());
  return make_node(how, gives_values ? x.dtype() : int64, shape, x.device(), {&x});
}

Array update(const Array& base, const Array& value, const PerAxis& start, const PerAxis& step) {
  const Shape& shape = shape_of(base);
  const Shape& part = shape_of(value);
  if (element_count(part) == 0) return base;
  if (part == shape) return value;
  kind::Region region{};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (part[axis] != shape[axis]) region.started |= axis_bit(axis);
    region.steps[axis] = part[axis] == 1 ? 1 : step[axis];
  }
  return derived(kind::Update{region}, shape, {&base, &value}, &start);
}

Array blank(const Shape& shape, DType dtype, Device device) {
  return make_node(kind::Blank{}, dtype, shape, device, {});
}

Array reduce(Combiner op, const Array& x, AxisMask axes) {
  const bool finds = info(op).takes_position;
  const DType dtype = finds ? int64 : op == Combiner::norm ? real_type(x.dtype()) : x.dtype();
  const AxisMask moving = without_unit_axes(axes, shape_of(x));
  Shape shape = shape_of(x);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (has_axis(axes, axis)) shape.set(axis, 1);
  }
  if (x.size() == 0 || (finds && moving == 0))
    return filled(op == Combiner::prod, shape, dtype, x.device());
  return moving == 0 ? x : make_node(kind::Reduce{op, moving}, dtype, shape, x.device(), {&x});
}

Array scan(Combiner op, const Array& x, int axis) {
  return shape_of(x)[axis] == 1 ? x : derived(kind::Scan{op, axis}, shape_of(x), {&x});
}

std::vector<Array> recurrence(const std::vector<Array>& coefficients, int axis) {
  const auto order = static_cast<std::int64_t>(std::sqrt(coefficients.size()));
  const Array& like = coefficients[0];
  if (like.size() == 0 || like.shape(axis) == 1)
    return {coefficients.end() - order, coefficients.end()};
  std::vector<Array> state;
  for (std::int64_t i = 0; i < order; ++i) {
    state.push_back(make_node_of_all(kind::Recurrence{order, i, axis}, like.dtype(), like.shape(),
                                     like.device(), coefficients));
  }
  return state;
}

Array fft(FftOp op, const Array& x, AxisMask axes, std::int64_t length,
          std::optional<std::int64_t> batch_size) {
  const int last = static_cast<int>(std::bit_width(axes)) - 1;
  const DType complex = complex_type(x.dtype());
  const bool is_real = op == FftOp::real_forward || op == FftOp::real_inverse;
  if (is_real && length == 1) {
    if (op == FftOp::real_forward)
      return fft(FftOp::forward, cast(x, complex), axes, 1, batch_size);
    return cast(fft(FftOp::inverse, x, axes, 1, batch_size), real_type(complex));
  }
  const Options settings = is_tracing() ? Options{} : options();
  const kind::Fft transform{op,
                            without_unit_axes(axes, shape_of(x)),
                            {batch_size.value_or(settings.fft_batch_size.value_or(0)),
                             std::min(settings.fft_scratch_bytes, SIZE_MAX / 2)}};
  if (transform.axes == 0) return x;
  Shape shape = shape_of(x);
  if (is_real) shape.set(last, op == FftOp::real_forward ? length / 2 + 1 : length);
  const DType dtype = op == FftOp::real_inverse ? real_type(complex) : complex;
  return make_node(transform, dtype, shape, x.device(), {&x});
}

Array gemm(const Array& a, const Array& b) {
  Shape shape = shape_of(a);
  shape.set(-1, shape_of(b)[-1]);
  if (a.size() == 0) return filled(false, shape, a.dtype(), a.device());
  return derived(kind::Gemm{}, shape, {&a, &b});
}

Array random(RandomOp op, const Shape& shape, DType dtype, Device device, std::uint64_t seed,
             std::uint64_t first_block, double lambda) {
  const Values values{std::bit_cast<std::int64_t>(seed), std::bit_cast<std::int64_t>(first_block),
                      std::bit_cast<std::int64_t>(lambda)};
  return make_node(kind::Random{op}, dtype, shape, device, {}, &values);
}

Array random_in_loop(RandomOp op, const Shape& shape, DType dtype, std::uint64_t seed,
                     std::uint64_t first_block, const Array& further_blocks) {
  const Values values{std::bit_cast<std::int64_t>(seed), std::bit_cast<std::int64_t>(first_block)};
  return make_node(kind::RandomInLoop{op}, dtype, shape, further_blocks.device(), {&further_blocks},
                   &values);
}

}  // namespace lazuli::graph
