// The kinds that rearrange an array and compute nothing.
#pragma once

#include "graph/kinds/border.hpp"
#include "graph/kinds/kind.hpp"

namespace lazuli::graph {

namespace kind {

/// Slices, transposes, flips, broadcasts and sliding windows. `x(Slice{3, {}, 2})` has source (0),
/// steps (2), and the start 3 in `Values`.
struct Strided {
  /// The input axis that each axis walks along, or `no_axis` to broadcast.
  std::array<std::int8_t, max_rank> source;
  PerAxis steps;
  /// The input axes with a start in `Values`. The view spans the others, which fixes their starts.
  AxisMask started;

  static constexpr Traits traits{"view", Fusion::view, Reuse::cheap};
  static std::string name() { return ""; }
  bool has_values() const { return started != 0; }
  static Cost cost() { return {0, tuning::index_weight}; }
  std::vector<Position> reads(const ReadSite& site) const;
  int follow_axis(const Shape& shape, const Shape& input, int axis) const;
  static TermId route(Router& router) { return keep(router); }
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
  /// The range of input axis `from` that a view of this shape reads.
  Part reach(const Shape& shape, const Values& starts, int from) const;
};

struct Reshape {
  static constexpr Traits traits{"reshape", Fusion::reshape, Reuse::cheap};
  static std::string name() { return ""; }
  static bool has_values() { return false; }
  static Cost cost() { return {0, tuning::index_weight}; }
  static std::vector<Position> reads(const ReadSite& site);
  static int follow_axis(const Shape& shape, const Shape& input, int axis);
  static TermId route(Router& router) { return keep(router); }
  static void pull_back(const Pullback& at);
  static std::optional<Array> piece(const Cut& cut);
};

/// The input's row-major bytes as another type and shape.
struct Bitcast {
  static constexpr Traits traits{"bitcast", Fusion::alias, Reuse::cheap};
  static std::string name() { return "bitcast"; }
  static bool has_values() { return false; }
  static TermId route(Router& router);
  static void pull_back(const Pullback& at);
  static std::optional<Array> piece(const Cut& cut);
};

/// Reads past the ends of one axis, from a start in `Values`: `roll`, `tile` and most of `pad`.
struct Extend {
  Border border;
  int axis;

  static constexpr Traits traits{"extend", Fusion::view, Reuse::cheap};
  std::string name() const { return border == Border::rotate ? "roll" : "pad"; }
  static bool has_values() { return true; }
  static Cost cost() { return {0, tuning::index_weight}; }
  std::vector<Position> reads(const ReadSite& site) const;
  static constexpr auto follow_axis = broadcast_axis;
  static TermId route(Router& router) { return keep(router); }
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
  /// After how many positions it reads the same elements again; not for `clamp`.
  std::int64_t period(std::int64_t extent) const {
    if (border == Border::reflect || border == Border::reflect_once) return 2 * extent - 2;
    return border == Border::rotate || border == Border::wrap ? extent : 2 * extent;
  }
};

}  // namespace kind
}  // namespace lazuli::graph
