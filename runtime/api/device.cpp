// The table of devices. All state here is constant-initialised and
// never destroyed, so that arrays may be made before `main` and dropped after it.
#include "lazuli/device.hpp"

#include <array>
#include <atomic>
#include <charconv>
#include <mutex>
#include <ostream>

#include "graph/base/environment.hpp"
#include "graph/base/text.hpp"
#include "graph/lazy/seam.hpp"
#include "runtime/cpu/backend.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/gpus.hpp"

namespace lazuli {
namespace {

using detail::Access;
using runtime::Context;

constexpr int cpu_id = 0;
constexpr int none = -1;

struct Slot {
  int gpu = none;
  std::atomic<Context*> context{nullptr};
  std::mutex starting;
};

constinit std::array<Slot, 256> slots;
constinit std::atomic<int> slots_used{cpu_id + 1};
constinit std::mutex slots_mutex;

/// Needs `slots_mutex`.
Device add_slot(int gpu, Context* context) {
  const int id = slots_used;
  if (id == std::ssize(slots)) throw DeviceError("there is no room for more than 256 devices");
  slots[id].gpu = gpu;
  slots[id].context = context;
  slots_used = id + 1;
  return Access::device(id);
}

const runtime::GpuSearch& gpus() {
  static const auto* const search = new runtime::GpuSearch(runtime::find_gpus());
  return *search;
}

Device device_named(std::string_view name) {
  if (name == "cpu") return Device::cpu();
  if (name == "cuda") return Device::cuda();
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    int index = 0;
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, index);
    if (error == std::errc{} && stop == end) return Device::cuda(index);
  }
  graph::refuse("LAZULI_DEVICE", "'", name, "' is not one of cpu, cuda and cuda:N");
}

[[gnu::cold]] Context& start(Slot& slot) {
  const std::scoped_lock lock(slot.starting);
  if (slot.context == nullptr) {
    slot.context = new Context(slot.gpu == none ? runtime::cpu::make_backend()
                                                : runtime::make_gpu_backend(slot.gpu));
  }
  return *slot.context;
}

}  // namespace

Device Device::cpu() { return Device(cpu_id); }

Device Device::cuda(int index) {
  const int count = gpus().count;
  if (index < 0 || index >= count) {
    throw DeviceError(
        graph::text("there is no cuda:", index, ": ",
                    count == 0 ? gpus().why_none : graph::text("the last is cuda:", count - 1)));
  }
  const std::scoped_lock lock(slots_mutex);
  for (int id = 0; id < slots_used; ++id) {
    if (slots[id].gpu == index) return Device(id);
  }
  return add_slot(index, nullptr);
}

bool Device::is_cuda() const { return slots[id_].gpu != none; }

int Device::index() const { return is_cuda() ? slots[id_].gpu : 0; }

std::string Device::name() const {
  return is_cuda() ? runtime::gpu_name(index()) : runtime::context_of(*this).backend->name();
}

std::ostream& operator<<(std::ostream& out, const Device& device) { return out << device.name(); }

std::vector<Device> devices() {
  std::vector<Device> found{Device::cpu()};
  for (int index = 0; index < gpus().count; ++index) found.push_back(Device::cuda(index));
  return found;
}

Device graph::seam::choose_default_device() {
  if (const auto name = environment("LAZULI_DEVICE")) return device_named(*name);
  return gpus().count > 0 ? Device::cuda() : Device::cpu();
}

Context& runtime::context_of(Device device) {
  Slot& slot = slots[Access::id(device)];
  Context* context = slot.context.load(std::memory_order_acquire);
  return context != nullptr ? *context : start(slot);
}

std::vector<Context*> runtime::live_contexts() {
  std::vector<Context*> contexts;
  for (int id = 0; id < slots_used; ++id) {
    if (Context* context = slots[id].context) contexts.push_back(context);
  }
  return contexts;
}

Device runtime::add_device(std::unique_ptr<Backend> backend) {
  auto* context = new Context(std::move(backend));
  const std::scoped_lock lock(slots_mutex);
  return add_slot(none, context);
}

}  // namespace lazuli
