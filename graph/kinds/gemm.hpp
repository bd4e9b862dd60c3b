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

/// `(m, k)` by the transpose of `(n, k)`. Element `[i, j]` is computed where it is read, from row
/// `i` of the first input and row `j` of the second.
struct Dot {
  static constexpr Traits traits{"dot", Fusion::block_read, Reuse::costly};
  static std::string name() { return "matmul"; }
  static bool has_values() { return false; }
  static Cost cost() { return {0, tuning::dot_weight}; }
  static std::vector<Position> reads(const ReadSite& site);
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace lazuli::graph::kind
