// What a solver node reads, and where each of its results lies in its block.
//
// Matrices are column-major, as LAPACK and cuSOLVER have them: to the graph, an input is a
// row-major array of shape (batch, columns, rows). Inputs are finite, except for the right-hand
// sides of `solve`, and no matrix has more than INT32_MAX elements. With k = min(rows, columns):
//
//   op        inputs                    first              second               values
//   svd       a, with rows >= columns   u: rows x k        v: k x k             descending
//   qr        a                         q: rows x k        r: rows x columns
//   eigh      lower triangle of a       vectors                                 ascending
//   solve     a: rows x rows, b         x: rows x columns
//   cholesky  lower triangle of a       l
//   lu        a                         l and u together                        k swaps, from 1
//
// `triangular` is as `solve`, for an upper triangle. `singular_values` and `eigenvalues` are as
// `svd` and `eigh`, with nothing of use in their matrices. Only the upper triangle of r and the
// lower triangle of l mean anything. Values are real, or int32 for `lu`. Each matrix has an int32
// status, and its results mean nothing unless that is 0.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/ir/library_call.hpp"

namespace lazuli::graph {

/// Equal runs of bytes, one after another, for each matrix of the batch.
struct Section {
  std::size_t offset = 0;
  std::size_t bytes_each = 0;

  template <class T = std::byte>
  T* at(void* base, std::int64_t matrix = 0) const {
    const std::size_t position = offset + static_cast<std::size_t>(matrix) * bytes_each;
    return reinterpret_cast<T*>(static_cast<std::byte*>(base) + position);
  }
};

/// Lays sections out in one block of memory, each aligned to 256 bytes.
class Sections {
 public:
  /// Room for `matrices` runs of `count` items of `item_bytes`.
  Section add(std::int64_t matrices, std::int64_t count, std::size_t item_bytes);
  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t bytes_ = 0;
};

struct SolverLayout {
  explicit SolverLayout(const SolverCall& call);

  Section first, second, values, status;
  std::size_t bytes = 0;
};

}  // namespace lazuli::graph
