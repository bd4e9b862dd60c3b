// Random draws on the CPU. Kernels and the library route both come here, so they agree bit for bit.
#pragma once

#include <cstdint>

#include "graph/ir/operation.hpp"

namespace lazuli::runtime::cpu {

/// `codegen::HostFunctions::draw`.
void draw(int op, int width, void* out, const long long* positions, long long count,
          unsigned long long seed, unsigned long long first_block, const unsigned* words);

/// Writes the 16 bytes of each of `count` consecutive blocks. `op` is not `poisson`.
void draw_blocks(graph::RandomOp op, void* out, std::uint64_t seed, std::uint64_t first_block,
                 std::int64_t count);

}  // namespace lazuli::runtime::cpu
