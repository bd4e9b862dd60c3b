// What the forms with rows share. A block is `across` rows, with `along` threads in each.
//
//   contiguous rows, along = 4, across = 2       strided rows
//   row 0: threads 0 1 2 3                       row 0: threads 0 2 4 6
//   row 1: threads 4 5 6 7                       row 1: threads 1 3 5 7
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codegen/cuda/builder.hpp"

namespace lazuli::codegen::cuda {

/// How a thread takes the elements of one sweep into a reduction.
struct Intake {
  enum class Method : std::uint8_t {
    direct,
    /// The accumulator is wide or compensated, and so slow: it takes a sweep as one plain state.
    batched,
    // Narrow integers come faster than their accumulators could take them, so a sweep uses an
    // `int`.
    int_sum,
    int_extreme,
    /// For argmin and argmax: the extreme of keys, each a value above its position.
    int_keys,
  };

  Method method = Method::direct;
  ValueId narrow = none;  ///< the narrow integer, for the last three
};

struct RowSchedule {
  int along = 1, across = 1;
  bool is_strided = false;
  std::map<AxisId, Layout> layouts;
  /// If more than 1, a thread's lanes are this many neighbouring rows.
  int rows_in_thread = 1;
  /// Lengths stand in the source as numbers, since a transform's are part of its code anyway.
  bool has_fixed_lengths = false;

  // `plan_loops` chooses the rest from the above.
  std::vector<RowLoop> loops;
  std::map<ValueId, Intake> intakes;
  std::set<int> staged;  ///< the pointers whose stores pass through shared memory

  int threads() const { return along * across; }
  /// Whether rows are whole warps, or whole parts of one.
  bool can_shuffle() const {
    return !is_strided && (along & (along - 1)) == 0 && threads() % gpu::warp == 0;
  }
  void plan_loops(const Kernel& kernel, bool is_streamed);
  std::string describe_rows(const Kernel& kernel) const;
};

class RowBuilder : public KernelBuilder {
 public:
  RowBuilder(const Kernel& its_kernel, const RowSchedule& its_schedule, bool streamed);

  const RowSchedule& schedule;
  const bool is_streamed;
  Expr rows;           ///< the prelude's type for the shape of a block
  Expr along, across;  ///< this thread's place in it
  /// This thread's row. One past the end is clamped to the last, and then stores nothing.
  Expr wanted_row, has_row;
  /// Where the present step of a streamed row starts, and where the row ends.
  Expr step_start = 0, row_end;

  /// Printed once, after the first transform has taken its input.
  std::function<void()> after_first_sweep;

  void place_row(const Expr& wanted, const Expr& end);
  /// Gives block `block` the rows from that many blocks' worth on. Returns the rows in a block.
  std::int64_t place_rows(const Expr& block);

  /// Over a resident row, or over the present step of a streamed one. With `outer_axis`, over the
  /// values that a row has one of.
  Sweep sweep_over(AxisId row);
  /// Calls `build` with each of the thread's rows, by its lane.
  void for_each_row(Block& block, const std::function<void(Block&, const Expr& lane)>& build) const;
  /// Which of the thread's rows an element is in.
  Expr row_lane(const Element& element) const {
    return schedule.rows_in_thread > 1 ? element.lane : 0;
  }
};

/// Takes each `Bin` of phase `id` into registers, from an object whose `get` gives one element.
void read_results(RowBuilder& builder, ValueId id, const Expr& results);

}  // namespace lazuli::codegen::cuda
