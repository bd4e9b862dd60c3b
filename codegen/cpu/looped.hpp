// All the turns of a loop on one chunk, whose state stays in the first-level cache.
#pragma once

#include "codegen/cpu/chunk.hpp"
#include "codegen/passes/turns.hpp"

namespace lazuli::codegen::cpu {

void print_turns(const Turns& turns, ValuePrinter& printer, Block& out, const Chunk& chunk);

}  // namespace lazuli::codegen::cpu
