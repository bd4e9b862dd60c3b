// The rules of `roll` and `pad`. Kernels have them in codegen/preludes/indices.c.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "graph/ir/basics.hpp"

namespace lazuli::graph {

/// How a position outside an axis is brought inside.
enum class Border : std::uint8_t {
  rotate,  ///< as `wrap`, but cheaper, and only for positions in [0, 2 * extent)
  wrap,
  clamp,
  reflect,    ///< c b | a b c | b a
  symmetric,  ///< b a | a b c | c b
  /// As those two, but with no division, and only for positions from 0 to the end of one period.
  reflect_once,
  symmetric_once,
};
inline std::string_view name_of(Border border) {
  constexpr std::array names = {"rotate",    "wrap",         "clamp",         "reflect",
                                "symmetric", "reflect_once", "symmetric_once"};
  return names.at(code(border));
}

/// Positions in a row, one `step` apart.
struct Stretch {
  std::int64_t start, step, length;
};

inline std::int64_t within_period(std::int64_t i, std::int64_t period) {
  if (i < -period || i - period >= period) i %= period;
  return i < 0 ? i + period : i >= period ? i - period : i;
}

/// What `rule` makes of position `i` and those after it, up to the next turn or jump.
inline Stretch stretch_at(Border rule, std::int64_t i, std::int64_t extent) {
  if (i >= 0 && i < extent) return {i, 1, extent - i};
  if (rule == Border::clamp) return i < 0 ? Stretch{0, 0, -i} : Stretch{extent - 1, 0, INT64_MAX};
  const bool reflects = rule == Border::reflect || rule == Border::reflect_once;
  const bool turns = reflects || rule == Border::symmetric || rule == Border::symmetric_once;
  const std::int64_t period = !turns ? extent : 2 * extent - (reflects ? 2 : 0);
  const std::int64_t at = within_period(i, period);
  if (at < extent) return {at, 1, extent - at};
  return {period - at - (reflects ? 0 : 1), -1, period - at};
}

}  // namespace lazuli::graph
