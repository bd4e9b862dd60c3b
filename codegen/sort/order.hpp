// How the sorts' preludes get an element's key from its bits. See codegen/preludes/ordering.c.
#pragma once

#include "codegen/print/value_printer.hpp"
#include "graph/base/dtypes.hpp"

namespace lazuli::codegen {

struct Order {
  Order(DType elements, bool is_descending) {
    const int width = bytes_of(elements);
    bits = width == 1 ? uint8 : width == 2 ? uint16 : width == 4 ? uint32 : uint64;
    const std::uint64_t sign = std::uint64_t{1} << (8 * width - 1);
    const std::uint64_t infinite = elements == float32 ? 0x7f800000 : 0x7ff0000000000000;
    const auto number = [](std::uint64_t value) { return Expr(text(value, "ULL")); };
    infinity = number(graph::is_float(elements) ? infinite : 0);
    flip = number((graph::is_signed(elements) ? sign : 0) ^ (is_descending ? 2 * sign - 1 : 0));
  }

  DType bits;     ///< the unsigned type of the elements' size
  Expr infinity;  ///< its bits, or 0 for an integer type
  Expr flip;      ///< the bits of a key to invert: an integer's sign, and all for descending order

  /// The same as a type of the CUDA prelude.
  Expr as_type() const { return Expr("lz_order").of(type_of(bits), infinity, flip); }
};

}  // namespace lazuli::codegen
