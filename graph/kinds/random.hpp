// Draws from the Philox stream. `Values` holds the seed, the first block, and the bits of Poisson's
// lambda. An element depends on those and on its position alone, so every route gives the same one.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

/// After routing, it is drawn by the kernel that reads it.
struct Random {
  RandomOp op;

  static constexpr Traits traits{"random", Fusion::source, Reuse::never};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return true; }
  static Cost cost() { return {tuning::draw_cost, tuning::draw_weight}; }
  TermId route(Router& router) const;
  static std::optional<Array> piece(const Cut& cut);
  /// Only the library draws from Poisson's distribution, and it cannot start at an element.
  static bool is_drawn_whole(const Operation& operation);
};

/// A draw in a loop's body. Its input, a uint64 with no axes, is added to the first block.
struct RandomInLoop {
  RandomOp op;

  static constexpr Traits traits{"random_in_loop", Fusion::pointwise, Reuse::never};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return true; }
  static Cost cost() { return {tuning::draw_cost, tuning::draw_weight}; }
  static std::vector<Position> reads(const ReadSite& site) { return broadcast_reads(site); }
  static constexpr auto follow_axis = broadcast_axis;
  static TermId route(Router& router) { return keep(router, "drawn where it is read"); }
  static std::optional<Array> piece(const Cut& cut);
};

/// A call to cuRAND, or to its equal on the CPU.
struct LibraryRandom {
  RandomOp op;

  static constexpr Traits traits{"library_random", Fusion::library, Reuse::never};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return true; }
  LibraryCall call(Operands& operands) const;
  static TermId route(Router& router) { return keep(router); }
};

/// float64 normals from stored words, four at a time. The library has no call that gives them.
struct NormalsFromWords {
  static constexpr Traits traits{"normals_from_words", Fusion::block_read, Reuse::cheap};
  static std::string name() { return "normal"; }
  static bool has_values() { return false; }
  static Cost cost() { return {tuning::draw_cost, tuning::draw_weight}; }
  /// The kernel finds an element's block for itself, counting from the first word.
  static std::vector<Position> reads(const ReadSite& /*site*/) { return {Position{}}; }
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace lazuli::graph::kind
