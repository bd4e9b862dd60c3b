#include "graph/kinds/result.hpp"

#include "graph/passes/route.hpp"

namespace lazuli::graph {

std::vector<std::size_t> packed_offsets(std::span<const ResultType> results) {
  std::vector<std::size_t> offsets{0};
  for (const ResultType& result : results)
    offsets.push_back(offsets.back() + round_up(byte_count(result)));
  return offsets;
}

Array unpacked(const Array& block, std::size_t offset, const ResultType& type) {
  const auto width = static_cast<std::int64_t>(itemsize(type.dtype));
  const Array elements = bitcast(block, type.dtype, {block.size() / width});
  const std::int64_t first = static_cast<std::int64_t>(offset) / width;
  return reshaped(sliced(elements, 0, first, element_count(type.shape)), type.shape);
}

TermId kind::Result::route(Router& router) const {
  return router.term_of(unpacked(router.operand(0), offset, {router.dtype(), router.shape()}));
}

}  // namespace lazuli::graph
