#include "codegen/cuda/forms/stencil.hpp"

#include <numeric>

#include "codegen/cuda/builder.hpp"
#include "codegen/passes/register_tile.hpp"
#include "codegen/print/point.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

class StencilEmitter {
 public:
  StencilEmitter(const Kernel& kernel, const StencilSchedule& schedule)
      : schedule_(schedule),
        tile_(unroll_tile(kernel, schedule.lengths)),
        kernel_(tile_.kernel),
        builder_(kernel_),
        printer_(builder_.printer) {}

  GeneratedKernel run() {
    Block& out = builder_.out();
    const Expr rank = std::ssize(kernel_.axes);
    shell_ = out.variable(Expr("lz_shell").of(rank, printer_.index_type()), "shell");
    Expr thread = KernelBuilder::thread_index();
    Expr block("blockIdx.x");
    for (AxisId axis = std::ssize(kernel_.axes) - 1; axis >= 0; --axis)
      place_along(axis, block, thread);
    compute_tile(out.when(is_inside_));

    const Loop rest = out.loop(int_type(), "n", KernelBuilder::thread_index(),
                               shell_.member("count")(), schedule_.threads(), "LZ_ROLLED");
    const Expr at = rest.body.array(printer_.index_type(), "at", std::ssize(kernel_.axes));
    rest.body.run(shell_.member("find")(rest.index, at));
    Point point{kernel_, printer_, rest.body, {}};
    for (AxisId axis = 0; axis < std::ssize(kernel_.axes); ++axis)
      point.coordinates[axis] = at[axis];
    point.run_stores();
    return builder_.finish({kernel_.extent_of(kernel_.axes_with(Axis::Role::outer)), blocks_},
                           schedule_.threads());
  }

 private:
  /// Finds the block's box and the thread's tile along one axis, and leaves the rest of their
  /// numbers.
  void place_along(AxisId axis, Expr& block, Expr& thread) {
    Block& out = builder_.out();
    const std::string& name = kernel_.axes[axis].name;
    const int length = schedule_.lengths[axis];
    const int threads = schedule_.threads_along[axis];
    // Along the last axis the boxes start at 0, so that warps read whole lines of cache.
    const auto [first, last] = tile_.interior[axis];
    const std::int64_t start = axis + 1 == std::ssize(kernel_.axes) ? 0 : first;
    const std::int64_t low = start + ceil_div(first - start, length) * length;
    const std::int64_t high = std::max(start + (last - start) / length * length + length, low);
    const std::int64_t boxes = ceil_div(high - start, std::int64_t{threads} * length);
    blocks_ *= boxes;

    const Expr index = printer_.index_type();
    const Expr count = cast(Expr("unsigned"), printer_.extent(name + "_boxes", boxes));
    const Expr own = out.let(Expr("unsigned"), name + "_box", axis == 0 ? block : block % count);
    block = block / count;
    const Expr origin =
        out.let(index, name + "_origin",
                printer_.extent(name + "_start", start) + cast(index, own) * (threads * length));
    const Expr inner_low = printer_.extent(name + "_low", low),
               inner_high = printer_.extent(name + "_high", high);
    const Expr end = origin + threads * length;
    out.run(shell_.member("set")(axis, select(equal(own, 0), 0, origin),
                                 select(equal(own + 1, count), printer_.end(axis), end), inner_low,
                                 inner_high));
    first_[axis] = out.let(
        index, name, threads == 1 ? origin : origin + cast(int_type(), thread % threads) * length);
    thread = thread / threads;
    is_inside_ = is_inside_ && inner_low <= first_[axis] && first_[axis] < inner_high;
  }

  Expr memory_of(Point& point, const MemoryLine& line) {
    return point.out.let(auto_type(), printer_.new_name("line"),
                         printer_.pointer(line.pointer) + point.value(line.address));
  }

  void load_line(Point& point, const MemoryLine& line) {
    const Pointer& array = kernel_.pointers[line.pointer];
    const Expr memory = memory_of(point, line);
    for (const auto [first, width] : line.pieces(array.count % line.alignment == 0)) {
      const Expr lanes = point.out.array(type_of(array.type), printer_.new_name("load"), width);
      array.is_aligned ? point.out.run(Expr("lz_load").of(width)(lanes, memory + first))
                       : point.out.assign(lanes[0], memory[first]);
      for (int lane = 0; lane < width; ++lane) {
        if (line.cells.contains(first + lane))
          point.known[line.cells.at(first + lane)] = lanes[lane];
      }
    }
  }

  // All the loads come before the first store, which may overwrite one of them.
  void compute_tile(Block& out) {
    Point point{kernel_, printer_, out, first_};
    for (const MemoryLine& line : tile_.loads) load_line(point, line);
    for (const MemoryLine& line : tile_.stores) {
      const Expr memory = memory_of(point, line);
      for (const auto [first, width] : line.pieces(false)) {
        Exprs values;
        for (int lane = 0; lane < width; ++lane)
          values.push_back(point.value(line.cells.at(first + lane)));
        const Expr lanes = out.array(type_of(kernel_.pointers[line.pointer].type),
                                     printer_.new_name("stored"), width, braces(values));
        out.run(Expr("lz_store").of(width)(memory + first, lanes));
      }
    }
  }

  const StencilSchedule& schedule_;
  const RegisterTile tile_;
  const Kernel& kernel_;
  KernelBuilder builder_;
  ValuePrinter& printer_;
  Expr shell_;
  Place first_;  // of the thread's tile
  Expr is_inside_ = true;
  std::int64_t blocks_ = 1;
};

int product(const std::vector<int>& factors) {
  return std::reduce(factors.begin(), factors.end(), 1, std::multiplies());
}

}  // namespace

int StencilSchedule::results_per_thread() const { return product(lengths); }
int StencilSchedule::threads() const { return product(threads_along); }

std::string StencilSchedule::name() const {
  return text("stencil, ", results_per_thread(), " results a thread");
}

std::string StencilSchedule::describe(const Kernel& kernel) const {
  std::string words = text(threads(), " threads");
  for (AxisId axis = 0; axis < std::ssize(lengths); ++axis)
    words += text("\n  ", kernel.axes[axis].name, ": ", threads_along[axis], " threads of ",
                  lengths[axis]);
  return words;
}

void StencilSchedule::verify(const Kernel& kernel) const {
  LAZULI_CHECK(lengths.size() == kernel.axes.size() && kernel.axes_with(Axis::Role::row) == 0,
               "a stencil has rows");
  for (AxisId axis = 0; axis < std::ssize(lengths); ++axis)
    LAZULI_CHECK(lengths[axis] <= kernel.extent(axis), "a tile is longer than ",
                 kernel.axes[axis].name);
}

GeneratedKernel StencilSchedule::emit(const Kernel& kernel) const {
  return StencilEmitter(kernel, *this).run();
}

}  // namespace lazuli::codegen::cuda
