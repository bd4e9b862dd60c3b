// Linear algebra, batched over leading axes. A matrix that cannot be factorised gives NaN.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

Array matmul(const Array& a, const Array& b);
/// The product of a chain, in the cheapest order.
Array multi_dot(const std::vector<Array>& matrices);
Array outer(const Array& a, const Array& b);
/// With NumPy's subscripts, such as "...ij,...j->...i", in the cheapest order.
Array einsum(const std::string& subscripts, const std::vector<Array>& operands);
/// Sums over the last `count` axes of `a` and the first of `b`.
Array tensordot(const Array& a, const Array& b, int count = 2);
Array tensordot(const Array& a, const Array& b, const Axes& of_a, const Axes& of_b);
Array kron(const Array& a, const Array& b);
/// Of vectors of three elements.
Array cross(const Array& a, const Array& b, int axis = -1);
/// Over the last two axes.
Array trace(const Array& x);
/// The conjugate transpose of the last two axes.
Array adjoint(const Array& x);

/// The reduced form, with `s` in descending order.
struct Svd {
  Array u, s, vh;
};
/// The reduced form.
struct Qr {
  Array q, r;
};
/// Ascending values, and a vector in each column.
struct Eigh {
  Array values, vectors;
};
Svd svd(const Array& x);
Qr qr(const Array& x);
Eigh eigh(const Array& x);
Array svdvals(const Array& x);
Array eigvalsh(const Array& x);

/// `x` is `p` times `l` times `u`: a permutation, a unit lower triangle and an upper one.
struct Lu {
  Array p, l, u;
};
Lu lu(const Array& x);
Array det(const Array& x);
struct Slogdet {
  Array sign, logabsdet;
};
Slogdet slogdet(const Array& x);

/// By default, the Frobenius norm.
struct MatrixNormOptions {
  Named _{};
  bool keepdims = false;
  std::optional<double> ord{};  ///< 1, 2 or infinity, of either sign
  bool nuclear = false;         ///< the sum of the singular values
};
Array matrix_norm(const Array& x, MatrixNormOptions options = {});

/// Singular values up to `rtol` times the largest count as zero.
Array pinv(const Array& x, std::optional<double> rtol = {});
Array solve(const Array& a, const Array& b);
struct TriangularOptions {
  Named _{};
  bool lower = false, unit_diagonal = false;
};
Array solve_triangular(const Array& a, const Array& b, TriangularOptions options = {});
/// Along the last axis. All four have one length; `lower[0]` and `upper[-1]` are not read.
Array solve_tridiagonal(const Array& lower, const Array& diagonal, const Array& upper,
                        const Array& b);
/// The solution alone.
Array lstsq(const Array& a, const Array& b);
Array inv(const Array& x);
/// The lower factor.
Array cholesky(const Array& x);

}  // namespace lazuli
#pragma GCC visibility pop
