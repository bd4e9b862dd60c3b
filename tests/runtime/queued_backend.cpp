#include "tests/runtime/queued_backend.hpp"

#include <algorithm>
#include <cstring>

#include "lazuli/errors.hpp"
#include "runtime/cpu/backend.hpp"

namespace lazuli::test {

QueuedBackend::QueuedBackend()
    : ForwardingBackend(runtime::cpu::make_backend()), own_stream_(create_stream()) {}

runtime::Stream QueuedBackend::create_stream() {
  const std::scoped_lock lock(mutex_);
  return &queues_.emplace_back();
}

void QueuedBackend::destroy_stream(Stream stream) {
  const std::scoped_lock lock(mutex_);
  queue_of(stream).is_destroyed = true;
}

bool QueuedBackend::can_use(Stream stream) {
  const std::scoped_lock lock(mutex_);
  return stream == nullptr ||
         std::ranges::any_of(queues_, [stream](const Queue& queue) { return &queue == stream; });
}

QueuedBackend::Queue& QueuedBackend::queue_of(Stream stream) {
  Queue& queue = stream != nullptr ? *static_cast<Queue*>(stream) : null_stream_;
  if (queue.is_destroyed) throw DeviceError("a stream was used after it was destroyed");
  return queue;
}

void QueuedBackend::enqueue(Stream stream, std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  queue_of(stream).work.push_back(std::move(work));
}

void QueuedBackend::run_to(const Mark& mark) {
  for (Queue& queue = *mark.queue; queue.done < mark.position; ++queue.done) {
    queue.work.front()();
    queue.work.pop_front();
  }
}

void QueuedBackend::finish(Stream stream) { wait_on_host(record(stream, false)); }

std::size_t QueuedBackend::backlog(Stream stream) {
  const std::scoped_lock lock(mutex_);
  return queue_of(stream).work.size();
}

void QueuedBackend::copy(void* to, const void* from, std::size_t bytes, Stream stream) {
  enqueue(stream, [=] { std::memmove(to, from, bytes); });
}

void QueuedBackend::upload(void* to, const void* from, std::size_t bytes, Stream stream) {
  enqueue(stream, [to, staged = std::string(static_cast<const char*>(from), bytes)] {
    staged.copy(static_cast<char*>(to), staged.size());
  });
}

runtime::LoadedKernel QueuedBackend::load(const std::string& binary,
                                          const codegen::Source& source) {
  runtime::LoadedKernel kernel = ForwardingBackend::load(binary, source);
  const std::scoped_lock lock(mutex_);
  return kernels_.emplace_back(std::move(kernel));
}

void QueuedBackend::launch(const Launch& launch, Stream stream) {
  enqueue(stream, [this, launch,
                   arguments = std::vector(launch.arguments.begin(), launch.arguments.end())] {
    ForwardingBackend::launch({launch.kernel, launch.blocks, arguments}, nullptr);
  });
}

runtime::Routine QueuedBackend::prepare(const graph::LibraryCall& call) {
  const auto routine = std::make_shared<runtime::Routine>(ForwardingBackend::prepare(call));
  return {routine->workspace_bytes, [this, routine](const runtime::RoutineArguments& arguments) {
            const graph::Values values = arguments.values ? *arguments.values : graph::Values{};
            enqueue(arguments.stream, [routine, later = arguments, values]() mutable {
              later.values = &values;
              routine->run(later);
            });
          }};
}

runtime::Event QueuedBackend::record(Stream stream, bool /*timed*/) {
  const std::scoped_lock lock(mutex_);
  Queue& queue = queue_of(stream);
  return std::make_shared<Mark>(Mark{&queue, queue.done + queue.work.size()});
}

void QueuedBackend::wait_on_stream(Stream stream, const Event& event) {
  enqueue(stream, [mark = *static_cast<Mark*>(event.get())] { run_to(mark); });
}

void QueuedBackend::wait_on_host(const Event& event) {
  const std::scoped_lock lock(mutex_);
  run_to(*static_cast<Mark*>(event.get()));
}

bool QueuedBackend::has_passed(const Event& event) {
  const std::scoped_lock lock(mutex_);
  const Mark& mark = *static_cast<Mark*>(event.get());
  return mark.queue->done >= mark.position;
}

}  // namespace lazuli::test
