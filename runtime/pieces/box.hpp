// A box within a row-major array, as runs of elements that lie together.
#pragma once

#include <algorithm>

#include "graph/ir/basics.hpp"

namespace lazuli::runtime {

struct Box {
  Shape whole;
  graph::PerAxis corner;
  Shape shape;

  std::int64_t run_length() const {
    std::int64_t length = 1;
    for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
      length *= shape[axis];
      if (shape[axis] != whole[axis]) break;
    }
    return length;
  }

  /// Calls `visit(position in the whole, position in the box, count)` for the runs that make up the
  /// box's elements from `first` up to `end`.
  template <class Visit>
  void for_each_run(std::int64_t first, std::int64_t end, const Visit& visit) const {
    const graph::PerAxis strides = graph::dense_strides(whole), own = graph::dense_strides(shape);
    for (const std::int64_t length = run_length(); first < end;) {
      std::int64_t position = 0;
      for (int axis = 0; axis < std::ssize(shape); ++axis)
        position += (corner[axis] + first / own[axis] % shape[axis]) * strides[axis];
      const std::int64_t count = std::min(length - first % length, end - first);
      visit(position, first, count);
      first += count;
    }
  }
};

}  // namespace lazuli::runtime
