// Matrix products.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph::kind {

/// `(..., m, k)` by `(..., k, n)`, in cuBLAS or OpenBLAS. A bias is a third input.
struct Gemm {
  GemmEpilogue epilogue{};

  static constexpr Traits traits{"gemm", Fusion::library, Reuse::kept};
  static std::string name() { return "matmul"; }
  bool has_values() const { return epilogue.multiplies || epilogue.divides; }
  LibraryCall call(Operands& operands) const;
  static TermId route(Router& router);
  static void pull_back(const Pullback& at);
  static std::optional<Array> piece(const Cut& cut);
};

}  // namespace lazuli::graph::kind
