#include "graph/ir/solver_layout.hpp"

#include "graph/kinds/solver.hpp"

namespace lazuli::graph {

Section Sections::add(std::int64_t matrices, std::int64_t count, std::size_t item_bytes) {
  const Section section{bytes_, static_cast<std::size_t>(count) * item_bytes};
  bytes_ += round_up(static_cast<std::size_t>(matrices) * section.bytes_each);
  return section;
}

SolverLayout::SolverLayout(const SolverCall& call) {
  const auto results = kind::Solver{call}.results();
  const std::vector<std::size_t> offsets = packed_offsets(results);
  const auto section = [&](std::size_t i) {
    const auto count = static_cast<std::size_t>(results[i].shape[1] * results[i].shape[2]);
    return Section{offsets[i], count * itemsize(results[i].dtype)};
  };
  first = section(0);
  second = section(1);
  values = section(2);
  status = section(3);
  bytes = offsets.back();
}

}  // namespace lazuli::graph
