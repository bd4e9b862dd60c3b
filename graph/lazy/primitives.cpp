#include "graph/lazy/primitives.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "graph/base/dtypes.hpp"
#include "lazuli/options.hpp"

namespace lazuli::graph {
namespace {

using Inputs = std::initializer_list<const Array*>;

const Operation& operation_of(const Array& x) { return node_of(x)->operation; }

Array add_node(const Operation& operation, Device device, Inputs arrays, const Values& values) {
  if (element_count(operation.shape) == 0) {
    return buffer(nullptr, operation.shape, operation.dtype, device);
  }
  std::array<Node*, max_inputs> inputs{};
  for (std::size_t i = 0; i < arrays.size(); ++i) inputs.at(i) = node_of(*arrays.begin()[i]);
  return detail::Access::adopt(
      make_node(operation, values, device, std::span(inputs).first(arrays.size())));
}

/// On the device of the first input.
Array add_node(const Operation& operation, Inputs arrays, const Values& values = {}) {
  return add_node(operation, node_of(**arrays.begin())->device, arrays, values);
}

Operation view_of(const Array& x, ViewOp op, const Shape& shape) {
  return {.kind = Kind::view, .op = code(op), .dtype = operation_of(x).dtype, .shape = shape};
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
  Node* node = make_node({.dtype = dtype, .shape = shape}, {}, device, {});
  fill(*node, std::move(memory));
  return detail::Access::adopt(node);
}

Array scalar(const ElementBytes& value, DType dtype, Device device) {
  Node* node = new Node(Kind::scalar, 0, dtype, {}, device);
  node->depth = 1;
  std::memcpy(node->values.data(), value.data(), value.size());
  return detail::Access::adopt(node);
}

Array iota(std::int64_t count, Device device) {
  return add_node({.kind = Kind::iota, .dtype = int64, .shape = {count}}, device, {}, {});
}

Array map(Op op, DType result, const Shape& shape, Inputs inputs) {
  return add_node({.kind = Kind::map, .op = code(op), .dtype = result, .shape = shape}, inputs);
}

void Strided::add_axis(std::int64_t extent, int from, std::int64_t by) {
  shape.push_back(extent);
  source[shape.size() - 1] = static_cast<std::int8_t>(from);
  step[shape.size() - 1] = by;
}

Array strided(const Array& x, const Strided& view) {
  const Shape& input = shape_of(x);
  Operation operation = view_of(x, ViewOp::strided, view.shape);
  PerAxis span{};
  bool is_identity = view.shape == input;
  for (int axis = 0; axis < operation.rank(); ++axis) {
    const bool walks = view.source[axis] != no_axis && view.shape[axis] > 1;
    operation.source[axis] = walks ? view.source[axis] : no_axis;
    operation.steps[axis] = walks ? view.step[axis] : 0;
    if (walks) span[view.source[axis]] += std::abs(view.step[axis]) * (view.shape[axis] - 1);
    is_identity &= view.shape[axis] == 1 || (view.source[axis] == axis && view.step[axis] == 1);
  }
  if (is_identity) return x;
  // A view that reaches both ends of an axis has only one possible start there.
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    if (span[axis] + 1 != input[axis]) operation.axes |= axis_bit(axis);
  }
  return add_node(operation, {&x}, view.start);
}

Array permuted(const Array& x, std::span<const int> order) {
  Strided view;
  for (const int axis : order) view.add_axis(shape_of(x)[axis], axis);
  return strided(x, view);
}

Array broadcast(const Array& x, const Shape& shape) {
  const Shape& input = shape_of(x);
  Strided view;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto from = static_cast<int>(axis - (std::ssize(shape) - std::ssize(input)));
    view.add_axis(shape[axis], from >= 0 && input[from] != 1 ? from : no_axis);
  }
  return strided(x, view);
}

Array reshaped(const Array& x, const Shape& shape) {
  return shape_of(x) == shape ? x : add_node(view_of(x, ViewOp::reshape, shape), {&x});
}

Array bitcast(const Array& x, DType dtype, const Shape& shape) {
  Operation operation = view_of(x, ViewOp::bitcast, shape);
  if (dtype == operation.dtype) return reshaped(x, shape);
  // Kernels rely on booleans being 0 or 1.
  operation.dtype = dtype == boolean ? uint8 : dtype;
  return cast(add_node(operation, {&x}), dtype);
}

Array extended(const Array& x, int axis, std::int64_t start, std::int64_t extent, ViewOp rule) {
  Node* const input = node_of(x);
  const DType dtype = input->operation.dtype;
  if (extent == 0 || element_count(input->operation.shape) == 0) {
    Shape shape = input->operation.shape;
    shape.set(axis, extent);
    return buffer(nullptr, shape, dtype, input->device);
  }
  auto* node = new Node(Kind::view, code(rule), dtype, input->operation.shape, input->device);
  node->operation.shape.set(axis, extent);
  node->operation.axes = axis_bit(axis);
  node->values[axis] = start;
  retain(input);
  return attach(node, input);
}

Array gather(const Array& x, const Array& indices, int axis) {
  Shape shape = shape_of(indices);
  for (int other = 0; other < std::ssize(shape); ++other) {
    if (other != axis && shape[other] == 1) shape.set(other, shape_of(x)[other]);
  }
  return add_node(
      {.kind = Kind::gather, .dtype = x.dtype(), .axes = axis_bit(axis), .shape = shape},
      {&x, &indices});
}

Array update(const Array& base, const Array& value, const PerAxis& start, const PerAxis& step) {
  const Shape& part = shape_of(value);
  if (element_count(part) == 0) return base;
  if (part == shape_of(base)) return value;
  Operation operation{.kind = Kind::update, .dtype = base.dtype(), .shape = shape_of(base)};
  for (int axis = 0; axis < operation.rank(); ++axis) {
    if (part[axis] != operation.shape[axis]) operation.axes |= axis_bit(axis);
    operation.steps[axis] = part[axis] == 1 ? 1 : step[axis];
  }
  return add_node(operation, {&base, &value}, start);
}

Array blank(const Shape& shape, DType dtype, Device device) {
  return add_node({.kind = Kind::blank, .dtype = dtype, .shape = shape}, device, {}, {});
}

Array reduce(Combiner op, const Array& x, AxisMask axes) {
  const bool finds = op == Combiner::argmin || op == Combiner::argmax;
  Operation operation{.kind = Kind::reduce,
                      .op = code(op),
                      .dtype = finds ? int64 : x.dtype(),
                      .axes = without_unit_axes(axes, shape_of(x)),
                      .shape = shape_of(x)};
  for (int axis = 0; axis < operation.rank(); ++axis) {
    if (has_axis(axes, axis)) operation.shape.set(axis, 1);
  }
  if (x.size() == 0 || (finds && operation.axes == 0)) {
    return filled(op == Combiner::prod, operation.shape, operation.dtype, x.device());
  }
  return operation.axes == 0 ? x : add_node(operation, {&x});
}

Array scan(Combiner op, const Array& x, int axis) {
  if (shape_of(x)[axis] == 1) return x;
  return add_node({.kind = Kind::scan,
                   .op = code(op),
                   .dtype = x.dtype(),
                   .axes = axis_bit(axis),
                   .shape = shape_of(x)},
                  {&x});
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
  const Options settings = options();
  Operation operation{.kind = Kind::fft,
                      .op = code(op),
                      .dtype = op == FftOp::real_inverse ? real_type(complex) : complex,
                      .axes = without_unit_axes(axes, shape_of(x)),
                      .shape = shape_of(x)};
  if (is_real) operation.shape.set(last, op == FftOp::real_forward ? length / 2 + 1 : length);
  operation.steps[0] = batch_size.value_or(settings.fft_batch_size.value_or(0));
  operation.steps[1] =
      static_cast<std::int64_t>(std::min(settings.fft_scratch_bytes, SIZE_MAX / 2));
  return operation.axes == 0 ? x : add_node(operation, {&x});
}

Array gemm(const Array& a, const Array& b) {
  Shape shape = shape_of(a);
  shape.set(-1, shape_of(b)[-1]);
  if (a.size() == 0) return filled(false, shape, a.dtype(), a.device());
  return add_node({.kind = Kind::gemm, .dtype = a.dtype(), .shape = shape}, {&a, &b});
}

Array random(RandomOp op, const Shape& shape, DType dtype, Device device, std::uint64_t seed,
             std::uint64_t first_block, double lambda) {
  return add_node({.kind = Kind::random, .op = code(op), .dtype = dtype, .shape = shape}, device,
                  {},
                  {std::bit_cast<std::int64_t>(seed), std::bit_cast<std::int64_t>(first_block),
                   std::bit_cast<std::int64_t>(lambda)});
}

Array solver(SolverOp op, const SolverShape& shape, std::int64_t count, Inputs inputs) {
  return add_node({.kind = Kind::solver,
                   .op = code(op),
                   .dtype = (*inputs.begin())->dtype(),
                   .shape = {count},
                   .steps = {shape.batch, shape.rows, shape.columns}},
                  inputs);
}

}  // namespace lazuli::graph
