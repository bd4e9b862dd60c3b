// The work around a call to a solver library. The library sees only finite column-major matrices,
// which the kernel before it makes; the kernels after it put NaN in place of the results of any
// matrix that failed.
#pragma once

#include <vector>

#include "graph/ops/linalg/matrices.hpp"

namespace lazuli::graph {

/// Refuses an array with under two axes, and matrices that are too large for a library.
void check_matrices(std::string_view name, const Shape& shape);
void check_square(std::string_view name, const Shape& shape);

/// What LAPACK reads of a Hermitian matrix: the lower triangle, with a real diagonal.
Array hermitian_part(const Array& x);

/// The cotangent of that, from one of the whole matrix.
Array of_lower_triangle(const Array& cotangent);

/// Matrices that are safe to give to a library. The other arrays are shaped `(..., 1, 1)`.
struct Finite {
  Array matrices;  ///< with zeros in place of NaN and infinities
  Array is_bad;    ///< where there were any
  Array scale{};   ///< from `normalised`: what the matrices were divided by
};

Finite finite(const Array& x);
/// Also brings each matrix's largest element near 1 by a power of two, which rounds nothing.
/// Otherwise the squares in a norm could overflow or vanish.
Finite normalised(const Array& x);

/// The call on the transposes of `a` and, for `solve`, of the right-hand sides `b`.
kind::Solver solver_for(SolverOp op, const Finite& a, const Array* b = nullptr);

/// The results of such a call, as row-major matrices with the batch axes of `a`.
class Factors {
 public:
  Factors(const Finite& a, std::vector<Array> results);

  Array first() const { return result(0); }
  Array second() const { return result(1); }
  /// As a row for each matrix.
  Array values() const { return result(2); }
  Array or_nan(const Array& x) const;

 private:
  Array result(int index) const;

  Shape batch_;
  std::vector<Array> results_;
  Array failed_;
};

/// Makes the call, for an op with no right-hand sides.
Factors factorised(SolverOp op, const Finite& a);

}  // namespace lazuli::graph
