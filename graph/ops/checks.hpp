// The argument checks that the public functions share.
//
// Each takes the user's name for the operation, and throws an `ArgumentError` that shows the actual
// values. A check that passes allocates nothing.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "graph/base/text.hpp"
#include "graph/lazy/node.hpp"

namespace lazuli::graph {

/// The most elements in an array: so few that its size in bytes fits int64 after any cast.
inline constexpr std::int64_t max_elements = INT64_MAX / 16;

/// `axis` counted from the front of `shape`.
int checked_axis(std::string_view operation, std::int64_t axis, const Shape& shape);
/// Where a new axis goes, counted from the front. Refuses a shape that has no room for one.
int checked_new_axis(std::string_view operation, std::int64_t axis, const Shape& shape);

/// Distinct axes, counted from the front, in the order in which they were given.
struct AxisList {
  std::array<int, max_rank> axes{};
  int count = 0;
  AxisMask mask = 0;

  void push_back(int axis) {
    axes[count++] = axis;
    mask |= axis_bit(axis);
  }
  int operator[](int position) const { return axes[position]; }
  const int* begin() const { return axes.data(); }
  const int* end() const { return axes.data() + count; }
};
/// By default every axis. Refuses one that is named twice.
AxisList checked_axes(std::string_view operation, const Axes& axes, const Shape& shape);

/// Refuses negative extents, and non-zero ones whose product passes `max_elements`.
void check_shape(std::string_view operation, const Shape& shape);
/// `shape`, with its one extent of -1, if any, filled in so that it holds `count` elements.
Shape checked_reshape(std::string_view operation, std::int64_t count, const Shape& shape);
/// Refuses a number that was cast to `DType` and names no type.
void check_dtype(std::string_view operation, DType dtype);
void check_min_rank(std::string_view operation, const Shape& shape, int least);
/// `what` names the argument, which must have one axis.
void check_vector(std::string_view operation, std::string_view what, const Shape& shape);
void check_real(std::string_view operation, DType dtype);

// Arithmetic on non-negative extents, which refuses a result past `max_elements`.
std::int64_t checked_sum(std::string_view operation, std::int64_t a, std::int64_t b);
std::int64_t checked_product(std::string_view operation, std::int64_t a, std::int64_t b);

/// The shape that `a` and `b` broadcast to.
Shape broadcast_shapes(std::string_view operation, const Shape& a, const Shape& b);
void check_broadcasts_to(std::string_view operation, const Shape& from, const Shape& to);

[[noreturn]] void refuse_devices(std::string_view operation, Device a, Device b);
inline void check_same_device(std::string_view operation, const Array& a, const Array& b) {
  const Device first = node_of(a)->device;
  const Device second = node_of(b)->device;
  if (first != second) refuse_devices(operation, first, second);
}

}  // namespace lazuli::graph
