// A device for tests and tools that plans and generates code as a real one would, and runs nothing.
// Its memory does not exist, so arrays may be of any size, and every value reads as zero.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "lazuli/device.hpp"
#include "runtime/exec/backend.hpp"

namespace lazuli::test {

/// An H100 SXM with 80 GB.
graph::Target h100();

/// Hears of the work that a device would have done, in order.
struct Observer {
  std::function<void(const codegen::Source&, const runtime::Launch&)> on_launch{};
  std::function<void(const graph::LibraryCall&)> on_library_call{};
};

/// A new device on every call.
Device planning_device(const graph::Target& target, Observer observer = {});

/// Whether a word of a kernel's arguments is the address of such a device's memory.
constexpr bool is_planned_address(std::uint64_t word) { return word >> 48 == 0x5a5a; }

}  // namespace lazuli::test
