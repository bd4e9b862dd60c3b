// Rolled, padded and joined rows as plain runs of memory, so that the loops that read them
// vectorise.
#pragma once

namespace lazuli::runtime::cpu {

/// `codegen::HostFunctions::fetch`.
const void* fetch(int rule, int width, void* spare, const void* row, long long extent,
                  long long first, long long count);

}  // namespace lazuli::runtime::cpu
