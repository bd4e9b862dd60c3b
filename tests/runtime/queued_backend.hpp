// The CPU backend with streams that are as late as CUDA's rules allow: work runs only when the host
// waits for it, or for something that is ordered after it. So a missing ordering gives a wrong
// value every time, with no race to win.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <vector>

#include "tests/support/forwarding_backend.hpp"

namespace lazuli::test {

class QueuedBackend final : public ForwardingBackend {
 public:
  QueuedBackend();

  Stream create_stream();
  /// As in CUDA, the work that it holds still runs. Any later use throws `DeviceError`.
  void destroy_stream(Stream stream);
  /// Runs all that is on a stream.
  void finish(Stream stream);
  /// The pieces of work on a stream that have not run.
  std::size_t backlog(Stream stream);

  std::string name() const override { return "queued cpu"; }
  void copy(void* to, const void* from, std::size_t bytes, Stream stream) override;
  void upload(void* to, const void* from, std::size_t bytes, Stream stream) override;
  runtime::LoadedKernel load(const std::string& binary, const codegen::Source& source) override;
  void launch(const Launch& launch, Stream stream) override;
  runtime::Routine prepare(const graph::LibraryCall& call) override;

  Stream own_stream() override { return own_stream_; }
  bool can_use(Stream stream) override;
  Event record(Stream stream, bool timed) override;
  void wait_on_stream(Stream stream, const Event& event) override;
  void wait_on_host(const Event& event) override;
  bool has_passed(const Event& event) override;
  double seconds_between(const Event& /*start*/, const Event& /*stop*/) override { return 0; }

 private:
  struct Queue {
    std::deque<std::function<void()>> work;
    std::size_t done = 0;
    bool is_destroyed = false;
  };
  struct Mark {
    Queue* queue;
    std::size_t position;
  };

  Queue& queue_of(Stream stream);
  void enqueue(Stream stream, std::function<void()> work);
  static void run_to(const Mark& mark);

  std::mutex mutex_;
  std::list<Queue> queues_;
  Queue null_stream_;
  Stream own_stream_;
  /// A GPU waits before it unloads a kernel; this never unloads one.
  std::vector<runtime::LoadedKernel> kernels_;
};

}  // namespace lazuli::test
