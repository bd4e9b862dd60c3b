#include "codegen/cuda/forms/tiled.hpp"

#include <bit>

#include "codegen/cuda/tiles/inputs.hpp"
#include "codegen/cuda/tiles/results.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {

int TiledSchedule::threads() const {
  int count = 1;
  for (const Share& share : shares) count *= share.threads;
  return count;
}

AxisSet TiledSchedule::kept() const {
  AxisSet axes = 0;
  for (const AxisId axis : outer) axes |= set_of(axis);
  return axes & ~across;
}

int TiledSchedule::each_of(AxisSet axes) const {
  int count = 1;
  for (; axes != 0; axes &= axes - 1) count *= shares[std::countr_zero(axes)].each;
  return count;
}

int TiledSchedule::slices() const {
  int count = chunked == none ? 1 : shares[chunked].threads;
  for (AxisSet axes = across; axes != 0; axes &= axes - 1)
    count *= shares[std::countr_zero(axes)].threads;
  return count;
}

bool TiledSchedule::has_totals(const Kernel& kernel) const {
  return chunked != none && kernel.extent_of(kernel.axes_with(Axis::Role::row)) >
                                tuning::tiled_plain_terms * shares[chunked].threads;
}

std::int64_t TiledSchedule::boxes(const Kernel& kernel, AxisSet axes) const {
  std::int64_t count = 1;
  for (; axes != 0; axes &= axes - 1) {
    const AxisId axis = std::countr_zero(axes);
    count *= ceil_div(kernel.extent(axis), shares[axis].length());
  }
  return count;
}

std::string TiledSchedule::name() const {
  return text("inputs in tiles, ", results_per_thread(), " results a thread",
              across == 0 ? "" : ", reduced again");
}

std::string TiledSchedule::describe(const Kernel& kernel) const {
  std::string words = text(threads(), " threads");
  for (AxisId axis = 0; axis < std::ssize(shares); ++axis) {
    const Share& share = shares[axis];
    words += text("\n  ", kernel.axes[axis].name, ": ", share.threads, " threads of ", share.each,
                  (partly_held() & set_of(axis)) != 0 ? " a chunk" : "",
                  (across & set_of(axis)) != 0 ? ", reduced across" : "",
                  share.unrolled > 1 ? text(", unrolled by ", share.unrolled) : "");
  }
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    words += text("\n  tile of ", name_of(kernel[reused[i]]), ":");
    for (const int length : tiles[i].lengths) words += text(" ", length);
    if (tiles[i].width > 1) words += text(", loaded by ", tiles[i].width);
  }
  return words;
}

void TiledSchedule::verify(const Kernel& kernel) const {
  for (const AxisId axis : row) {
    LAZULI_CHECK((partly_held() & set_of(axis)) != 0 ||
                     (shares[axis].each == kernel.extent(axis) && shares[axis].threads == 1),
                 "a tile does not hold all of ", kernel.axes[axis].name);
  }
  LAZULI_CHECK(chunked == none || (chunked == row[std::popcount(stepped)] && loops.size() == 1),
               "a chunk is read twice");
  LAZULI_CHECK(across == 0 || chunked == none || shares[chunked].threads == 1,
               "a result is reduced again before it is whole");
}

GeneratedKernel TiledSchedule::emit(const Kernel& kernel) const {
  Box box(kernel, *this);
  TiledInputs inputs(box);
  TiledResults outputs(box);
  Block* out = &box.builder.out();
  if (across != 0) {
    const Expr count = box.printer.extent("turns", turns);
    const Expr index = box.printer.index_type();
    const Expr end = out->let(
        index, "end",
        least(box.part * count + count, box.printer.extent("boxes", boxes(kernel, across))));
    const Loop loop = out->loop(index, "box", box.part * count, end, 1, "LZ_ROLLED");
    out = &loop.body;
    box.move_to(*out, loop.index, across);
  }
  outputs.take(*out, inputs.reduce(*out));
  outputs.store();
  const std::int64_t results_in_all = kernel.extent_of(kernel.axes_with(Axis::Role::outer));
  return box.builder.finish({results_in_all, blocks(kernel)}, threads(), blocks_per_processor);
}

}  // namespace lazuli::codegen::cuda
