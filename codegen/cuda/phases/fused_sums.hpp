// Fused multiply-adds for the combiners that allow them. The 2-norm adds three squares for each
// element, which takes three instructions this way, and six otherwise.
#pragma once

#include <vector>

#include "codegen/print/accumulator.hpp"

namespace lazuli::codegen::cuda {

/// Takes elements into the state of a reduction whose combiner `fuses_products`.
class FusedSums {
 public:
  FusedSums(const Kernel& kernel, ValueId reduce);

  /// What `add` needs of an element: each field, or in place of a product its factors.
  ValueIds inputs() const;
  void add(Block& out, const Exprs& state, const Exprs& inputs) const;

 private:
  bool is_product(ValueId field) const;

  const Kernel& kernel_;
  ValueIds fields_;
};

}  // namespace lazuli::codegen::cuda
