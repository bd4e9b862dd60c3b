// A backend that passes every call on to another: the base of those that change a few of them.
#pragma once

#include <memory>
#include <utility>

#include "runtime/exec/backend.hpp"

namespace lazuli::test {

class ForwardingBackend : public runtime::Backend {
 public:
  using Event = runtime::Event;
  using Launch = runtime::Launch;
  using Stream = runtime::Stream;

  explicit ForwardingBackend(std::unique_ptr<Backend> inner) : inner_(std::move(inner)) {}

  std::string name() const override { return inner_->name(); }
  graph::Target target() const override { return inner_->target(); }

  void* allocate(std::size_t bytes) override { return inner_->allocate(bytes); }
  void deallocate(void* data) noexcept override { inner_->deallocate(data); }
  bool is_device_memory(const void* data) override { return inner_->is_device_memory(data); }
  bool can_read(const void* data) override { return inner_->can_read(data); }
  void copy(void* to, const void* from, std::size_t bytes, Stream stream) override {
    inner_->copy(to, from, bytes, stream);
  }
  void upload(void* to, const void* from, std::size_t bytes, Stream stream) override {
    inner_->upload(to, from, bytes, stream);
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    inner_->download(to, from, bytes);
  }

  std::string compiler_identity() override { return inner_->compiler_identity(); }
  std::string compile(const codegen::Source& source) override { return inner_->compile(source); }
  runtime::LoadedKernel load(const std::string& binary, const codegen::Source& source) override {
    return inner_->load(binary, source);
  }
  void launch(const Launch& launch, Stream stream) override { inner_->launch(launch, stream); }
  void before_unloading(const std::function<void()>& wait) override {
    inner_->before_unloading(wait);
  }

  runtime::LaunchGraph capture(std::span<const Launch> launches) override {
    return inner_->capture(launches);
  }
  void rebind(void* graph, std::size_t position, const Launch& launch) override {
    inner_->rebind(graph, position, launch);
  }
  void replay(void* graph, Stream stream) override { inner_->replay(graph, stream); }

  runtime::Routine prepare(const graph::LibraryCall& call) override {
    return inner_->prepare(call);
  }

  Stream own_stream() override { return inner_->own_stream(); }
  bool can_use(Stream stream) override { return inner_->can_use(stream); }
  bool is_capturing(Stream stream) override { return inner_->is_capturing(stream); }
  Event record(Stream stream, bool timed) override { return inner_->record(stream, timed); }
  void wait_on_stream(Stream stream, const Event& event) override {
    inner_->wait_on_stream(stream, event);
  }
  void wait_on_host(const Event& event) override { inner_->wait_on_host(event); }
  bool has_passed(const Event& event) override { return inner_->has_passed(event); }
  double seconds_between(const Event& start, const Event& stop) override {
    return inner_->seconds_between(start, stop);
  }

 private:
  std::unique_ptr<Backend> inner_;
};

}  // namespace lazuli::test
