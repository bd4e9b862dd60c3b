// The caller's memory and streams.
#include "lazuli/interop.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "graph/base/dtypes.hpp"
#include "graph/lazy/primitives.hpp"
#include "graph/ops/checks.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/gpus.hpp"

namespace lazuli {
namespace {

/// The elements that a strided array touches, as one flat run.
struct Span {
  std::int64_t first = 0;  ///< where the array's first element is in the run
  std::int64_t count = 1;
  bool is_row_major = true;
};

Span span_of(const Shape& shape, const Shape& strides) {
  if (strides.size() == 0) return {0, graph::element_count(shape), true};
  const graph::PerAxis dense = graph::dense_strides(shape);
  Span span;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) continue;
    const std::int64_t stride = strides[axis];
    const std::int64_t reach =
        graph::checked_product("wrap", shape[axis] - 1, std::abs(std::max(stride, -INT64_MAX)));
    span.count = graph::checked_sum("wrap", span.count, reach);
    if (stride < 0) span.first += reach;
    if (stride != dense[axis]) span.is_row_major = false;
  }
  return span;
}

void check_pointer(const void* data, DType dtype, Device device) {
  if (data == nullptr) graph::refuse("wrap", "the pointer is null");
  const std::size_t alignment = itemsize(graph::real_type(dtype));
  if (const std::size_t excess = reinterpret_cast<std::uintptr_t>(data) % alignment) {
    graph::refuse("wrap", dtype, " data must be aligned to ", alignment,
                  " bytes, and the address is ", excess, " past a multiple of that");
  }
  if (!runtime::context_of(device).backend->can_read(data)) {
    graph::refuse("wrap", device.name(),
                  " cannot read this memory, which is not its own, managed or pinned; ",
                  "copy host data with lazuli::array");
  }
}

Array strided_view(const Array& flat, const Shape& shape, const Shape& strides,
                   std::int64_t first) {
  graph::Slicing view;
  view.start[0] = first;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1 || strides[axis] == 0) {
      view.add_axis(shape[axis], graph::no_axis);
    } else {
      view.add_axis(shape[axis], 0, strides[axis]);
    }
  }
  return graph::strided(flat, view);
}

}  // namespace

Array wrap(const void* data, const Shape& shape, DType dtype, Device device, WrapOptions options) {
  graph::check_shape("wrap", shape);
  graph::check_dtype("wrap", dtype);
  if (options.strides.size() != 0 && options.strides.size() != shape.size()) {
    graph::refuse("wrap", "the strides ", options.strides, " do not match the axes of ", shape);
  }
  runtime::Context& context = runtime::context_of(device);
  context.pool.collect();
  if (graph::element_count(shape) == 0) {
    if (options.release) options.release();
    return graph::buffer(nullptr, shape, dtype, device);
  }
  check_pointer(data, dtype, device);
  const Span span = span_of(shape, options.strides);
  const std::size_t width = itemsize(dtype);

  // Whatever fills the memory is on the current stream, so other streams must follow this point.
  // It refuses a stream that is being captured, and so comes before `release` is handed over.
  runtime::Work work(context.streams, false);
  auto storage = context.pool.borrow(static_cast<const std::byte*>(data) - span.first * width,
                                     span.count * width, std::move(options.release));
  work.writes(*storage);
  if (span.is_row_major) return graph::buffer(std::move(storage), shape, dtype, device);
  return strided_view(graph::buffer(std::move(storage), {span.count}, dtype, device), shape,
                      options.strides, span.first);
}

Device detail::device_of_managed(const void* data) {
  const Device first = Device::cuda();  // which starts the driver, or says why there is none
  const std::optional<int> index = runtime::gpu_holding(data);
  return index ? Device::cuda(*index) : first;
}

CUstream_st* cuda_stream(Device device) {
  return static_cast<CUstream_st*>(runtime::context_of(device).streams.current_stream());
}

StreamScope::StreamScope(CUstream_st* stream) { runtime::Streams::enter(stream); }

StreamScope::~StreamScope() { runtime::Streams::leave(); }

}  // namespace lazuli
