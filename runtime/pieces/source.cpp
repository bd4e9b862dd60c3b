#include "runtime/pieces/source.hpp"

#include <atomic>
#include <cstring>

#include "graph/lazy/primitives.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/system/thread_pool.hpp"
#include "runtime/system/trace.hpp"

namespace lazuli::runtime {
namespace {

/// Shorter copies run well under the bus's rate, and longer ones would not stay in cache.
constexpr std::int64_t slot_bytes = 2 << 20;

/// Elements `first` to `end` of a box.
void read_part(const Source& source, const Box& box, std::int64_t first, std::int64_t end,
               std::byte* to) {
  const auto width = static_cast<std::int64_t>(itemsize(source.dtype));
  box.for_each_run(first, end, [&](std::int64_t position, std::int64_t own, std::int64_t count) {
    source.read(to + (own - first) * width, position, count);
  });
}

}  // namespace

Array array_of(const std::shared_ptr<Source>& source, Device device) {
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

void Loader::wait_for_copies() noexcept {
  for (const auto& events : copied_) {
    for (const Event& copied : events) {
      try {
        if (copied) context_of(device_).backend->wait_on_host(copied);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next wait throws it again
      }
    }
  }
}

int Loader::free_slot(std::int64_t reader) {
  Backend& backend = *context_of(device_).backend;
  for (int slot = 0; slot < slots_of_reader; ++slot) {
    const Event& copied = copied_[reader][slot];
    if (!copied || backend.has_passed(copied)) return slot;
  }
  backend.wait_on_host(copied_[reader][0]);
  return 0;
}

std::byte* Loader::memory_of(std::int64_t reader, int slot) {
  const std::int64_t offset = (std::int64_t{slot} * most_readers + reader) * slot_bytes;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<void>& buffer = pinned_.at(offset / PinnedBuffers::bytes);
  if (!buffer) buffer = context_of(device_).pinned.take();
  return static_cast<std::byte*>(buffer.get()) + offset % PinnedBuffers::bytes;
}

// The copies go to Lazuli's own stream, since `cudaStreamPerThread` is another one in each reader.
void Loader::copy_to_gpu(const Source& source, const Box& box, Storage& storage) {
  Context& context = context_of(device_);
  Backend& backend = *context.backend;
  Work work(context.streams, false);
  work.writes(storage);
  Stream own = backend.own_stream();
  if (work.stream() != own) backend.wait_on_stream(own, backend.record(work.stream(), false));

  const auto width = static_cast<std::int64_t>(itemsize(source.dtype));
  const std::int64_t count = graph::element_count(box.shape), share = slot_bytes / width;
  std::atomic<std::int64_t> next = 0;
  const auto read = [&](std::int64_t reader) {
    for (std::int64_t first = next.fetch_add(share); first < count; first = next.fetch_add(share)) {
      const std::int64_t end = std::min(first + share, count);
      const int slot = free_slot(reader);
      std::byte* const staged = memory_of(reader, slot);
      read_part(source, box, first, end, staged);
      backend.copy(static_cast<std::byte*>(storage.data) + first * width, staged,
                   static_cast<std::size_t>((end - first) * width), own);
      copied_[reader][slot] = backend.record(own, false);
    }
  };
  try {
    parallel_for(std::min<std::int64_t>(most_readers, (count + share - 1) / share), read);
  } catch (...) {
    wait_for_copies();
    throw;
  }
  if (work.stream() != own) backend.wait_on_stream(work.stream(), backend.record(own, false));
}

// One thread cannot copy out of the page cache as fast as a GPU takes it.
Array Loader::load(const Source& source, const Box& box) {
  const TraceRange range("lazuli: read");
  Context& context = context_of(device_);
  const auto width = static_cast<std::int64_t>(itemsize(source.dtype));
  const std::int64_t count = graph::element_count(box.shape), share = slot_bytes / width;
  std::shared_ptr<Storage> storage = context.pool.allocate(static_cast<std::size_t>(count * width));
  if (context.target.gpu) {
    copy_to_gpu(source, box, *storage);
  } else {
    parallel_for((count + share - 1) / share, [&](std::int64_t task) {
      read_part(source, box, task * share, std::min((task + 1) * share, count),
                static_cast<std::byte*>(storage->data) + task * share * width);
    });
  }
  return graph::buffer(std::move(storage), box.shape, source.dtype, device_);
}

}  // namespace lazuli::runtime
