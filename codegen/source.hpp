// Generated source, and the contract between it and a backend.
//
// CUDA:  extern "C" __global__ void lz_kernel(const lz_arguments a)
//   `lz_arguments` is a run of 8-byte words. Grids and blocks are one-dimensional, and a block
//   need not be whole warps. Dynamic shared memory is `LZ_SHARED_BYTES(name)`, a macro that the
//   source defines unless it is already defined. Every thread of a block reaches every
//   `__syncthreads` and every shuffle. A source with a table declares
//   `extern "C" { __device__ ... lz_table[...]; }`, which the backend fills when it loads it.
//   Compile with contraction off.
//
// C:     void lz_kernel(const void* arguments, long long task, const lz_host* host)
//   Called once for each task in [0, blocks), from any threads. `lz_host` is `HostFunctions`.
//   Compile with contraction off, and link with the C maths library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lazuli::codegen {

struct Source {
  std::string text;
  /// The contents of `lz_table`; the same text always comes with the same table.
  std::vector<std::byte> table;
  int threads = 1;               ///< in a block
  std::size_t shared_bytes = 0;  ///< dynamic shared memory
};

/// What a CPU kernel calls back for. An element's bits do not depend on its position or on `count`.
struct HostFunctions {
  /// `out[i] = f(a[i])` or `f(a[i], b[i])`, where `f` is the `graph::Op` numbered `function`.
  void (*map_float)(int function, float* out, const float* a, const float* b, long long count);
  void (*map_double)(int function, double* out, const double* a, const double* b, long long count);
  /// `out[i]` is element `positions[i]`, of `width` bytes, of the draw that starts at
  /// `first_block`. `op` is a `graph::RandomOp` other than `poisson`. Where `words` is not null,
  /// block `b` of the draw is read from `words + 4 * b` and not computed. Positions are usually
  /// consecutive.
  void (*draw)(int op, int width, void* out, const long long* positions, long long count,
               unsigned long long seed, unsigned long long first_block, const unsigned* words);
  /// Elements `first` to `first + count`, of `width` bytes, of a row that the `graph::Border` in
  /// `rule` extends past its ends. They are in the row itself if they lie there in order, and
  /// otherwise in `spare`.
  const void* (*fetch)(int rule, int width, void* spare, const void* row, long long extent,
                       long long first, long long count);
};

}  // namespace lazuli::codegen
