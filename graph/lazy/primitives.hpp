// The builder: the node makers that every public function, and every route, is composed from.
//
// They trust their arguments: the public functions check shapes, types, axes and devices first, so
// that errors carry the user's name for the operation. Axes are non-negative. Arrays without
// elements are handled here: they are born evaluated, and the planner never sees one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/ir/op_table.hpp"
#include "graph/lazy/node.hpp"

namespace lazuli::graph {

/// An evaluated array over row-major memory, which is null if there are no elements.
Array buffer(std::shared_ptr<Memory> memory, const Shape& shape, DType dtype, Device device);

using Inputs = std::initializer_list<const Array*>;

/// A node of any kind. The functions below add each kind's shape rule, and its trivial cases.
template <IsKind K>
Array make_node(const K& kind, DType dtype, const Shape& shape, Device device, Inputs inputs,
                const Values* values = nullptr) {
  if (element_count(shape) == 0) return buffer(nullptr, shape, dtype, device);
  auto* node = new Node(kind, dtype, shape, device, inputs.size());
  if (values != nullptr) node->values = *values;
  Node** input = node->inputs.data();
  for (const Array* x : inputs) retain(*input++ = node_of(*x));
  return finish(node);
}

/// The same, for a number of inputs that only the user knows.
template <IsKind K>
Array make_node_of_all(const K& kind, DType dtype, const Shape& shape, Device device,
                       std::span<const Array> inputs, const Values& values = {},
                       std::uint8_t flags = current_flags()) {
  if (element_count(shape) == 0) return buffer(nullptr, shape, dtype, device);
  auto* node = new Node(kind, dtype, shape, device, inputs.size());
  node->values = values;
  for (std::size_t i = 0; i < inputs.size(); ++i) retain(node->inputs[i] = node_of(inputs[i]));
  return finish(node, flags);
}

/// A node with several results, and an array for each.
template <IsKind K>
std::vector<Array> make_results(const K& kind, Inputs inputs) {
  const Device device = node_of(**inputs.begin())->device;
  const auto types = kind.results();
  const std::vector<std::size_t> offsets = packed_offsets(types);
  const Array block = make_node(kind, uint8, {offsets.back()}, device, inputs);
  std::vector<Array> results;
  for (std::size_t i = 0; i < types.size(); ++i) {
    results.push_back(
        make_node(kind::Result{i, offsets[i]}, types[i].dtype, types[i].shape, device, {&block}));
  }
  return results;
}

/// One element's bytes, as they would lie in memory.
using ElementBytes = std::array<std::byte, 16>;
/// An array of shape `{}` whose value is a kernel argument.
Array scalar(const ElementBytes& value, DType dtype, Device device);

/// int64 `0, 1, ..., count - 1`.
Array iota(std::int64_t count, Device device);

/// Applies `op` to inputs that broadcast to `shape`. No casts are added.
Array map(Op op, DType result, const Shape& shape, Inputs inputs);
/// The same value, as a new node that can have memory of its own.
Array copied(const Array& x);

/// Input index `a` is `start[a]` plus, for each axis `i` with `source[i] == a`, `step[i]` times
/// index `i`. It covers slices, transposes, flips, broadcasts and sliding windows.
struct Slicing {
  Shape shape;
  std::array<std::int8_t, max_rank> source{};
  PerAxis step{};
  PerAxis start{};

  /// Appends an axis that walks input axis `from`, or that broadcasts if `from` is `no_axis`.
  void add_axis(std::int64_t extent, int from, std::int64_t by = 1);
};
Array strided(const Array& x, const Slicing& view);
/// Axis `i` of the result is axis `order[i]` of `x`.
Array permuted(const Array& x, std::span<const int> order);
Array broadcast(const Array& x, const Shape& shape);
Array reshaped(const Array& x, const Shape& shape);
/// The row-major bytes of `x` as another type and shape.
Array bitcast(const Array& x, DType dtype, const Shape& shape);
/// Along `axis`, `extent` elements from position `start` on, with positions outside `x` brought in
/// by `border`. An empty axis stays so.
Array extended(const Array& x, int axis, std::int64_t start, std::int64_t extent, Border border);

/// `take_along_axis`: `indices` are integers of the rank of `x`, and the other axes broadcast.
/// Negative indices wrap once, and all are then clamped. `axis` must not be empty.
Array gather(const Array& x, const Array& indices, int axis);

/// As graph/kinds/scatter.hpp has it. The values have the dtype of `base`, and are not
/// longer than `indices` along `axis`.
Array scattered(ScatterOp op, const Array& base, const Array& indices, const Array& takes_part,
                const Array& values, int axis);

/// The first `count` elements of each sorted row, or their int64 positions. `x` holds integers,
/// float32 or float64.
Array sorted(const kind::Sort& how, const Array& x, std::int64_t count);

/// `base` with `value`, of the same rank and dtype, at `start[a] + step[a] * i` on each axis.
/// Steps are positive.
Array update(const Array& base, const Array& value, const PerAxis& start, const PerAxis& step);
/// A base for updates that will cover all of it.
Array blank(const Shape& shape, DType dtype, Device device);

/// The reduced axes stay, with extent 1. The result has the dtype of `x`, or is int64 for the
/// positions, or real for `norm`. Half types are not taken, and `sum` and `prod` do not take
/// booleans. Complex numbers are ordered by real part, then imaginary. Only `sum` and `prod` may
/// reduce an empty axis. One element is its own result, with no call of the combiner.
Array reduce(Combiner op, const Array& x, AxisMask axes);
/// An inclusive running total, under the type rules of `reduce`.
Array scan(Combiner op, const Array& x, int axis);

/// Each element of the state of a linear recurrence. graph/kinds/recurrence.hpp has the inputs.
/// A step takes the cube of the state's size in multiplications, so that should be a few at most.
std::vector<Array> recurrence(const std::vector<Array>& coefficients, int axis);

/// An unnormalised transform over one to three axes of a float32, float64 or complex array. The
/// highest axis in `axes` is the halved one of a real transform, and `length` is its real length.
/// `real_inverse` ignores the parts that NumPy ignores. Applies `Options::fft_batch_size` where
/// `batch_size` is unset.
Array fft(FftOp op, const Array& x, AxisMask axes, std::int64_t length,
          std::optional<std::int64_t> batch_size);

/// `(..., m, k)` by `(..., k, n)`: equal leading extents, and one inexact dtype.
Array gemm(const Array& a, const Array& b);

/// Elements in row-major order from the stream of `seed`, starting at word `4 * first_block`.
/// `dtype` is at least four bytes wide. `poisson` gives uint32, seeded by the first block's words.
Array random(RandomOp op, const Shape& shape, DType dtype, Device device, std::uint64_t seed,
             std::uint64_t first_block, double lambda = 0);
/// The same, from `further_blocks` later, which is a uint64 with no axes. Not for `poisson`.
Array random_in_loop(RandomOp op, const Shape& shape, DType dtype, std::uint64_t seed,
                     std::uint64_t first_block, const Array& further_blocks);

}  // namespace lazuli::graph
