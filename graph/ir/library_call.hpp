// Calls to vendor libraries, as plain data. No extent is 0, and inputs are not written unless a
// call says so.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <variant>

#include "graph/ir/basics.hpp"

namespace lazuli::graph {

enum class FftOp : std::uint8_t { forward, inverse, real_forward, real_inverse };
inline std::string_view name_of(FftOp op) {
  return std::array{"fft", "ifft", "rfft", "irfft"}.at(code(op));
}

/// What becomes of each block of four Philox words. The block's 16 bytes of results are read as
/// the node's dtype, so `words` serves uint32 and uint64, and a normal may be complex.
enum class RandomOp : std::uint8_t { words, normal32, normal64, poisson };
inline std::string_view name_of(RandomOp op) {
  return std::array{"bits", "normal", "normal", "poisson"}.at(code(op));
}

enum class SolverOp : std::uint8_t {
  svd,
  qr,
  eigh,
  solve,
  cholesky,
  lu,
  triangular,
  singular_values,
  eigenvalues
};
inline std::string_view name_of(SolverOp op) {
  return std::array{"svd",     "qr",      "eigh", "solve", "cholesky", "lu", "solve_triangular",
                    "svdvals", "eigvalsh"}
      .at(code(op));
}

/// Unnormalised transforms of dense row-major blocks. The last length is the halved one of a real
/// transform. `real_inverse` gets Hermitian input and may overwrite it. The real side of a real
/// transform is aligned as a complex value at the start of each call.
struct FftCall {
  FftOp op = FftOp::forward;
  DType precision = float32;  ///< float32 or float64
  int rank = 1;
  std::array<std::int64_t, 3> lengths{};
  std::int64_t batch = 1;
  /// The batch is the last axis and not the first, on both sides. Complex transforms only.
  bool interleaved = false;
  /// Input and output are the same memory. Complex transforms only.
  bool in_place = false;

  bool operator==(const FftCall&) const = default;
};

/// A row-major matrix in memory, and how the product reads it.
struct GemmOperand {
  enum class Read : std::uint8_t { plain, transposed, adjoint };

  Read read = Read::plain;
  std::int64_t pitch = 0;         ///< elements between stored rows; at least their length
  std::int64_t batch_stride = 0;  ///< elements between matrices; 0 repeats one

  bool operator==(const GemmOperand&) const = default;
};

/// What becomes of a product before it is rounded and stored, in this order. The scale arrives with
/// each call, in the term's `Values`.
struct GemmEpilogue {
  bool multiplies = false, divides = false;
  bool adds_bias = false;  ///< one value for each column
  bool clips = false;      ///< `maximum(x, 0)`

  bool operator==(const GemmEpilogue&) const = default;
};

/// Dense row-major `(batch, m, n)` from `(m, k)` by `(k, n)`. Half types accumulate in float32.
struct GemmCall {
  DType dtype = float32;
  std::int64_t batch = 1, m = 0, n = 0, k = 0;
  GemmOperand a, b;
  bool allow_tf32 = false;
  GemmEpilogue epilogue{};

  bool operator==(const GemmCall&) const = default;
};

/// Fills `16 * blocks` bytes: `words`, `normal32` or `poisson`. The seed, the first block and
/// lambda arrive with each call, in the node's `Values`.
struct RandomCall {
  RandomOp op = RandomOp::words;
  std::int64_t blocks = 0;

  bool operator==(const RandomCall&) const = default;
};

struct SolverCall {
  SolverOp op = SolverOp::svd;
  DType dtype = float32;
  std::int64_t batch = 1, rows = 0, columns = 0;

  bool is_svd() const { return op == SolverOp::svd || op == SolverOp::singular_values; }
  bool is_eigh() const { return op == SolverOp::eigh || op == SolverOp::eigenvalues; }
  bool gives_vectors() const { return op == SolverOp::svd || op == SolverOp::eigh; }
  bool operator==(const SolverCall&) const = default;
};

/// The planner treats a loop as it does a call. The runtime runs its body, and no backend sees it.
struct LoopCall {
  bool operator==(const LoopCall&) const = default;
};

using LibraryCall = std::variant<FftCall, GemmCall, RandomCall, SolverCall, LoopCall>;

}  // namespace lazuli::graph
