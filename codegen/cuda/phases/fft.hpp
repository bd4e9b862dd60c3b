// One transform within a kernel. Its passes are forward and complex: an inverse swaps the real and
// imaginary parts on the way in and out, and an even real transform packs two values a point.
#pragma once

#include "codegen/cuda/phases/fft_plan.hpp"
#include "codegen/cuda/rows.hpp"

namespace lazuli::codegen::cuda {

/// Prints a transform, and every read of it.
void print_transform(RowBuilder& builder, ValueId id, const FftPlan& plan);

/// A function that transforms `radix` points in registers, forwards.
Expr butterfly_function(KernelBuilder& builder, int radix);

}  // namespace lazuli::codegen::cuda
