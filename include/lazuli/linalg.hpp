// Linear algebra, batched over leading axes. A matrix that cannot be factorised gives NaN.
#pragma once

#include <optional>
#include <vector>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

Array matmul(const Array& a, const Array& b);
/// The product of a chain, in the cheapest order.
Array multi_dot(const std::vector<Array>& matrices);
Array outer(const Array& a, const Array& b);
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

/// Singular values up to `rtol` times the largest count as zero.
Array pinv(const Array& x, std::optional<double> rtol = {});
Array solve(const Array& a, const Array& b);
Array inv(const Array& x);
/// The lower factor.
Array cholesky(const Array& x);

}  // namespace lazuli
#pragma GCC visibility pop
