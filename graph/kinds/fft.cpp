// A transform becomes one phase for each axis where it can be fused, and a library call otherwise.
#include "graph/kinds/fft.hpp"

#include <algorithm>
#include <bit>

#include "graph/gradient/pullback.hpp"
#include "graph/kinds/fft_choice.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/partition/cut.hpp"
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

std::string_view words_for(FftRole role) {
  if (role == FftRole::four_step) return "split into passes, and fused with its neighbours";
  if (role == FftRole::bluestein) return "a padded convolution, fused with its neighbours";
  return "fused with its neighbours";
}

Array as_phases(Router& router, const Fft& fft) {
  const bool forward = is_forward(fft.op);
  Array x = router.operand(0);
  for (const FftRow& row : rows_of_fft(router.written, router.id())) {
    const Fft phase{fft_op(forward, row.is_real), axis_bit(row.axis), fft.batching, fft.role};
    x = row.is_real ? router.add(phase, router.dtype(), router.shape(), {x}, words_for(fft.role))
                    : router.add(phase, x.dtype(), x.shape(), {x}, words_for(fft.role));
  }
  return x;
}

/// `x` with the columns of bin 0 and of the Nyquist bin replaced by their Hermitian parts over the
/// last `rank` axes. That has the effect of dropping their imaginary parts after the other axes are
/// transformed.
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
  return rank == 1 ? with_real_ends(x, positions(x, x.ndim() - 1), length)
                   : with_hermitian_ends(x, rank, length);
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
  const Fft fft{
      op, axes, {batching.batch_size, batching.scratch_bytes >> router.scratch_halvings}, role};
  const FftChoice choice = choose_fft(router.written, router.readers(), router.id(), router.target,
                                      router.scratch_halvings);
  // Expanding another transform may have given this one a neighbour, too late to expand it too.
  const std::string_view why = choice.is_expanded ? "a row does not fit a block" : choice.obstacle;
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

// The adjoint is the transform the other way. In half a spectrum, all bins but the ends stand for
// two.
void Fft::pull_back(const Pullback& at) const {
  const Array& g = at.cotangent();
  const int last = static_cast<int>(std::bit_width(axes)) - 1;
  const std::int64_t length = (op == FftOp::real_inverse ? g : at.inputs[0]).shape(last);
  const auto transformed = [&](FftOp way, const Array& x) {
    return make_node(Fft{way, axes, batching}, type_of(at.inputs[0]), at.inputs[0].shape(),
                     device_of(g), {&x});
  };
  const auto inner_bins_times = [&](const Array& half, double factor) {
    const Array twice = 2 * positions(half, last);
    return scaled(half,
                  cast(where((twice > 0) & (twice < length), factor, 1.0), real_type(type_of(g))));
  };
  if (op == FftOp::real_forward)
    return at.add(0, transformed(FftOp::real_inverse, inner_bins_times(g, 0.5)));
  if (op == FftOp::real_inverse)
    return at.add(0, inner_bins_times(transformed(FftOp::real_forward, g), 2));
  at.add(0, transformed(op == FftOp::forward ? FftOp::inverse : FftOp::forward, g));
}

std::optional<Array> Fft::piece(const Cut& cut) const { return cut.beside(axes); }

}  // namespace kind
}  // namespace lazuli::graph
