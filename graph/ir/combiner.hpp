// The ways in which a reduction, a scan or a combining store puts values together.
#pragma once

#include <cstdint>
#include <string_view>

namespace lazuli::graph {

enum class Combiner : std::uint8_t { sum, prod, min, max, argmin, argmax };

struct CombinerInfo {
  Combiner combiner;
  std::string_view name;
  /// Whether the order of two states does not matter, so that threads may take them in any order.
  bool commutes;
  /// Whether it takes each element's row-major position too, and gives one as its int64 result.
  bool takes_position;
};

const CombinerInfo& info(Combiner combiner);

}  // namespace lazuli::graph
