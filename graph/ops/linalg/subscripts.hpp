// The subscripts of `einsum`, checked against its operands' shapes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "lazuli/shape.hpp"

namespace lazuli::graph {

/// A label is a character. The axes of an ellipsis get digits, counted from its end, so that they
/// broadcast: "...ij,...j" on shapes (5, 4, 2, 3) and (4, 3) is "10ij" and "0j", giving "10i".
struct Subscripts {
  Subscripts(const std::string& written, const std::vector<Shape>& shapes);

  std::int64_t extent(char label) const { return extents[static_cast<unsigned char>(label)]; }

  std::vector<std::string> inputs;
  std::string output;
  std::array<std::int64_t, 128> extents{};  ///< after broadcasting
};

}  // namespace lazuli::graph
