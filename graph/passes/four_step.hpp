// The four-step transform of a row that is too long for one block. The row is read as a matrix of
// A by B. One kernel transforms the columns and multiplies by twiddles, and the next transforms the
// rows, which leaves bin `i + A * j` at [i, j]. A long B is split again in the same way.
//
// That spectrum is "transposed". Elementwise work needs no other order, and the inverse starts from
// it, so `ifft(fft(x) * h)` is three kernels: columns; rows, product and rows; columns.
//
// A real row keeps only `i` up to A / 2. Where `i + A * j` is past the middle, [i, j] holds the bin
// that mirrors it, so that each bin of the half spectrum is somewhere, and a few are there twice.
#pragma once

#include <vector>

#include "graph/kinds/fft_lengths.hpp"
#include "graph/passes/rewriter.hpp"

namespace lazuli::graph {

/// Adds the transform of a row that needs no splitting: as it is, or by Bluestein's method.
Array add_phase(Rewriter& rewriter, const Array& x, const FftRow& row, bool forward, FftRole role);

class FourStep {
 public:
  /// For arrays of `its_rank` axes. `is_ordered` is as for `four_step_factors`.
  FourStep(Rewriter& rewriter, const FftRow& its_row, int its_rank, bool is_ordered,
           FftRole role = FftRole::four_step);

  const FftRow row;
  const int rank;

  /// From a signal to its transposed spectrum, and back. Neither is normalised. The signal of a
  /// complex row may be real.
  Array forward(const Array& signal) const;
  Array inverse(const Array& spectrum) const;

  /// A view, in transposed order, of an array that broadcasts to the ordered spectrum.
  Array transposed(const Array& x) const;
  Array ordered(const Array& spectrum) const;

  /// The shape that a spectrum has when transposed, and the axes that its own then become.
  Shape transposed_shape(const Shape& shape) const;
  AxisMask transposed_axes(AxisMask axes) const;

 private:
  int levels() const { return static_cast<int>(factors_.size()); }
  FftRow row_at(int level) const;
  Array twiddled(const Array& x, int level, int sign) const;
  Array whole_columns(const Array& x) const;
  Array reversed(const Array& x) const;
  Array bins() const;
  Array mirrored(const Array& spectrum) const;

  Rewriter& rewriter_;
  FftRole role_;
  std::vector<std::int64_t> factors_;
};

}  // namespace lazuli::graph
