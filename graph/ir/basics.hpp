// The small types that all of the IR uses, and arithmetic on shapes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "lazuli/shape.hpp"

namespace lazuli::graph {

/// A term's place in its program.
using TermId = int;
inline constexpr int none = -1;

/// An expression's place in an `IndexTable`; 0 is the constant 0.
using IndexId = int;
/// An index expression for each axis of a term.
using Position = std::array<IndexId, max_rank>;

using PerAxis = std::array<std::int64_t, max_rank>;
inline constexpr std::int8_t no_axis = -1;

/// The numbers of an operation that reach kernels as arguments, and so may change with no planning
/// or compiling: a scalar's bytes, a slice's starts, a draw's seed. Each kind says which it has.
using Values = PerAxis;

/// The elements from `begin` up to `end` along one axis; with no axis, a whole array.
struct Part {
  int axis = none;
  std::int64_t begin = 0, end = 0;

  bool operator==(const Part&) const = default;
  std::int64_t size() const { return end - begin; }
  bool is_whole() const { return axis == none; }
  bool is_empty() const { return axis != none && end <= begin; }
  Shape of(Shape shape) const {
    if (!is_whole()) shape.set(axis, size());
    return shape;
  }
};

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

/// The product of the extents of some axes.
inline std::int64_t extent_of(const Shape& shape, AxisMask axes) {
  std::int64_t product = 1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (has_axis(axes, axis)) product *= shape[axis];
  }
  return product;
}

inline Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape.set(axis, extent);
  return shape;
}

/// The shape of a vector that lies along `axis`, among `rank` axes.
inline Shape along_axis(int rank, int axis, std::int64_t extent) {
  Shape shape;
  for (int own = 0; own < rank; ++own) shape.push_back(own == axis ? extent : 1);
  return shape;
}

/// The extents from axis `begin` up to `end`.
inline Shape axes_between(const Shape& shape, int begin, int end) {
  Shape part;
  for (int axis = begin; axis < end; ++axis) part.push_back(shape[axis]);
  return part;
}

/// `shape`, with `middle` in place of `count` axes from `axis` on.
inline Shape spliced(const Shape& shape, int axis, int count, const Shape& middle) {
  Shape result = axes_between(shape, 0, axis);
  for (const std::int64_t extent : middle) result.push_back(extent);
  for (int rest = axis + count; rest < std::ssize(shape); ++rest) result.push_back(shape[rest]);
  return result;
}

/// Whether `axes` are the last axes of a shape, not counting those of extent 1.
inline bool are_trailing(const Shape& shape, AxisMask axes) {
  for (int axis = std::countr_zero(axes); axis < std::ssize(shape); ++axis) {
    if (!has_axis(axes, axis) && shape[axis] > 1) return false;
  }
  return true;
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

/// Memory is handed out in multiples of this, which suits every vendor library.
inline constexpr std::size_t alignment = 256;
constexpr std::size_t round_up(std::size_t bytes) {
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace lazuli::graph
