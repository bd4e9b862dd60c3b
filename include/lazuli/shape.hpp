// Extents and axis lists. Both are held inline, and operations check them where they are used.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <vector>

#include "lazuli/dtype.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// The most axes that an array can have.
inline constexpr int max_rank = 8;

namespace detail {
[[noreturn]] void throw_past_int64(std::uint64_t value);

template <Integer I>
constexpr std::int64_t to_int64(I value) {
  if constexpr (std::is_unsigned_v<I> && sizeof(I) >= sizeof(std::int64_t)) {
    if (value > static_cast<I>(INT64_MAX)) throw_past_int64(value);
  }
  return static_cast<std::int64_t>(value);
}
}  // namespace detail

/// Up to eight extents; `{}` is a scalar's shape. Shifts and strides are written as shapes too.
class Shape {
 public:
  template <Integer... I>
  Shape(I... extents) {
    (push_back(detail::to_int64(extents)), ...);
  }
  Shape(const std::vector<std::int64_t>& extents);

  /// The number of axes.
  std::size_t size() const { return rank_; }
  /// Negative axes count from the end.
  std::int64_t operator[](std::ptrdiff_t axis) const { return extents_[position(axis)]; }
  const std::int64_t* begin() const { return extents_.data(); }
  const std::int64_t* end() const { return extents_.data() + rank_; }
  bool operator==(const Shape&) const = default;

  /// Appends an axis.
  void push_back(std::int64_t extent) {
    if (rank_ == extents_.size()) throw_too_many();
    extents_[rank_++] = extent;
  }
  /// Changes one extent.
  void set(std::ptrdiff_t axis, std::int64_t extent) { extents_[position(axis)] = extent; }

 private:
  std::size_t position(std::ptrdiff_t axis) const {
    const auto from_front = static_cast<std::size_t>(axis) + (axis < 0 ? rank_ : 0);
    if (from_front >= rank_) throw_bad_axis(axis);
    return from_front;
  }
  [[noreturn]] void throw_too_many() const;
  [[noreturn]] void throw_bad_axis(std::ptrdiff_t axis) const;

  std::size_t rank_ = 0;
  std::array<std::int64_t, max_rank> extents_{};
};

/// Prints as a Python tuple: `(3, 4)`, `(3,)` or `()`.
std::ostream& operator<<(std::ostream& out, const Shape& shape);

/// A list of axes, in order. Negative axes count from the end.
class Axes {
 public:
  /// The function's default: every axis, or the last two for `fft2`.
  constexpr Axes() = default;
  template <Integer... I>
  requires(sizeof...(I) > 0) Axes(I... axes) : is_default_(false) {
    (push_back(detail::to_int64(axes)), ...);
  }
  /// An empty vector is no axis.
  Axes(const std::vector<int>& axes);

  bool is_default() const { return is_default_; }
  std::size_t size() const { return count_; }
  const int* begin() const { return axes_.data(); }
  const int* end() const { return axes_.data() + count_; }

 private:
  void push_back(std::int64_t axis);

  std::array<int, max_rank> axes_{};
  std::uint8_t count_ = 0;
  bool is_default_ = true;
};

inline constexpr Axes all_axes{};

}  // namespace lazuli
#pragma GCC visibility pop
