#include "runtime/pieces/source.hpp"

#include <cstring>

#include "graph/lazy/primitives.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/system/thread_pool.hpp"
#include "runtime/system/trace.hpp"

namespace lazuli::runtime {
namespace {

constexpr std::int64_t slot_bytes = PinnedBuffers::bytes;
/// Each of 16 threads gets four reads of a slot, so they finish at about the same time.
constexpr std::int64_t read_bytes = slot_bytes / 64;

/// One thread cannot copy out of the page cache as fast as a GPU takes it.
void read_in_parallel(const Source& source, const Box& box, std::int64_t first, std::int64_t end,
                      std::byte* to) {
  const auto width = static_cast<std::int64_t>(itemsize(source.dtype));
  const std::int64_t share = read_bytes / width;
  parallel_for((end - first + share - 1) / share, [&](std::int64_t task) {
    const std::int64_t begin = first + task * share;
    box.for_each_run(begin, std::min(begin + share, end),
                     [&](std::int64_t position, std::int64_t own, std::int64_t count) {
                       source.read(to + (own - first) * width, position, count);
                     });
  });
}

}  // namespace

Array array_of(std::shared_ptr<Source> source, Device device) {
  source->borrowed = true;
  const Array handle = graph::buffer(source, {1}, uint8, device);
  return graph::make_node(graph::kind::File{}, source->dtype, source->shape, device, {&handle});
}

const Source& source_of(const Array& handle) {
  return static_cast<const Source&>(*graph::node_of(handle)->memory);
}

Array left_on_host(const Array& x, Device device) {
  const auto source = std::make_shared<Source>();
  source->shape = x.shape();
  source->dtype = x.dtype();
  const auto* elements = static_cast<const std::byte*>(x.data());
  source->read = [x, elements](std::byte* to, std::int64_t first, std::int64_t count) {
    const std::size_t width = itemsize(x.dtype());
    std::memcpy(to, elements + first * width, count * width);
  };
  return array_of(source, device);
}

Loader::~Loader() {
  for (const Slot& slot : slots_) {
    try {
      if (slot.copied) context_of(device_).backend->wait_on_host(slot.copied);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next wait throws it again
    }
  }
}

Loader::Slot& Loader::free_slot() {
  Backend& backend = *context_of(device_).backend;
  Slot& slot = slots_.at(uses_++ % slots_.size());
  if (slot.copied) backend.wait_on_host(slot.copied);
  if (!slot.memory) slot.memory = context_of(device_).pinned.take();
  return slot;
}

Array Loader::load(const Source& source, const Box& box) {
  const TraceRange range("lazuli: read");
  Context& context = context_of(device_);
  const std::int64_t count = graph::element_count(box.shape);
  const auto width = static_cast<std::int64_t>(itemsize(source.dtype));
  std::shared_ptr<Storage> storage = context.pool.allocate(static_cast<std::size_t>(count * width));
  auto* const data = static_cast<std::byte*>(storage->data);
  if (!context.target.gpu) read_in_parallel(source, box, 0, count, data);
  for (std::int64_t first = 0; context.target.gpu && first < count; first += slot_bytes / width) {
    const std::int64_t end = std::min(first + slot_bytes / width, count);
    Slot& slot = free_slot();
    read_in_parallel(source, box, first, end, static_cast<std::byte*>(slot.memory.get()));
    Work work(context.streams, false);
    work.writes(*storage);
    context.backend->copy(data + first * width, slot.memory.get(),
                          static_cast<std::size_t>((end - first) * width), work.stream());
    slot.copied = context.backend->record(work.stream(), false);
  }
  return graph::buffer(std::move(storage), box.shape, source.dtype, device_);
}

}  // namespace lazuli::runtime
