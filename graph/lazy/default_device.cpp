// The device on which new arrays are made. The state is constant-initialised, so that arrays may be
// made before `main` and dropped after it.
#include <atomic>

#include "graph/lazy/node.hpp"
#include "graph/lazy/seam.hpp"

namespace lazuli {
namespace {

using detail::Access;

constinit std::atomic<int> process_default{graph::none};
constinit thread_local int thread_default = graph::none;

}  // namespace

Device default_device() {
  if (thread_default != graph::none) return Access::device(thread_default);
  int id = process_default.load(std::memory_order_acquire);
  if (id != graph::none) return Access::device(id);
  const Device chosen = graph::seam::choose_default_device();
  return process_default.compare_exchange_strong(id, Access::id(chosen)) ? chosen
                                                                         : Access::device(id);
}

void set_default_device(Device device) { process_default = Access::id(device); }

DeviceScope::DeviceScope(Device device) {
  if (thread_default != graph::none) outer_ = Access::device(thread_default);
  thread_default = Access::id(device);
}

DeviceScope::~DeviceScope() { thread_default = outer_ ? Access::id(*outer_) : graph::none; }

}  // namespace lazuli
