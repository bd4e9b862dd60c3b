// Lock-free reads of the options that hot paths need.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace lazuli::graph {

// Written by `set_options` alone.
extern constinit std::atomic<std::uint8_t> option_flags;
extern constinit std::atomic<std::size_t> limit_in_bytes;

/// The boolean options, as a set of `Flag`.
inline std::uint8_t current_flags() { return option_flags.load(std::memory_order_relaxed); }
/// `Options::memory_limit`, or SIZE_MAX.
inline std::size_t memory_limit() { return limit_in_bytes.load(std::memory_order_relaxed); }

}  // namespace lazuli::graph
