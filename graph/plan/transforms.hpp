// An FFT term, read in the words of a transform.
#pragma once

#include <cstdint>

#include "graph/ir/program.hpp"
#include "graph/plan/estimates.hpp"
#include "lazuli/options.hpp"

namespace lazuli::graph {

struct Transform {
  FftOp op;
  AxisMask axes;
  Shape shape;              ///< of the side that is not halved
  std::int64_t batch_size;  ///< 0 where none is set
  std::size_t scratch_bytes;

  bool is_real() const { return op == FftOp::real_forward || op == FftOp::real_inverse; }
  std::int64_t batch() const { return element_count(shape) / extent_of(shape, axes); }
  /// Whether the program, or a shortage of memory, has asked for small sub-batches.
  bool is_capped() const { return batch_size != 0 || scratch_bytes < Options{}.fft_scratch_bytes; }
  bool is_trailing() const { return are_trailing(shape, axes); }
  /// Whether one strided library call covers it: the batch axes all come last.
  bool is_interleaved() const {
    AxisMask others = 0;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (!has_axis(axes, axis) && shape[axis] > 1) others |= axis_bit(axis);
    }
    return !is_real() && !is_capped() && others != 0 && are_trailing(shape, others);
  }
};

inline Transform transform_of(const Term& term, const Program& program) {
  const Operation& operation = term.operation;
  const auto op = operation.as<FftOp>();
  return {op, operation.axes,
          op == FftOp::real_inverse ? operation.shape : program.shape(term.inputs[0]),
          operation.steps[0], static_cast<std::size_t>(operation.steps[1])};
}

}  // namespace lazuli::graph
