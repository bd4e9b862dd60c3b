// A transform becomes one phase for each axis, or a library call on trailing axes.
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "graph/base/dtypes.hpp"
#include "graph/passes/rewriter.hpp"
#include "graph/plan/estimates.hpp"
#include "graph/plan/transforms.hpp"

namespace lazuli::graph {
namespace {

std::vector<int> axes_in(AxisMask mask, int rank) {
  std::vector<int> axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (has_axis(mask, axis)) axes.push_back(axis);
  }
  return axes;
}

bool is_smooth(std::int64_t length) {
  for (const int prime : {2, 3, 5, 7}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

/// Whether the input is computed, or the output is read, by a kernel.
bool has_neighbours(const Rewriter& rewriter, TermId id, const Term& term) {
  TermId input = term.inputs[0];
  while (rewriter.out[input].operation.is(ViewOp::reshape)) input = rewriter.out[input].inputs[0];
  if (!rewriter.out[input].is_stored()) return true;
  const std::vector<TermId>& readers = rewriter.readers(id);
  return std::any_of(readers.begin(), readers.end(), [&](TermId reader) {
    const Operation& operation = rewriter.written[reader].operation;
    if (operation.is(ViewOp::reshape)) return !rewriter.readers(reader).empty();
    return operation.kind != Kind::gemm && operation.kind != Kind::solver;
  });
}

/// Why a transform must be a library call; empty where it can be fused.
std::string_view obstacle(const Rewriter& rewriter, TermId id, const Term& term) {
  constexpr std::int64_t shortest = 8;
  constexpr std::size_t most_row_bytes = 64 << 10;
  const Operation& operation = term.operation;
  const Transform transform = transform_of(term, rewriter.out);
  if (transform.batch_size != 0) return "a batch size is set";
  if (!rewriter.target.gpu) return "the CPU leaves transforms to the library";
  if (!operation.has(may_fuse) || !operation.has(may_fuse_fft))
    return "fusion of transforms is off";

  const std::vector<int> axes = axes_in(operation.axes, operation.rank());
  for (const int axis : axes) {
    const std::int64_t length = transform.shape[axis];
    const bool is_packed = transform.is_real() && axis == axes.back() && length % 2 == 0;
    const std::size_t bytes = static_cast<std::size_t>(is_packed ? length / 2 : length) *
                              itemsize(complex_type(operation.dtype));
    if (length < shortest) return "a length is under 8";
    if (!is_smooth(length)) return "a length has a prime factor above 7";
    if (bytes > most_row_bytes || bytes + bytes / 4 > rewriter.target.shared_bytes) {
      return "a row does not fit a block";
    }
  }
  // The library needs a pass of its own to clean a half spectrum, and two to transpose.
  const bool is_direct = transform.op != FftOp::real_inverse &&
                         (transform.is_trailing() || transform.is_interleaved());
  return is_direct && !has_neighbours(rewriter, id, term) ? "there is nothing to fuse it with" : "";
}

/// The inverse undoes the axes in the reverse of the forward order, so that in a round trip the
/// middle two share their rows.
TermId as_phases(Rewriter& rewriter, const Term& term) {
  const auto op = term.operation.as<FftOp>();
  const bool is_forward = op == FftOp::forward || op == FftOp::real_forward;
  std::vector<int> axes = axes_in(term.operation.axes, term.operation.rank());
  const int last = axes.back();
  if (is_forward) std::reverse(axes.begin(), axes.end());

  TermId x = term.inputs[0];
  for (const int axis : axes) {
    Term phase = term;
    phase.inputs[0] = x;
    phase.operation.axes = axis_bit(axis);
    phase.route = "fused with its neighbours";
    if (axis != last) {
      phase.operation.op = code(is_forward ? FftOp::forward : FftOp::inverse);
      phase.operation.dtype = rewriter.out.dtype(x);
      phase.operation.shape = rewriter.out.shape(x);
    }
    x = rewriter.add(phase);
  }
  return x;
}

template <class T>
TermId constant(Rewriter& rewriter, T value) {
  Values values{};
  std::memcpy(values.data(), &value, sizeof value);
  return rewriter.add({.kind = Kind::scalar, .dtype = dtype_of<T>}, {}, values);
}

/// `x` without the imaginary parts of bin 0 and of the Nyquist bin.
TermId with_real_ends(Rewriter& rewriter, TermId x, std::int64_t length) {
  const Shape shape = rewriter.out.shape(x);
  const DType dtype = rewriter.out.dtype(x);
  const Shape row{shape[-1]};
  const TermId bin = rewriter.add({.kind = Kind::iota, .dtype = int64, .shape = row}, {});
  const auto is_bin = [&](std::int64_t which) {
    return rewriter.map(Op::equal, boolean, row, {bin, constant(rewriter, which)});
  };
  TermId is_end = is_bin(0);
  if (length % 2 == 0)
    is_end = rewriter.map(Op::bit_or, boolean, row, {is_end, is_bin(length / 2)});
  const TermId real = rewriter.cast(rewriter.cast(x, real_type(dtype)), dtype);
  return rewriter.map(Op::where, dtype, shape, {is_end, real, x});
}

/// `x` with those two columns replaced by their Hermitian parts over the last `rank` axes, which is
/// what dropping their imaginary parts after the other axes' transforms comes to.
TermId with_hermitian_ends(Rewriter& rewriter, TermId x, int rank, std::int64_t length) {
  const Shape shape = rewriter.out.shape(x);
  const DType dtype = rewriter.out.dtype(x);
  const int last = static_cast<int>(shape.size()) - 1;
  Operation columns{
      .kind = Kind::view, .op = code(ViewOp::strided), .dtype = dtype, .shape = shape};
  std::iota(columns.source.begin(), columns.source.end(), std::int8_t{0});
  columns.steps.fill(1);
  columns.steps[last] = length / 2;
  columns.shape.set(last, length % 2 == 0 ? 2 : 1);
  const TermId ends = rewriter.add(columns, {x});

  TermId mirror = ends;
  for (int axis = last - rank + 1; axis < last; ++axis) {
    Operation flip = columns;
    flip.steps[last] = 1;
    flip.steps[axis] = -1;
    Operation rotate{.kind = Kind::view,
                     .op = code(ViewOp::rotate),
                     .dtype = dtype,
                     .axes = axis_bit(axis),
                     .shape = columns.shape};
    Values start{};
    start[axis] = shape[axis] - 1;
    mirror = rewriter.add(rotate, {rewriter.add(flip, {mirror})}, start);
  }
  const TermId half = dtype == complex64 ? constant(rewriter, 0.5F) : constant(rewriter, 0.5);
  const auto halve = [&](TermId y) {
    return rewriter.map(Op::scale, dtype, columns.shape, {y, half});
  };
  const TermId conjugate = rewriter.map(Op::conj, dtype, columns.shape, {mirror});
  const TermId mean = rewriter.map(Op::add, dtype, columns.shape, {halve(ends), halve(conjugate)});
  return rewriter.add({.kind = Kind::update,
                       .dtype = dtype,
                       .axes = axis_bit(last),
                       .shape = shape,
                       .steps = columns.steps},
                      {x, mean});
}

/// A new term, since the library may overwrite it. FFTW ignores what NumPy ignores; cuFFT does not.
TermId half_spectrum(Rewriter& rewriter, TermId x, int rank, std::int64_t length) {
  if (!rewriter.target.gpu)
    return rewriter.map(Op::copy, rewriter.out.dtype(x), rewriter.out.shape(x), {x});
  return rank == 1 ? with_real_ends(rewriter, x, length)
                   : with_hermitian_ends(rewriter, x, rank, length);
}

TermId as_library_call(Rewriter& rewriter, Term term) {
  const Operation written = term.operation;
  const Transform transform = transform_of(term, rewriter.out);
  if (transform.is_interleaved()) return rewriter.call_library(term);

  const int rank = std::popcount(written.axes);
  std::vector<int> order = axes_in(static_cast<AxisMask>(~written.axes), written.rank());
  for (const int axis : axes_in(written.axes, written.rank())) order.push_back(axis);
  for (int axis = 0; axis < written.rank(); ++axis)
    term.operation.shape.set(axis, written.shape[order[axis]]);
  term.operation.axes = static_cast<AxisMask>(((1U << rank) - 1) << (written.rank() - rank));
  term.inputs[0] = rewriter.permute(term.inputs[0], order);
  if (transform.op == FftOp::real_inverse) {
    term.inputs[0] = half_spectrum(rewriter, term.inputs[0], rank, term.operation.shape[-1]);
  }
  return rewriter.unpermute(rewriter.call_library(term), order);
}

}  // namespace

TermId route_fft(Rewriter& rewriter, TermId id, Term term) {
  term.route = obstacle(rewriter, id, term);
  return term.route.empty() ? as_phases(rewriter, term) : as_library_call(rewriter, term);
}

}  // namespace lazuli::graph
