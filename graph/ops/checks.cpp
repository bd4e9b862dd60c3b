#include "graph/ops/checks.hpp"

#include <algorithm>

#include "graph/lazy/seam.hpp"

namespace lazuli::graph {
namespace {

int rank(const Shape& shape) { return static_cast<int>(shape.size()); }

/// The extent `back` axes from the end, which is 1 before the first axis.
std::int64_t extent_from_end(const Shape& shape, int back) {
  return back <= rank(shape) ? shape.end()[-back] : 1;
}

}  // namespace

int checked_axis(std::string_view operation, std::int64_t axis, const Shape& shape) {
  if (axis < -rank(shape) || axis >= rank(shape)) {
    refuse(operation, "axis ", axis, " is out of range for shape ", shape);
  }
  return static_cast<int>(axis < 0 ? axis + rank(shape) : axis);
}

int checked_new_axis(std::string_view operation, std::int64_t axis, const Shape& shape) {
  const int new_rank = rank(shape) + 1;
  if (new_rank > max_rank) {
    refuse(operation, "cannot add an axis to shape ", shape, ": an array has at most ", max_rank,
           " axes");
  }
  if (axis < -new_rank || axis >= new_rank) {
    refuse(operation, "axis ", axis, " is out of range for a new axis of shape ", shape);
  }
  return static_cast<int>(axis < 0 ? axis + new_rank : axis);
}

AxisList checked_axes(std::string_view operation, const Axes& axes, const Shape& shape) {
  AxisList list;
  if (axes.is_default()) {
    for (int axis = 0; axis < rank(shape); ++axis) list.push_back(axis);
  }
  for (const int given : axes) {
    const int axis = checked_axis(operation, given, shape);
    if (has_axis(list.mask, axis)) {
      refuse(operation, "axis ", axis, " of shape ", shape, " is repeated in ", axes);
    }
    list.push_back(axis);
  }
  return list;
}

void check_shape(std::string_view operation, const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) refuse(operation, "shape ", shape, " has the negative extent ", extent);
    if (extent == 0) continue;
    if (__builtin_mul_overflow(count, extent, &count) || count > max_elements) {
      refuse(operation, "shape ", shape, " is too large: an array has at most ", max_elements,
             " elements");
    }
  }
}

Shape checked_reshape(std::string_view operation, std::int64_t count, const Shape& shape) {
  Shape result = shape;
  const auto* open = std::find(shape.begin(), shape.end(), -1);
  const bool is_open = open != shape.end();
  if (is_open) {
    if (std::any_of(shape.begin(), shape.end(), [](auto extent) { return extent < -1; }) ||
        std::count(open, shape.end(), -1) > 1) {
      refuse(operation, "shape ", shape, " may have one extent of -1, and no other below 0");
    }
    result.set(open - shape.begin(), 1);
  }
  check_shape(operation, result);
  const std::int64_t known = element_count(result);
  if (is_open ? known == 0 || count % known != 0 : known != count) {
    refuse(operation, "cannot arrange ", count, " elements in shape ", shape);
  }
  if (is_open) result.set(open - shape.begin(), count / known);
  return result;
}

void check_dtype(std::string_view operation, DType dtype) {
  if (dtype > complex128) refuse(operation, static_cast<int>(dtype), " is not an element type");
}

void check_min_rank(std::string_view operation, const Shape& shape, int least) {
  if (rank(shape) < least) {
    refuse(operation, "needs at least ", least, least == 1 ? " axis" : " axes", ", but got shape ",
           shape);
  }
}

std::int64_t checked_sum(std::string_view operation, std::int64_t a, std::int64_t b) {
  if (a > max_elements - b) {
    refuse(operation, "the extent ", a, " + ", b, " is too large: an array has at most ",
           max_elements, " elements");
  }
  return a + b;
}

std::int64_t checked_product(std::string_view operation, std::int64_t a, std::int64_t b) {
  if (b != 0 && a > max_elements / b) {
    refuse(operation, "the extent ", a, " * ", b, " is too large: an array has at most ",
           max_elements, " elements");
  }
  return a * b;
}

Shape broadcast_shapes(std::string_view operation, const Shape& a, const Shape& b) {
  Shape result;
  for (int back = std::max(rank(a), rank(b)); back > 0; --back) {
    const std::int64_t first = extent_from_end(a, back);
    const std::int64_t second = extent_from_end(b, back);
    if (first != second && first != 1 && second != 1) {
      refuse(operation, "cannot broadcast ", a, " with ", b, ": the extents ", first, " and ",
             second, " differ");
    }
    result.push_back(first == 1 ? second : first);
  }
  check_shape(operation, result);
  return result;
}

void check_broadcasts_to(std::string_view operation, const Shape& from, const Shape& to) {
  if (rank(from) > rank(to)) {
    refuse(operation, "cannot broadcast ", from, " to ", to, ", which has fewer axes");
  }
  for (int back = rank(from); back > 0; --back) {
    const std::int64_t given = extent_from_end(from, back);
    const std::int64_t wanted = extent_from_end(to, back);
    if (given != wanted && given != 1) {
      refuse(operation, "cannot broadcast ", from, " to ", to, ": the extents ", given, " and ",
             wanted, " differ");
    }
  }
}

void refuse_devices(std::string_view operation, Device a, Device b) {
  refuse(operation, "the operands are on different devices, ", seam::device_name(a), " and ",
         seam::device_name(b), ": move one with Array::to");
}

void check_vector(std::string_view operation, std::string_view what, const Shape& shape) {
  if (shape.size() != 1) refuse(operation, what, " must have 1 axis, but has shape ", shape);
}

void check_real(std::string_view operation, DType dtype) {
  if (is_complex(dtype)) refuse(operation, "is not defined for ", dtype);
}

}  // namespace lazuli::graph
