// Lock-free reads of the options that hot paths need.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lazuli::graph {

/// The boolean options, as a set of `Flag`.
std::uint8_t current_flags();
/// `Options::memory_limit`, or SIZE_MAX.
std::size_t memory_limit();

}  // namespace lazuli::graph
