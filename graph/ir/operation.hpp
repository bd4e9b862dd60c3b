// What a node computes, as plain data. `Operation` is all that a plan may depend on; `Values` holds
// what reaches kernels as arguments, and so changes without planning or compiling.
#pragma once

#include <array>
#include <cstdint>

#include "graph/ir/combiner.hpp"
#include "lazuli/shape.hpp"

namespace lazuli::graph {

enum class Kind : std::uint8_t {
  buffer,  ///< evaluated: row-major memory
  scalar,  ///< one number, whose bytes are in `Values`
  iota,    ///< 0, 1, 2, ... as int64
  map,     ///< an `Op` on inputs that broadcast
  view,
  gather,
  update,
  reduce,
  scan,
  fft,
  gemm,
  random,
  solver,
  blank,  ///< elements that updates will all replace
  // Made by the planner alone.
  patch,  ///< an update that writes into its base's memory
  fold,   ///< sums groups of rows while each row is still in registers
  dot,    ///< `(m, k)` by the transpose of `(n, k)`, computed where it is read
};

enum class ViewOp : std::uint8_t {
  strided,
  reshape,
  bitcast,
  // Reading past the ends of one axis.
  rotate,  ///< wraps, for positions in [0, 2 * extent)
  wrap,
  clamp,
  reflect,
  symmetric,
};

enum class FftOp : std::uint8_t { forward, inverse, real_forward, real_inverse };

/// What becomes of each block of four Philox words. The block's 16 bytes of results are read as
/// the node's dtype, so `words` serves uint32 and uint64, and a normal may be complex.
enum class RandomOp : std::uint8_t { words, normal32, normal64, poisson };

enum class SolverOp : std::uint8_t { svd, qr, eigh, solve, cholesky };

/// Bit `i` stands for axis `i`.
using AxisMask = std::uint8_t;
constexpr AxisMask axis_bit(int axis) { return static_cast<AxisMask>(1U << axis); }
constexpr bool has_axis(AxisMask mask, int axis) { return (mask & axis_bit(axis)) != 0; }

/// The options in force when an operation was written.
enum Flag : std::uint8_t {
  may_fuse = 1,
  may_fuse_fft = 2,
  may_fuse_random = 4,
  may_use_tf32 = 8,
};

inline constexpr int max_inputs = 3;
inline constexpr std::int8_t no_axis = -1;

using PerAxis = std::array<std::int64_t, max_rank>;

struct Operation {
  Kind kind = Kind::buffer;
  std::uint8_t op = 0;  ///< the kind's own enumeration; read it with `as`
  DType dtype = float32;
  std::uint8_t flags = 0;
  std::uint8_t arity = 0;
  /// The input axes that are reduced, scanned, transformed, gathered or extended; for a strided
  /// view or an update, those with a start in `Values`.
  AxisMask axes = 0;
  /// Strided view: the input axis that each axis walks, or `no_axis` to broadcast.
  std::array<std::int8_t, max_rank> source{};
  Shape shape{};
  /// Strided view and update: each axis's step. FFT: the batch size or 0, then the scratch bytes.
  /// Solver: batch, rows, columns. Fold: the rows in a group.
  PerAxis steps{};

  template <class Enum>
  Enum as() const {
    return static_cast<Enum>(op);
  }
  int rank() const { return static_cast<int>(shape.size()); }
  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool is(ViewOp view) const { return kind == Kind::view && as<ViewOp>() == view; }
};

/// Scalar: its bytes. View and update: a start for each input axis. Random: the seed, the first
/// block, and the bits of Poisson's lambda.
using Values = PerAxis;

template <class Enum>
constexpr std::uint8_t code(Enum op) {
  return static_cast<std::uint8_t>(op);
}

/// The product of a shape's extents, which must be known not to overflow.
inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

inline std::size_t byte_count(const Operation& operation) {
  return static_cast<std::size_t>(element_count(operation.shape)) * itemsize(operation.dtype);
}

/// Row-major strides, in elements.
inline PerAxis dense_strides(const Shape& shape) {
  PerAxis strides{};
  std::int64_t stride = 1;
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

}  // namespace lazuli::graph
