// The one printer of elementwise expressions, in the subset of C that CUDA shares.
//
// Values are held in registers as they lie in memory: a boolean is a byte of 0 or 1, a half type is
// its 16 bits, and a complex number is a struct of `re` and `im`, aligned as its parts.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "codegen/ir/statements.hpp"
#include "graph/ir/op_table.hpp"
#include "lazuli/dtype.hpp"

namespace lazuli::codegen {

/// `lz_bool`, `lz_i8` to `lz_u64`, `lz_f16`, `lz_bf16`, `float`, `double`, `lz_c64` or `lz_c128`.
std::string_view type_name(DType dtype);

struct Typed {
  Expr value;  ///< cheap, such as a name or a subscript, since it may be printed twice
  DType dtype;
};

/// An expression of exactly the type `result`.
Expr expression(graph::Op op, DType result, std::span<const Typed> operands);

/// A number, which saturates in an integer type. A complex infinity has two infinite parts.
Expr literal(double value, DType dtype);

}  // namespace lazuli::codegen
