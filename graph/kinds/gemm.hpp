// Matrix products.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

/// `(..., m, k)` by `(..., k, n)`, in cuBLAS or OpenBLAS.
struct Gemm {
  static constexpr Traits traits{"gemm", Fusion::library, Reuse::kept};
  static std::string name() { return "matmul"; }
  static bool has_values() { return false; }
  static LibraryCall call(Operands& operands);
  static TermId route(Router& router);
};

}  // namespace lazuli::graph::kind
