// What goes between the brackets of `x(...)` and `x.at(...)`: NumPy's indexing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "lazuli/shape.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

class Array;

/// Python's `start:stop:step`. `{}` leaves one open, as in `Slice{{}, {}, -1}`.
struct Slice {
  Slice() = default;
  Slice(std::optional<std::int64_t> from, std::optional<std::int64_t> to,
        std::optional<std::int64_t> by = {})
      : start(from), stop(to), step(by) {}

  std::optional<std::int64_t> start, stop, step;
};

inline constexpr struct NewAxis {
} newaxis;

inline constexpr struct Ellipsis {
} ellipsis;

struct Index {
  enum class Kind : std::uint8_t { position, slice, new_axis, rest, array };

  template <Integer I>
  Index(I at) : kind(Kind::position), position(detail::to_int64(at)) {}
  Index(Slice range) : kind(Kind::slice), slice(range) {}
  Index(NewAxis /*tag*/) : kind(Kind::new_axis) {}
  Index(Ellipsis /*tag*/) : kind(Kind::rest) {}
  /// Integers, or a mask of booleans.
  Index(Array indices);

  Kind kind;
  std::int64_t position = 0;
  Slice slice;
  std::shared_ptr<const Array> array;
};

}  // namespace lazuli
#pragma GCC visibility pop
