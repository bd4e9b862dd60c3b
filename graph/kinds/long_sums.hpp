// A few long sums of products, as in `matmul(x.T(), y)`, a correlation at a few lags, or the
// gradient of a filter. Tiles would let neighbouring results share their loads, but so few results
// cannot fill a GPU. So each sum is cut into parts, which are many, and a small kernel adds those.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/ir/op_table.hpp"
#include "graph/kinds/kind.hpp"

namespace lazuli::graph {

/// Whether `results` sums of `length` products each are few and long enough to be cut.
bool suits_parts(const Target& target, std::int64_t results, std::int64_t length);

/// The sum of `product(a, b)` along `axes`, which stay as 1; nothing if parts would not help. The
/// operands have the same rank, and `product` is `multiply` or its like.
std::optional<Array> sum_in_parts(Router& router, Op product, const Array& a, const Array& b,
                                  AxisMask axes);

}  // namespace lazuli::graph
