// Operations with several results, such as the SVD.
//
// A node has one value. So such a kind lists its results' types in `results()`, its own value is a
// block of bytes that holds them all, and a `Result` reads each one out of that.
#pragma once

#include <span>

#include "graph/kinds/kind.hpp"
#include "lazuli/array.hpp"

namespace lazuli::graph {

struct ResultType {
  DType dtype;
  Shape shape;
};

inline std::size_t byte_count(const ResultType& type) {
  return static_cast<std::size_t>(element_count(type.shape)) * itemsize(type.dtype);
}

/// The byte at which each row-major result starts in the block, and last the size of the block.
std::vector<std::size_t> packed_offsets(std::span<const ResultType> results);
/// The result that starts at byte `offset` of a block, as views that need no route.
Array unpacked(const Array& block, std::size_t offset, const ResultType& type);

namespace kind {

struct Result {
  std::size_t index;
  /// From `packed_offsets`. A block that has been evaluated is plain memory, and cannot say.
  std::size_t offset;

  static constexpr Traits traits{"result", Fusion::decomposed, Reuse::cheap};
  static std::string name() { return ""; }
  static bool has_values() { return false; }
  TermId route(Router& router) const;
};

}  // namespace kind
}  // namespace lazuli::graph
