// Copies between arrays and the host, and between devices.
#include <memory>

#include "graph/lazy/primitives.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/eval.hpp"
#include "lazuli/inspect.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/pieces/download.hpp"
#include "runtime/pieces/source.hpp"
#include "runtime/system/trace.hpp"

namespace lazuli {
namespace {

using runtime::Context;
using runtime::finished;
using runtime::Storage;

Array upload_to(Device device, const void* values, const Shape& shape, DType dtype) {
  const auto bytes = static_cast<std::size_t>(graph::element_count(shape)) * itemsize(dtype);
  if (bytes == 0) return graph::buffer(nullptr, shape, dtype, device);
  Context& context = runtime::context_of(device);
  context.pool.collect();
  std::shared_ptr<Storage> storage = allocate(context, bytes);
  {
    const runtime::TraceRange range("lazuli: upload");
    runtime::Work work(context.streams, false);
    work.writes(*storage);
    context.backend->upload(storage->data, values, bytes, work.stream());
  }
  return graph::buffer(std::move(storage), shape, dtype, device);
}

}  // namespace

Array detail::upload(const void* values, std::int64_t count, const Shape& shape, DType dtype) {
  return upload_to(default_device(), values, graph::checked_reshape("array", count, shape), dtype);
}

void Array::download(const char* operation, void* destination, std::int64_t count,
                     DType dtype) const {
  if (count != size()) {
    graph::refuse(operation, "an array of shape ", shape(), " has ", size(), " elements, not ",
                  count, count == 1 && dtype == boolean ? "; use any(x) or all(x)" : "");
  }
  if (count == 0) return;
  Context& context = runtime::context_of(device());
  {
    const Array converted = astype(dtype);
    // This array is stored too, so that reading it again does not compute it again.
    if (dtype != this->dtype()) eval(*this, converted);
    const Storage& storage = finished(converted);
    const runtime::TraceRange range("lazuli: download");
    context.backend->download(destination, storage.data,
                              static_cast<std::size_t>(count) * itemsize(dtype));
  }
  context.pool.collect();
}

Array Array::to(Device device) const {
  const Device home = this->device();
  if (device == home) {
    eval(*this);
    return *this;
  }
  if (size() == 0) return graph::buffer(nullptr, shape(), dtype(), device);
  const std::size_t bytes = static_cast<std::size_t>(size()) * itemsize(dtype());
  Array on_host = *this;
  if (home != Device::cpu()) {
    std::shared_ptr<Storage> memory = allocate(runtime::context_of(Device::cpu()), bytes);
    runtime::download_all(*this, memory->data);
    graph::rebind(on_host, graph::buffer(std::move(memory), shape(), dtype(), Device::cpu()));
  }
  if (device == Device::cpu()) return on_host;
  if (bytes > runtime::context_of(device).pool.bytes_free())
    return runtime::left_on_host(on_host, device);
  return upload_to(device, finished(on_host).data, shape(), dtype());
}

}  // namespace lazuli
