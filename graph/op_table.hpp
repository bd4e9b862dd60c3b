// The one table of elementwise ops: each op's name, type rule, cost and C expression.
//
// A map node's inputs already have the types that its op computes in. Half types are the exception:
// lowering widens them to float32 around every op but `copy`, `cast` and `where`.
#pragma once

#include <cstdint>
#include <string_view>

namespace lazuli::graph {

enum class Op : std::uint8_t {
  copy,
  cast,
  where,  ///< boolean, then two values
  add,
  subtract,
  multiply,
  scale,  ///< a complex number times a real one, part by part
  conj,
  equal,
  less,
  bit_and,
};

struct OpInfo {
  std::string_view name;
  /// Roughly the instructions that it takes for float32: 1 for `add`, about 8 for `exp`.
  int cost;
};

const OpInfo& info(Op op);

}  // namespace lazuli::graph
