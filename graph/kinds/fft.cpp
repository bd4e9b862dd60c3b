// A transform becomes one phase for each axis where it can be fused, and a library call otherwise.
#include "graph/kinds/fft.hpp"

#include <algorithm>
#include <bit>

#include "graph/ops/scaling.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/operands.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/options.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph {

bool FftBatching::is_capped() const {
  return batch_size != 0 || scratch_bytes < Options{}.fft_scratch_bytes;
}

namespace kind {
namespace {

std::vector<int> axes_in(AxisMask mask, const Shape& shape) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (has_axis(mask, axis)) axes.push_back(axis);
  }
  return axes;
}

bool is_real(FftOp op) { return op == FftOp::real_forward || op == FftOp::real_inverse; }

/// Whether one strided library call covers it, with no transposes: the batch axes all come last.
bool is_interleaved(const Fft& fft, const Shape& shape) {
  AxisMask batch = 0;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!has_axis(fft.axes, axis) && shape[axis] > 1) batch |= axis_bit(axis);
  }
  return !is_real(fft.op) && !fft.batching.is_capped() && batch != 0 && are_trailing(shape, batch);
}

bool is_smooth(std::int64_t length) {
  for (const int prime : {2, 3, 5, 7}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

/// Whether a kernel computes the input, or reads the output.
bool has_neighbours(const Router& router) {
  const RoutedProgram& routed = router.routed();
  TermId input = router.input(0);
  while (routed[input].operation.is<Reshape>()) input = routed[input].inputs[0];
  if (!routed[input].is_stored()) return true;
  const std::vector<TermId>& readers = router.readers(router.id());
  return std::any_of(readers.begin(), readers.end(), [&](TermId reader) {
    const Operation& operation = router.written[reader].operation;
    if (operation.is<Reshape>()) return !router.readers(reader).empty();
    return operation.fusion() != Fusion::library;
  });
}

/// Why a transform must be a library call; empty where it can be fused.
std::string_view obstacle(const Router& router, const Fft& fft) {
  if (fft.batching.batch_size != 0) return "a batch size is set";
  if (!router.target.gpu) return "the CPU leaves transforms to the library";
  if (!router.has(may_fuse) || !router.has(may_fuse_fft)) return "fusion of transforms is off";

  const Shape& shape =
      fft.op == FftOp::real_inverse ? router.shape() : router.routed().shape(router.input(0));
  const std::vector<int> axes = axes_in(fft.axes, shape);
  for (const int axis : axes) {
    const std::int64_t length = shape[axis];
    // An even real row is transformed as a complex row of half the length.
    const bool is_packed = is_real(fft.op) && axis == axes.back() && length % 2 == 0;
    const std::size_t bytes = static_cast<std::size_t>(is_packed ? length / 2 : length) *
                              itemsize(complex_type(router.dtype()));
    const std::size_t padded_bytes = bytes + bytes / 4;  // against bank conflicts
    if (length < tuning::shortest_fused_fft) return "a length is under 8";
    if (!is_smooth(length)) return "a length has a prime factor above 7";
    if (bytes > tuning::most_fused_fft_bytes || padded_bytes > router.target.shared_bytes)
      return "a row does not fit a block";
  }
  // The library needs a kernel before it to clean a half spectrum, and two around it to transpose.
  const bool needs_no_kernel = fft.op != FftOp::real_inverse &&
                               (are_trailing(shape, fft.axes) || is_interleaved(fft, shape));
  return needs_no_kernel && !has_neighbours(router) ? "there is nothing to fuse it with" : "";
}

/// The inverse takes the axes in the reverse of the forward order, so that in `ifft2(fft2(x) * h)`
/// the middle two phases have the same rows, and share a kernel.
Array as_phases(Router& router, const Fft& fft) {
  constexpr std::string_view why = "fused with its neighbours";
  const bool is_forward = fft.op == FftOp::forward || fft.op == FftOp::real_forward;
  const FftOp complex_op = is_forward ? FftOp::forward : FftOp::inverse;
  std::vector<int> axes = axes_in(fft.axes, router.shape());
  const int last = axes.back();
  if (is_forward) std::reverse(axes.begin(), axes.end());

  Array x = router.operand(0);
  for (const int axis : axes) {
    const Fft phase{axis == last ? fft.op : complex_op, axis_bit(axis), fft.batching};
    x = axis == last ? router.add(phase, router.dtype(), router.shape(), {x}, why)
                     : router.add(phase, x.dtype(), x.shape(), {x}, why);
  }
  return x;
}

/// `x` without the imaginary parts of bin 0 and of the Nyquist bin.
Array with_real_ends(const Array& x, std::int64_t length) {
  const Array bin = iota(x.shape(-1), x.device());
  const Array is_end = length % 2 == 0 ? (bin == 0) | (bin == length / 2) : bin == 0;
  return where(is_end, x.astype(real_type(x.dtype())), x);
}

/// `x` with those two columns replaced by their Hermitian parts over the last `rank` axes. That has
/// the effect of dropping their imaginary parts after the other axes are transformed.
Array with_hermitian_ends(const Array& x, int rank, std::int64_t length) {
  const int last = x.ndim() - 1;
  const Array ends = sliced(x, last, 0, length % 2 == 0 ? 2 : 1, length / 2);
  Array mirror = ends;
  for (int axis = last - rank + 1; axis < last; ++axis) mirror = roll(flip(mirror, axis), 1, axis);
  const Array half = constant(0.5, real_type(x.dtype()), x.device());
  PerAxis steps;
  steps.fill(1);
  steps[last] = length / 2;
  return update(x, scaled(ends, half) + scaled(conj(mirror), half), {}, steps);
}

/// The input of a real inverse. It is always a new array, since the library may overwrite it. FFTW
/// ignores the parts that NumPy ignores, and for cuFFT they have to be removed.
Array half_spectrum(const Array& x, int rank, std::int64_t length, const Target& target) {
  if (!target.gpu) return copied(x);
  return rank == 1 ? with_real_ends(x, length) : with_hermitian_ends(x, rank, length);
}

/// Transposes the axes to the end, calls the library, and transposes them back.
Array as_library_call(Router& router, const Fft& fft, std::string_view why) {
  const int rank = std::popcount(fft.axes);
  std::vector<int> order = axes_in(static_cast<AxisMask>(~fft.axes), router.shape());
  const auto trailing = static_cast<AxisMask>(((1U << rank) - 1) << order.size());
  for (const int axis : axes_in(fft.axes, router.shape())) order.push_back(axis);
  const Shape shape = reordered(router.shape(), order);

  Array x = reordered(router.operand(0), order);
  if (fft.op == FftOp::real_inverse) x = half_spectrum(x, rank, shape[-1], router.target);
  const LibraryFft call{fft.op, trailing, fft.batching};
  return restored(router.add(call, router.dtype(), shape, {x}, why), order);
}

}  // namespace

TermId Fft::route(Router& router) const {
  const Fft fft{op, axes, {batching.batch_size, batching.scratch_bytes >> router.scratch_halvings}};
  const std::string_view why = obstacle(router, fft);
  if (why.empty()) return router.term_of(as_phases(router, fft));
  if (is_interleaved(fft, router.shape()))
    return router.keep_as(LibraryFft{op, axes, fft.batching}, why);
  return router.term_of(as_library_call(router, fft, why));
}

LibraryCall LibraryFft::call(Operands& operands) const {
  operands.read_densely();
  const Operation& result = operands.operation();
  const Shape& shape = op == FftOp::real_inverse ? result.shape : operands.shape(0);
  FftCall fft{.op = op,
              .precision = real_type(result.dtype),
              .rank = 0,
              .batch = element_count(shape) / extent_of(shape, axes),
              .interleaved = !are_trailing(shape, axes)};
  for (const int axis : axes_in(axes, shape)) fft.lengths.at(fft.rank++) = shape[axis];
  return fft;
}

}  // namespace kind
}  // namespace lazuli::graph
