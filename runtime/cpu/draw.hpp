// Random draws on the CPU. Kernels and the library route both come here, so they agree bit for bit.
#pragma once

namespace lazuli::runtime::cpu {

/// `codegen::HostFunctions::draw`.
void draw(int op, int width, void* out, const long long* positions, long long count,
          unsigned long long seed, unsigned long long first_block, const unsigned* words);

}  // namespace lazuli::runtime::cpu
