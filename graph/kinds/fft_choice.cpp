#include "graph/kinds/fft_choice.hpp"

#include <algorithm>

namespace lazuli::graph {
namespace {

/// Whether a kernel computes the input, or reads the output.
bool has_neighbours(const Program& program, const std::vector<std::vector<TermId>>& readers,
                    TermId id) {
  TermId input = program[id].inputs[0];
  while (program[input].operation.is<kind::Reshape>()) input = program[input].inputs[0];
  const Term& source = program[input];
  const Fusion fusion = source.operation.fusion();
  const bool is_unusable = source.operation.is<kind::Buffer>() && !source.has(aligned) &&
                           is_complex(source.operation.dtype);  // see `Buffer::route`
  const bool is_in_memory = source.is_output() || fusion == Fusion::memory ||
                            fusion == Fusion::library || source.operation.is<kind::Result>();
  return !is_in_memory || is_unusable || std::ranges::any_of(readers[id], [&](TermId reader) {
    const Operation& operation = program[reader].operation;
    if (operation.is<kind::Reshape>()) return !readers[reader].empty();
    return operation.fusion() != Fusion::library;
  });
}

/// Why a transform that no block can hold is not worth expanding, or cannot be.
std::string_view obstacle_to_expanding(const Program& program, TermId id, const Target& target) {
  const Operation& operation = program[id].operation;
  for (FftRow row : rows_of_fft(program, id)) {
    const std::int64_t rows = program[id].size() / operation.shape[row.axis];
    if (!has_butterflies(row)) {
      // The larger butterflies would not fit registers in float64. cuFFT has them, and with less
      // than half the error of a short convolution.
      if (has_butterflies({row.axis, row.length, row.is_real, complex64, row.stride}) &&
          fits_block(bluestein_row(row), target))
        return "the library is more accurate at this length";
      if (row.length > INT32_MAX) return "a length is too long to convolve";
      row.length = padded_length(2 * row.length - 1);
    }
    if (fits_block(row, target)) continue;
    // Splitting takes up to three more axes.
    if (operation.rank() + 3 > max_rank) return "a row does not fit a block, and has many axes";
    if (static_cast<double>(rows) * static_cast<double>(row.length) *
            static_cast<double>(itemsize(row.dtype)) >
        static_cast<double>(target.memory_bytes) / 8)
      return "a row does not fit a block, and sub-batches save memory";
  }
  return "";
}

}  // namespace

std::vector<FftRow> rows_of_fft(const Program& program, TermId id) {
  const Operation& operation = program[id].operation;
  const auto& fft = operation.as<kind::Fft>();
  const Shape& input = program.shape(program[id].inputs[0]);
  const Shape& signal = is_forward(fft.op) ? input : operation.shape;
  const PerAxis strides = dense_strides(is_forward(fft.op) ? operation.shape : input);
  std::vector<FftRow> rows;
  for (int axis = 0; axis < operation.rank(); ++axis) {
    if (has_axis(fft.axes, axis))
      rows.push_back({axis, signal[axis], false, complex_type(operation.dtype), strides[axis]});
  }
  rows.back().is_real = is_real(fft.op);
  if (is_forward(fft.op)) std::ranges::reverse(rows);
  return rows;
}

bool all_fit_block(const Program& program, TermId id, const Target& target) {
  return std::ranges::all_of(rows_of_fft(program, id),
                             [&](const FftRow& row) { return fits_block(row, target); });
}

bool is_interleaved(const kind::Fft& fft, const Shape& shape) {
  AxisMask batch = 0;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!has_axis(fft.axes, axis) && shape[axis] > 1) batch |= axis_bit(axis);
  }
  return !is_real(fft.op) && !fft.batching.is_capped() && batch != 0 && are_trailing(shape, batch);
}

FftChoice choose_fft(const Program& program, const std::vector<std::vector<TermId>>& readers,
                     TermId id, const Target& target, int scratch_halvings) {
  const Operation& operation = program[id].operation;
  kind::Fft fft = operation.as<kind::Fft>();
  if (fft.role != FftRole::whole) return {};
  fft.batching.scratch_bytes >>= scratch_halvings;
  if (fft.batching.batch_size != 0) return {"a batch size is set"};
  if (!target.gpu) return {"the CPU leaves transforms to the library"};
  if (!operation.has(may_fuse) || !operation.has(may_fuse_fft))
    return {"fusion of transforms is off"};

  // The library needs a kernel before it to clean a half spectrum, and two around it to transpose.
  const Shape& shape = operation.shape;
  const bool needs_no_kernel = fft.op != FftOp::real_inverse &&
                               (are_trailing(shape, fft.axes) || is_interleaved(fft, shape));
  if (needs_no_kernel && !has_neighbours(program, readers, id))
    return {"there is nothing to fuse it with"};
  if (all_fit_block(program, id, target)) return {};
  if (fft.batching.is_capped())
    return {"a row does not fit a block, and scratch memory is limited"};
  const std::string_view obstacle = obstacle_to_expanding(program, id, target);
  return {obstacle, obstacle.empty()};
}

}  // namespace lazuli::graph
