// NumPy's advanced indexing, on axes that basic indexing has left whole.
//
// The indexed axes are moved together and merged, and the arrays become one array of positions
// along that axis. `x(rows, columns)` is then a `take`, and assigning to it a `scatter`.
#pragma once

#include <string_view>
#include <vector>

#include "graph/lazy/primitives.hpp"

namespace lazuli::graph {

/// An integer array that indexes one axis, or a mask that covers as many as it has.
struct ArrayIndex {
  Array indices;
  int axis;
};

class ArrayIndexing {
 public:
  /// The axes of the indices go where the indexed ones were if those `are_adjacent`, and else
  /// first. Waits if there is a mask.
  ArrayIndexing(std::string_view operation, const Array& x, const std::vector<ArrayIndex>& arrays,
                bool are_adjacent);

  const Shape& shape() const { return shape_; }
  Array read() const;
  /// `x`, with `values` combined into the selected places.
  Array written(ScatterOp op, const Operand& values) const;

 private:
  std::string_view operation_;
  std::vector<int> order_;  // of the axes of `x`, with the indexed ones together
  int axis_ = 0;            // where those start
  Shape ordered_shape_, shape_;
  Array merged_;
  Array positions_, is_valid_;
};

/// Refuses indices of a wrong type or device, and a mask that has not the shape of its axes.
void check_array_index(std::string_view operation, const Array& x, const ArrayIndex& index);

}  // namespace lazuli::graph
