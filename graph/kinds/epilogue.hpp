// cuBLASLt can scale a product, add a bias and clip it at zero before it stores it. That saves a
// pass over the result of `maximum(matmul(x, w) * 0.5 + b, 0)`, or of any part of it.
#pragma once

#include <optional>

#include "graph/kinds/kind.hpp"

namespace lazuli::graph {

/// The current term as one call of the library, if it is the end of such work and must be stored.
std::optional<TermId> as_product_with_epilogue(Router& router);

}  // namespace lazuli::graph
