// Where a block of a tiled kernel and its threads are, and the loops over what each of them holds.
#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "codegen/cuda/builder.hpp"
#include "codegen/cuda/forms/tiled.hpp"
#include "codegen/print/accumulator.hpp"
#include "codegen/print/point.hpp"

namespace lazuli::codegen::cuda {

/// An array of states: an array for each field.
struct States {
  Exprs fields;

  Exprs at(const Expr& index) const;
};
using StatesByPhase = std::map<ValueId, States>;

/// One of the cells of a tile that a thread takes, or the first of a vector of them.
struct Cell {
  Expr turn;    ///< counts the thread's cells or vectors
  Expr exists;  ///< false in the last turn, for threads past the tile's end
  Exprs local;  ///< on each side
  Expr offset;  ///< in the tile
};

class Box {
 public:
  using Tile = TiledSchedule::Tile;
  /// Gets a result's number in its thread, and its distance from the thread's first.
  using ResultVisitor = std::function<void(Block&, const Expr& number, const Place& distance)>;

  /// Prints the block's and the thread's place along all but the axes that it reduces across.
  Box(const Kernel& its_kernel, const TiledSchedule& its_schedule);

  const Kernel& kernel;
  const TiledSchedule& schedule;
  KernelBuilder builder;
  ValuePrinter& printer;
  Place origin;  ///< of the present box and chunk
  Expr slice;    ///< which of the threads that share a result this is
  Expr part;     ///< of the axes that the block reduces across

  const TiledSchedule::Share& share(AxisId axis) const { return schedule.shares[axis]; }
  bool overhangs(AxisId axis) const { return kernel.extent(axis) % share(axis).length() != 0; }
  /// A coordinate in the kernel from one in the block. Past the end it repeats the last `width`.
  Expr clamped(AxisId axis, const Expr& local, int width = 1);
  /// Moves the origin along some outer axes to their box of this number.
  void move_to(Block& out, const Expr& number, AxisSet axes);
  /// Where the thread's first result lies in the box.
  Place first_result() const;

  /// Unrolled loops over the thread's results along some outer axes.
  void for_each_result(Block& out, AxisSet axes, const ResultVisitor& visit) const;
  /// Has the block's threads take the cells of a tile in turn.
  void for_each_cell(Block& out, const Tile& tile, bool is_unrolled,
                     const std::function<void(Block&, const Cell&)>& visit);

  Point point(Block& out, Place coordinates) {
    return {kernel, printer, out, std::move(coordinates)};
  }
  AccumulatorPrinter accumulator(ValueId id, bool is_long_running = false) {
    return {kernel, printer, kernel[id].combiner(), kernel[id].operands, is_long_running};
  }
  Expr let_int(Block& out, std::string_view stem, const Expr& value);
  Expr shared_array(DType type, std::string_view stem, const Expr& memory);

 private:
  Place thread_;  // among the block's threads along each outer axis
};

/// How far a cell is from the one at the box's origin.
Expr offset_in(const TiledSchedule::Tile& tile, const Place& local);

}  // namespace lazuli::codegen::cuda
