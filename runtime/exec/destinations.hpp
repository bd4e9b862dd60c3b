// The caller's memory, as the place for results.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "graph/kinds/result.hpp"
#include "lazuli/interop.hpp"

namespace lazuli::runtime {

std::span<std::byte> bytes_at(const Destination& destination);

inline bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  return !a.empty() && !b.empty() && std::less()(a.data(), b.data() + b.size()) &&
         std::less()(b.data(), a.data() + a.size());
}

/// Throws `ArgumentError` unless each suits its value, and no two overlap.
void check_destinations(std::string_view operation, std::span<const Destination> destinations,
                        std::span<const graph::ResultType> values);

}  // namespace lazuli::runtime
