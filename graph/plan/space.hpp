// The loops of one kernel: outer variables by row variables.
//
// A kernel starts as a plain loop over the first term that it stores, with every variable outer.
// The first phase that it takes in splits them: a sum along the last axis of (64, 1000) leaves
// i0 < 64 outer, and runs along the row i1 < 1000. A later phase must agree on the outer variables.
// It shares a row of the same extents, or adds its own, as a real transform adds its half spectrum.
//
// On a GPU, a kernel that only reduces its row may have an inner loop too. That is for a second
// reduction, of which each element of the row needs one result: `argmin(matmul(a, b), 1)` has the
// rows of `a` as its outer loop, the columns of `b` as its row, and the inner extent inside that.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/ir/program.hpp"
#include "graph/plan/index.hpp"

namespace lazuli::graph {

/// One place where a kernel reads a term.
struct Read {
  Position position{};
  /// The variables of all the work that leads from this read to a store, and `under_scan` if that
  /// work has a scan. It tells whether a row must stay on chip: a reduction whose context has a
  /// row's variable is needed back along that row, as the sum of a softmax is.
  VariableSet context = 0;
};
inline constexpr VariableSet under_scan = VariableSet{1} << 63;

/// The rows of a term that a kernel keeps on chip; see graph/plan/history.hpp.
struct History {
  TermId term;
  Position position;  ///< of the newest row, which is the one that is computed
  int axis;           ///< that the last outer variable steps along
  std::int64_t lead;  ///< of the oldest row over that variable
  int depth;
};

class Space {
 public:
  /// Variables, slowest first.
  using Loop = std::vector<int>;

  Space() = default;
  /// If `hinted_rows` is not 0, only a phase with that many rows may decide what is outer.
  /// A merged axis gets a variable for each factor. If it has been sliced, those run past its ends:
  /// the kernel computes something harmless there, and does not store it.
  Space(const Shape& shape, std::int64_t hinted_rows, std::span<const MergedAxis> merged = {});

  IndexTable indices;

  const Loop& outer() const { return outer_; }
  const std::vector<Loop>& rows() const { return rows_; }
  const Loop& inner() const { return inner_; }
  const std::optional<History>& history() const { return history_; }
  /// Whether rows stay on chip from one phase to the next. Otherwise there is at most one row, of
  /// any length, and no element depends on a reduction. With an inner loop, this is said of that.
  bool is_resident() const { return is_resident_; }

  std::int64_t extent(int variable) const { return extents_[variable]; }
  std::int64_t extent(const Loop& loop) const;
  std::int64_t extent(VariableSet variables) const;
  /// How often a value that depends on these variables is computed.
  std::int64_t evaluations(VariableSet variables) const;
  /// The innermost loop that these variables run along; null if they are all outer.
  const Loop* row_of(VariableSet variables) const;
  /// The row-major count of a loop's variables.
  IndexId flat(std::span<const int> loop);

  /// The positions at which the kernel walks through an array of this shape, element by element.
  std::vector<Position> walks(const Shape& shape);
  /// Whether a position names each element of an array once, as its own variables run.
  bool covers_once(const Position& position, const Shape& shape);
  /// The axes along which a store at this position runs past the ends.
  AxisMask overhang(const Position& position, const Shape& shape) const;
  /// The position, clamped along any axis on which it may run past the ends.
  Position kept_inside(Position position, const Shape& shape);
  /// Whether each element at `position` comes up exactly once.
  bool can_store(const Position& position, const Shape& shape);
  /// Whether a term with this hint could have its phases here.
  bool suits(const RowHint& hint) const;

  /// Takes in a phase that is read in these places, if it fits.
  bool admit(const RoutedProgram& program, TermId phase, std::span<const Read> reads,
             const Target& target);
  /// Takes in a reduction along the inner loop, if each element of the row reads a result of its
  /// own.
  bool nest(const RoutedProgram& program, TermId reduction, std::span<const Read> reads,
            const Target& target);
  /// Takes in a history, whose position is as yet that of any one read, if the loops suit it.
  bool add_history(History history, const Shape& shape);
  /// Makes `variables` the outer ones, if that is undecided and the rest make a row that fits.
  void make_outer(VariableSet variables, std::int64_t longest_row);
  /// Where an admitted phase reads an input. Its inputs may differ only along its own axes.
  Position phase_input(const RoutedProgram& program, TermId phase, Position at, int which = 0);

 private:
  Loop add_loop(const std::vector<std::int64_t>& extents);
  bool has_extents(const Loop& loop, const std::vector<std::int64_t>& extents) const;
  const Loop* find_row(const std::vector<std::int64_t>& extents) const;
  void partition(VariableSet outer);
  std::optional<Position> place(const Loop& loop, const Shape& shape);

  std::vector<std::int64_t> extents_;
  Loop first_;  // the variables of the first result
  Shape first_shape_;
  Position first_position_{};
  AxisMask overhang_ = 0;
  Loop outer_;
  std::vector<Loop> rows_;
  Loop inner_;
  std::vector<TermId> nested_;
  std::optional<History> history_;
  std::vector<std::pair<Shape, Position>> phase_inputs_;
  std::int64_t hinted_rows_ = 0;
  std::int64_t longest_row_ = INT64_MAX;
  /// The kind of the phases that need whole rows. It decides the threads, so there can be only one.
  std::string_view whole_row_kind_;
  bool is_partitioned_ = false;
  bool is_resident_ = false;
};

VariableSet set_of(const Space::Loop& loop);

}  // namespace lazuli::graph
