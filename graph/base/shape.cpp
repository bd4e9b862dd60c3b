#include "lazuli/shape.hpp"

#include <ostream>
#include <utility>

#include "graph/base/text.hpp"

namespace lazuli {

void detail::throw_past_int64(std::uint64_t value) {
  throw ArgumentError(graph::text("the extent, axis or index ", value, " does not fit in int64"));
}

Shape::Shape(const std::vector<std::int64_t>& extents) {
  if (extents.size() > extents_.size()) {
    graph::refuse("Shape", extents.size(), " axes are too many: an array has at most ", max_rank);
  }
  for (const std::int64_t extent : extents) push_back(extent);
}

void Shape::throw_too_many() const {
  graph::refuse("Shape", "cannot add axis number ", max_rank + 1, " to ", *this,
                ": an array has at most ", max_rank, " axes");
}

void Shape::throw_bad_axis(std::ptrdiff_t axis) const {
  graph::refuse("Shape", "axis ", axis, " is out of range for ", *this);
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << graph::text(shape);
}

Axes::Axes(const std::vector<int>& axes) : is_default_(false) {
  for (const int axis : axes) push_back(axis);
}

void Axes::push_back(std::int64_t axis) {
  if (count_ == axes_.size()) {
    graph::refuse("Axes", "cannot add ", axis, " to ", *this, ": an array has at most ", max_rank,
                  " axes");
  }
  if (!std::in_range<int>(axis)) graph::refuse("Axes", "axis ", axis, " is out of range");
  axes_[count_++] = static_cast<int>(axis);
}

}  // namespace lazuli
