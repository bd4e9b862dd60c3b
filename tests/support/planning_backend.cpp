#include "tests/support/planning_backend.hpp"

#include <atomic>
#include <cstring>
#include <utility>

#include "runtime/cpu/backend.hpp"
#include "runtime/exec/context.hpp"
#include "tests/support/forwarding_backend.hpp"

namespace lazuli::test {
namespace {

class PlanningBackend final : public ForwardingBackend {
 public:
  PlanningBackend(const graph::Target& target, Observer observer)
      : ForwardingBackend(runtime::cpu::make_backend()),
        target_(target),
        observer_(std::move(observer)) {}

  std::string name() const override { return "planning only"; }
  graph::Target target() const override { return target_; }

  void* allocate(std::size_t bytes) override {
    return reinterpret_cast<void*>(next_address_.fetch_add((bytes + 255) / 256 * 256));
  }
  void deallocate(void* /*data*/) noexcept override {}
  void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/, Stream /*stream*/) override {
  }
  void upload(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/,
              Stream /*stream*/) override {}
  void download(void* to, const void* /*from*/, std::size_t bytes) override {
    std::memset(to, 0, bytes);
  }

  std::string compiler_identity() override { return "no compiler"; }
  std::string compile(const codegen::Source& /*source*/) override { return "no binary"; }
  runtime::LoadedKernel load(const std::string& /*binary*/,
                             const codegen::Source& source) override {
    return std::make_shared<codegen::Source>(source);
  }
  void launch(const Launch& launch, Stream /*stream*/) override {
    if (observer_.on_launch)
      observer_.on_launch(*static_cast<const codegen::Source*>(launch.kernel), launch);
  }

  runtime::Routine prepare(const graph::LibraryCall& call) override {
    return {.run = [this, call](const runtime::RoutineArguments& /*arguments*/) {
      if (observer_.on_library_call) observer_.on_library_call(call);
    }};
  }

 private:
  graph::Target target_;
  Observer observer_;
  std::atomic<std::uint64_t> next_address_{std::uint64_t{0x5a5a} << 48};
};

}  // namespace

graph::Target h100() {
  return {.gpu = true,
          .processors = 132,
          .shared_bytes = 227 << 10,
          .cache_bytes = 50 << 20,
          .memory_bytes = std::size_t{79} << 30,
          .half_gemm = true,
          .gemm_epilogue = true};
}

Device planning_device(const graph::Target& target, Observer observer) {
  return runtime::add_device(std::make_unique<PlanningBackend>(target, std::move(observer)));
}

}  // namespace lazuli::test
