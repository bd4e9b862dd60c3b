#include "graph/kinds/result.hpp"

#include "graph/passes/route.hpp"

namespace lazuli::graph {

std::vector<std::size_t> packed_offsets(std::span<const ResultType> results) {
  std::vector<std::size_t> offsets{0};
  for (const ResultType& result : results) {
    const auto count = static_cast<std::size_t>(element_count(result.shape));
    offsets.push_back(offsets.back() + round_up(count * itemsize(result.dtype)));
  }
  return offsets;
}

TermId kind::Result::route(Router& router) const {
  const Array block = router.operand(0);
  const auto width = static_cast<std::int64_t>(itemsize(router.dtype()));
  const Array elements = bitcast(block, router.dtype(), {block.size() / width});
  const std::int64_t first = static_cast<std::int64_t>(offset) / width;
  return router.term_of(
      reshaped(sliced(elements, 0, first, element_count(router.shape())), router.shape()));
}

}  // namespace lazuli::graph
