#include "codegen/cuda/forms/frame.hpp"

#include <algorithm>

#include "codegen/cuda/builder.hpp"
#include "codegen/print/point.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

using graph::Part;
using graph::Wavefront;

/// From the end of the interior, over the edge, to its beginning.
Part band(const Wavefront& wavefront, int axis) {
  const Part interior = wavefront.interior(axis);
  return {axis, interior.end, interior.begin + wavefront.shape[axis]};
}

class FrameEmitter {
 public:
  FrameEmitter(const Kernel& kernel, const FrameSchedule& schedule)
      : kernel_(kernel),
        wavefront_(schedule.wavefront),
        side_(schedule.side),
        builder_(kernel),
        printer_(builder_.printer),
        shared_(builder_.keep_shared(wavefront_.slots * wavefront_.slot_bytes(side_))) {}

  GeneratedKernel run() {
    const std::int64_t blocks = find_box();
    for (const Store& step : kernel_.stores) compute(step);
    return builder_.finish({graph::element_count(wavefront_.shape), blocks},
                           FrameSchedule::threads());
  }

 private:
  /// Gives the number of boxes.
  std::int64_t find_box() {
    Block& out = builder_.out();
    const std::array ends{band(wavefront_, 0), Part{1, 0, wavefront_.shape[1]}};
    const std::array sides{wavefront_.interior(0), band(wavefront_, 1)};
    const auto boxes = [this](const Part& part) { return ceil_div(part.size(), side_); };
    const std::int64_t end_boxes = boxes(ends[0]) * boxes(ends[1]);

    const Expr index = printer_.index_type(), block = builder_.block_index();
    const Expr earlier = printer_.extent("end_boxes", end_boxes);
    const auto either = [&](const std::string& name, std::int64_t of_ends, std::int64_t of_sides) {
      return out.let(index, name,
                     select(block < earlier, printer_.extent("end_" + name, of_ends),
                            printer_.extent("side_" + name, of_sides)));
    };
    const Expr own = out.let(index, "box", select(block < earlier, block, block - earlier));
    const Expr across = either("across", boxes(ends[1]), boxes(sides[1]));
    for (const int axis : {0, 1}) {
      const Expr begin = either(text("begin_", axis), ends[axis].begin, sides[axis].begin);
      const Expr end = either(text("end_", axis), ends[axis].end, sides[axis].end);
      const Expr first = out.let(index, text("first_", axis),
                                 begin + (axis == 0 ? own / across : own % across) * side_);
      origin_[axis] = out.let(index, text("origin_", axis), on_grid(first, axis));
      size_[axis] = out.let(index, text("size_", axis), least(end - first, side_));
    }
    return end_boxes + boxes(sides[0]) * boxes(sides[1]);
  }

  int pitch(int level) const { return side_ + 2 * wavefront_.levels[level].frame_halo; }

  Expr slot(int level) const {
    const std::size_t offset = wavefront_.levels[level].slot * wavefront_.slot_bytes(side_);
    return cast(pointer_to(type_of(kernel_.pointers[level].type)), shared_ + offset);
  }

  /// For a coordinate that may have run once over the far edge.
  Expr on_grid(const Expr& coordinate, int axis) {
    return printer_.bounded(Border::rotate, coordinate, printer_.end(axis));
  }

  Expr neighbour(Point& point, const Value& value) {
    const int level = value.pointer();
    const std::array at{point.value(value.operands[0]), point.value(value.operands[1])};
    if (wavefront_.levels[level].is_input)
      return printer_.pointer(level)[at[0] * printer_.end(1) + at[1]];
    const auto in_box = [&](int axis) {
      return Expr("lz_place_in_box")
          .of(pitch(level))(at[axis], corners_[level][axis], printer_.end(axis));
    };
    return slot(level)[in_box(0) * pitch(level) + in_box(1)];
  }

  void compute(const Store& step) {
    Block& out = builder_.out();
    const Wavefront::Level& level = wavefront_.levels[step.pointer];
    const int own_pitch = pitch(step.pointer);
    std::array<Expr, 2>& corner = corners_[step.pointer];
    for (const int axis : {0, 1}) {
      corner[axis] = out.let(printer_.index_type(), printer_.new_name("corner"),
                             on_grid(origin_[axis] + printer_.end(axis) - level.frame_halo, axis));
    }
    const Loop points = out.loop(Expr("unsigned"), "n", KernelBuilder::thread_index(),
                                 own_pitch * own_pitch, FrameSchedule::threads(), "LZ_ROLLED");
    Point point{kernel_, printer_, points.body, {}};
    Expr is_in_box = true;
    for (const int axis : {0, 1}) {
      const Expr place =
          points.body.let(int_type(), text("place_", axis),
                          axis == 0 ? points.index / own_pitch : points.index % own_pitch);
      point.coordinates[axis] = points.body.let(printer_.index_type(), kernel_.axes[axis].name,
                                                on_grid(corner[axis] + place, axis));
      is_in_box = is_in_box && level.frame_halo <= place && place < size_[axis] + level.frame_halo;
    }
    for (const ValueId id : kernel_.needs({&step.value, 1})) {
      if (!kernel_[id].is<Neighbour>()) continue;
      const Expr element = neighbour(point, kernel_[id]);
      point.known[id] = points.body.let(printer_.type(id), printer_.new_name("neighbour"), element);
    }
    const Expr result = point.value(step.value);
    if (level.is_stored) {
      const Expr address = point.value(step.address);
      points.body.when(is_in_box).assign(printer_.pointer(step.pointer)[address], result);
    }
    if (level.slot != none) points.body.assign(slot(step.pointer)[points.index], result);
    out.run(Expr("__syncthreads")());
  }

  const Kernel& kernel_;
  const Wavefront& wavefront_;
  int side_;
  KernelBuilder builder_;
  ValuePrinter& printer_;
  Expr shared_;
  std::array<Expr, 2> origin_, size_;
  std::map<int, std::array<Expr, 2>> corners_;  // by level: where its halo starts on the grid
};

}  // namespace

std::string FrameSchedule::describe(const Kernel& /*kernel*/) const {
  return text("boxes of ", side, " with a halo of ", wavefront.frame_halo, ", ", wavefront.slots,
              " at once");
}

void FrameSchedule::verify(const Kernel& kernel) const {
  LAZULI_CHECK(side + 2 * wavefront.frame_halo <= std::min(kernel.extent(0), kernel.extent(1)),
               "a box runs all the way round the grid");
}

GeneratedKernel FrameSchedule::emit(const Kernel& kernel) const {
  return FrameEmitter(kernel, *this).run();
}

// One box spans a band, if it fits.
FrameSchedule choose_frame(const Wavefront& wavefront, const graph::Target& target) {
  const std::int64_t thickness = std::max(band(wavefront, 0).size(), band(wavefront, 1).size());
  for (int boxes = 1;; ++boxes) {
    const int side =
        std::max(static_cast<int>(ceil_div(thickness, boxes)), tuning::least_frame_side);
    if (side <= tuning::most_frame_side &&
        wavefront.slots * wavefront.slot_bytes(side) <= target.shared_bytes)
      return {wavefront, side};
  }
}

}  // namespace lazuli::codegen::cuda
