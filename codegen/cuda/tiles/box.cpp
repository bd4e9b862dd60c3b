#include "codegen/cuda/tiles/box.hpp"

namespace lazuli::codegen::cuda {

Exprs States::at(const Expr& index) const {
  Exprs state;
  for (const Expr& array : fields) state.push_back(array[index]);
  return state;
}

Box::Box(const Kernel& its_kernel, const TiledSchedule& its_schedule)
    : kernel(its_kernel), schedule(its_schedule), builder(kernel), printer(builder.printer) {
  Block& out = builder.out();
  Expr thread = KernelBuilder::thread_index();
  Expr across = 0;
  int threads_across = 1;
  for (auto axis = schedule.outer.rbegin(); axis != schedule.outer.rend(); ++axis) {
    const int threads = share(*axis).threads;
    thread_[*axis] = threads == 1 ? 0 : let_int(out, "thread", thread % threads);
    thread = thread / threads;
    if ((schedule.across & set_of(*axis)) == 0) continue;
    across = across + thread_[*axis] * threads_across;
    threads_across *= threads;
  }
  slice = schedule.slices() == 1 ? 0 : let_int(out, "slice", threads_across > 1 ? across : thread);
  for (AxisId axis = 0; axis < std::ssize(schedule.shares); ++axis) origin[axis] = 0;

  Expr block("blockIdx.x");
  if (schedule.across != 0) {
    // All the rows' first parts run together, and so find what they share in cache.
    const Expr blocks = out.let(Expr("unsigned"), "blocks",
                                printer.extent("blocks", schedule.boxes(kernel, schedule.kept())));
    part = out.let(printer.index_type(), "part", block / blocks);
    block = block % blocks;
  }
  move_to(out, block, schedule.kept());
}

void Box::move_to(Block& out, const Expr& number, AxisSet axes) {
  Expr rest = number;
  for (auto axis = schedule.outer.rbegin(); axis != schedule.outer.rend(); ++axis) {
    if ((axes & set_of(*axis)) == 0) continue;
    axes &= ~set_of(*axis);
    const std::int64_t boxes = schedule.boxes(kernel, set_of(*axis));
    if (boxes == 1) continue;
    const std::string& name = kernel.axes[*axis].name;
    Expr own = rest;
    if (axes != 0) {
      const Expr count = cast(Expr("unsigned"), printer.extent(name + "_boxes", boxes));
      own = rest % count;
      rest = rest / count;
    }
    origin[*axis] = out.let(printer.index_type(), name + "_origin",
                            cast(printer.index_type(), own) * share(*axis).length());
  }
}

Expr Box::clamped(AxisId axis, const Expr& local, int width) {
  const Expr coordinate = origin.at(axis) + local;
  return overhangs(axis) ? least(coordinate, printer.end(axis) - width) : coordinate;
}

Place Box::first_result() const {
  Place first;
  for (const AxisId axis : schedule.outer) first[axis] = thread_.at(axis) * share(axis).run;
  return first;
}

void Box::for_each_result(Block& out, AxisSet axes, const ResultVisitor& visit) const {
  Block* body = &out.scope();
  Expr number = 0;
  Place distance;
  for (const AxisId axis : schedule.outer) {
    const auto [threads, each, run, unrolled] = share(axis);
    if (each == 1 || (axes & set_of(axis)) == 0) continue;
    const Loop loop = body->unrolled(kernel.axes[axis].name, each);
    body = &loop.body;
    number = number * each + loop.index;
    distance[axis] = run == each ? loop.index
                     : run == 1  ? loop.index * threads
                                 : loop.index / run * (threads * run) + loop.index % run;
  }
  visit(*body, number, distance);
}

void Box::for_each_cell(Block& out, const Tile& tile, bool is_unrolled,
                        const std::function<void(Block&, const Cell&)>& visit) {
  const int step = schedule.threads() * tile.width;
  const std::int64_t turns = ceil_div(tile.cells, step);
  const Loop loop =
      is_unrolled ? out.unrolled("u", turns) : out.loop(int_type(), "u", 0, turns, 1, "LZ_ROLLED");
  const Expr unsigned_type("unsigned");
  Expr rest = loop.body.let(unsigned_type, "cell",
                            KernelBuilder::thread_index() * tile.width + loop.index * step);
  // The first test is a constant once the loop is unrolled.
  const Expr exists =
      tile.cells % step == 0 ? Expr(true) : loop.index < turns - 1 || rest < tile.cells;
  if (!exists.is(true)) rest = loop.body.let(unsigned_type, "real_cell", select(exists, rest, 0));
  const Expr unpadded = rest;
  Cell cell{loop.index, exists, Exprs(tile.sides.size()), 0};
  for (std::size_t i = tile.sides.size(); i-- > 0;) {
    cell.local[i] = tile.lengths[i] == 1
                        ? 0
                        : let_int(loop.body, "side", i == 0 ? rest : rest % tile.lengths[i]);
    rest = rest / tile.lengths[i];
    const bool is_last = i + 1 == tile.sides.size();
    cell.offset =
        cell.offset + (is_last ? tile.spaced(cell.local[i]) : cell.local[i] * tile.strides[i]);
  }
  if (tile.cells == tile.padded_cells) cell.offset = unpadded;
  visit(loop.body, cell);
}

Expr Box::let_int(Block& out, std::string_view stem, const Expr& value) {
  return value.is(0) ? value : out.let(int_type(), printer.new_name(stem), value);
}

Expr Box::shared_array(DType type, std::string_view stem, const Expr& memory) {
  const Expr pointer = pointer_to(type_of(type));
  return builder.out().let(pointer, printer.new_name(stem), cast(pointer, memory));
}

Expr offset_in(const TiledSchedule::Tile& tile, const Place& local) {
  Expr offset = 0;
  for (std::size_t i = 0; i < tile.sides.size(); ++i) {
    const auto [axis, window, step, dilation] = tile.sides[i];
    const Expr taps = along(local, window) * dilation;
    offset = offset + (i + 1 == tile.sides.size()
                           ? along(local, axis) * tile.spaced(step) + tile.spaced(taps)
                           : (along(local, axis) * step + taps) * tile.strides[i]);
  }
  return offset;
}

}  // namespace lazuli::codegen::cuda
