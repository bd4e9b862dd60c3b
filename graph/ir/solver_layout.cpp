#include "graph/ir/solver_layout.hpp"

#include <algorithm>

#include "graph/base/dtypes.hpp"

namespace lazuli::graph {

Section Sections::add(std::int64_t matrices, std::int64_t count, std::size_t item_bytes) {
  constexpr std::size_t alignment = 256;
  const Section section{bytes_, static_cast<std::size_t>(count) * item_bytes};
  const std::size_t total = static_cast<std::size_t>(matrices) * section.bytes_each;
  bytes_ += (total + alignment - 1) / alignment * alignment;
  return section;
}

SolverLayout::SolverLayout(const SolverCall& call) {
  const std::int64_t k = std::min(call.rows, call.columns);
  const std::int64_t whole = call.rows * call.columns;
  const bool has_values = call.op == SolverOp::svd || call.op == SolverOp::eigh;
  const std::int64_t first_count = call.op == SolverOp::qr ? call.rows * k : whole;
  std::int64_t second_count = 0;
  if (call.op == SolverOp::svd) second_count = k * k;
  if (call.op == SolverOp::qr) second_count = whole;

  Sections sections;
  first = sections.add(call.batch, first_count, itemsize(call.dtype));
  second = sections.add(call.batch, second_count, itemsize(call.dtype));
  values = sections.add(call.batch, has_values ? k : 0, itemsize(real_type(call.dtype)));
  status = sections.add(call.batch, 1, sizeof(std::int32_t));
  bytes = sections.bytes();
}

}  // namespace lazuli::graph
