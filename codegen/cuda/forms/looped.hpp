// A kernel that takes all the turns of a loop, with its state in registers: elementwise work, or
// work along resident rows.
#pragma once

#include "codegen/generate.hpp"
#include "codegen/passes/turns.hpp"

namespace lazuli::codegen::cuda {

GeneratedKernel emit_looped(const Turns& turns, const graph::Target& target);

}  // namespace lazuli::codegen::cuda
