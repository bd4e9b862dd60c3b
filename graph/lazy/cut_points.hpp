// Where to cut a long chain, so that the pieces of a loop repeat and share one plan.
//
// Each node has a rank, which depends only on its size and on the last few operations that led to
// it. A node is a cut point if nothing earlier on its chain ranks lower. The same place in a loop's
// body has the same rank in every turn, so all cuts fall there, however long the body is. In a
// multigrid cycle that is the coarsest grid.
//
// Values that were assigned over older ones rank first, since little else is alive at the end of a
// statement. A loop that assigns nothing, as with `states.push_back(f(states.back()))`, is cut by
// the rest of the rank alone.
#pragma once

#include <bit>
#include <cstdint>

#include "graph/ir/operation.hpp"

namespace lazuli::graph {

class Rank {
 public:
  /// That of an operation whose deepest input has this one. An assignment ends a statement, and
  /// what came before then no longer counts.
  Rank next(const Operation& operation, bool is_assigned) const {
    const auto* map = std::get_if<kind::Map>(&operation.kind);
    const auto name = map != nullptr ? static_cast<std::size_t>(map->op) : ~operation.kind.index();
    const auto count = static_cast<std::uint64_t>(element_count(operation.shape));
    // A scalar comes last: the kernel that sums it could have done more.
    const auto size = count <= 1 ? most_size : static_cast<std::uint64_t>(std::bit_width(count));
    const std::uint64_t earlier = is_assigned ? 0 : bits_ << 3;
    Rank rank;
    rank.bits_ = unassigned | size << history_bits | ((earlier ^ (name & 0xff)) & history);
    return rank;
  }

  /// The lower, the better a place to cut.
  std::uint64_t value(bool is_assigned) const { return is_assigned ? bits_ ^ unassigned : bits_; }

 private:
  // From the top: one bit, the size's logarithm, and a hash that forgets an operation after 19
  // more.
  static constexpr int history_bits = 57;
  static constexpr std::uint64_t unassigned = std::uint64_t{1} << 63, most_size = 63,
                                 history = (std::uint64_t{1} << history_bits) - 1;
  std::uint64_t bits_ = UINT64_MAX;
};

}  // namespace lazuli::graph
