#include "graph/ops/linalg/factors.hpp"

#include <complex>
#include <limits>
#include <utility>

#include "graph/ops/scaling.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::graph {

void check_matrices(std::string_view name, const Shape& shape) {
  check_min_rank(name, shape, 2);
  if (shape[-2] * shape[-1] > INT32_MAX) {
    refuse(name, "the matrices of shape ", shape, " are too large: each may have ", INT32_MAX,
           " elements");
  }
}

void check_square(std::string_view name, const Shape& shape) {
  check_matrices(name, shape);
  if (shape[-2] != shape[-1]) refuse(name, "needs square matrices, but got shape ", shape);
}

Array hermitian_part(const Array& x) {
  if (!is_complex(type_of(x))) return tril(x);
  const Array index = iota(shape_of(x)[-1], device_of(x));
  return where(expand_dims(index, 1) == index, real(x), tril(x));
}

Array of_lower_triangle(const Array& cotangent) {
  const Array both = cotangent + conj(transposed(cotangent));
  return (tril(both) + tril(both, -1)) / 2;
}

Finite finite(const Array& x) {
  const Array is_good = isfinite(x);
  return {where(is_good, x, 0), any(!is_good, {-2, -1}, {.keepdims = true})};
}

Finite normalised(const Array& x) {
  const Array size = is_complex(type_of(x)) ? maximum(abs(real(x)), abs(imag(x))) : abs(x);
  const Array largest = max(size, {-2, -1}, {.keepdims = true});
  const int reach = type_of(size) == float32 ? 126 : 1022;
  const Array exponent = clip(floor(log2(largest)), -reach, reach);
  const Array is_good = isfinite(largest);
  return {where(is_good, scaled(x, exp2(-exponent)), 0), !is_good, exp2(exponent)};
}

kind::Solver solver_for(SolverOp op, const Finite& a, const Array* b) {
  const Shape& shape = shape_of(a.matrices);
  return {{op, type_of(a.matrices), element_count(batch_of(shape)), shape[-2],
           b != nullptr ? b->shape(-1) : shape[-1]}};
}

Factors::Factors(const Finite& a, std::vector<Array> results)
    : batch_(batch_of(shape_of(a.matrices))),
      results_(std::move(results)),
      failed_(a.is_bad | (result(3) != 0)) {}

Array Factors::or_nan(const Array& x) const {
  constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
  if (!is_complex(type_of(x))) return where(failed_, not_a_number, x);
  return where(failed_, std::complex<double>(not_a_number, not_a_number), x);
}

Array Factors::result(int index) const {
  const Array& columns = results_[index];
  return transposed(reshaped(columns, with_matrix(batch_, columns.shape(1), columns.shape(2))));
}

Factors factorised(SolverOp op, const Finite& a) {
  const Array matrices = transposed(a.matrices);
  return {a, make_results(solver_for(op, a), {&matrices})};
}

}  // namespace lazuli::graph
