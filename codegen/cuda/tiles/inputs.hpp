// The tiles of a block's inputs: filling them, and reducing what they hold.
#pragma once

#include "codegen/cuda/tiles/box.hpp"

namespace lazuli::codegen::cuda {

class TiledInputs {
 public:
  /// Reserves the tiles, and fills those that stay the same while the block runs.
  explicit TiledInputs(Box& box);

  /// Reduces the rows of the present box. Gives a state for each of the thread's results.
  const StatesByPhase& reduce(Block& out);

 private:
  /// The loop in which a tile changes.
  enum class Changes : std::uint8_t { never, by_box, by_chunk };

  /// Where a thread is in the tiles. The part that unrolling makes constant is kept apart, so that
  /// each read is a pointer plus a constant. The compiler is then three times as quick to merge
  /// equal reads, and to join neighbours into vectors.
  struct Cursor {
    Place base, unrolled;
    Exprs pointers;  ///< to `base` in each tile
  };

  std::vector<std::size_t> tiles_that(Changes changes) const;
  int lead(const TileSide& side) const;
  Place place_of_cell(const Box::Tile& tile, const Exprs& local);
  void load(Block& out, Changes changes);
  void store(Block& out, Changes changes);

  States declare_states(Block& out, const AccumulatorPrinter& fields);
  void take_element(Point& point, ValueId phase, const Exprs& state);
  void take_elements(Block& out, const ValueIds& phases, const Cursor& cursor);
  Cursor moved(Block& out, Cursor cursor, const Place& by);
  void walk_row(Block& out, const ValueIds& phases, std::size_t level, const Cursor& cursor);
  void walk_tiles(Block& out, const ValueIds& phases);
  Block& open_stepped_loops(Block& out);
  void reduce_by_chunks(Block& out);

  Box& box_;
  const Kernel& kernel_;
  const TiledSchedule& schedule_;
  ValuePrinter& printer_;
  Exprs tiles_;
  Exprs loaded_;  // a thread's cells of each tile, on their way in
  StatesByPhase states_;
};

}  // namespace lazuli::codegen::cuda
