// Which neighbours a stencil on a 2-D grid reads: in the interior, and at most near the edges. For
// `u.at(I, I) = u(before, I) + u(after, I); u.at(0) = u(1);` that is one row either way in the
// interior, and up to two in the first row.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "graph/plan/space.hpp"

namespace lazuli::graph {

/// An index at the first and the last coordinates of its axis. Between them it is a straight line.
class EdgeSamples {
 public:
  static constexpr int count = 64, interior = count / 2 - 1;
  using Numbers = std::array<std::int64_t, count>;
  /// Bit `i` stands for sample `i`.
  using Mask = std::uint64_t;

  /// The space loops over the grid, whose sides are longer than `count`.
  explicit EdgeSamples(Space& space) : space_(space) {}

  /// How far an index lies from the coordinate of `axis`, the short way round the grid.
  std::optional<Numbers> shift(IndexId index, int axis);
  /// Where an index is 0.
  std::optional<Mask> zeros(IndexId index);
  static bool has_interior(Mask mask) { return (mask >> interior & 1) != 0; }

 private:
  /// Unset for an index of data, of a start that is not known yet, or of both axes.
  const std::optional<Numbers>& values(IndexId index);
  std::optional<Numbers> find_values(IndexId index);

  Space& space_;
  std::map<IndexId, std::optional<Numbers>> known_;
};

/// The elements on each side of a point, along one axis.
struct Reach {
  int before = 0, after = 0;
};

struct Footprint {
  struct OfGrid {
    std::optional<std::array<Reach, 2>> interior;  ///< unset if only the edges read it
    int farthest = 0;
  };
  /// The stored arrays with the grid's shape.
  std::map<TermId, OfGrid> grids;
  std::vector<std::pair<TermId, Position>> loads;
  int margin = 0;        ///< from each edge to the interior
  int instructions = 0;  ///< in the interior
  int values = 0;        ///< that a kernel for the edges computes
};

/// Of the work from a stored term down to the stored terms beneath it. Unset if that is no stencil.
std::optional<Footprint> footprint_of(const RoutedProgram& program, TermId id, Space& space,
                                      EdgeSamples& samples);

}  // namespace lazuli::graph
