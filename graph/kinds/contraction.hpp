// Whether a product goes to the library or to a kernel. The rule is the same for `matmul(a, b)` and
// for `sum(a[:, :, None] * b, 1)`, and looks only at the sizes, at what reads the result, and at
// whether there are many products.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/kinds/kind.hpp"

namespace lazuli::graph {

/// A batch of products `(m, k)` by `(k, n)`, whose result is the router's current term.
struct Contraction {
  std::int64_t batch, m, n, k;

  double terms() const;
  /// With less work a launch takes most of the time, and a lone product stays as it was written.
  bool fills_gpu(const Target& target) const;
  /// Why a kernel is quicker than cuBLAS; empty if it is not.
  std::string_view reason_for_kernel(Router& router) const;
  /// Whether a product that was written as a sum should go to the library.
  bool suits_library(Router& router) const;
};

/// The longest side of a matrix, of the current term's type, on which cuBLAS's large tiles would be
/// mostly wasted.
std::int64_t small_side(const Router& router);

}  // namespace lazuli::graph
