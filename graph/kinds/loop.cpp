#include "graph/kinds/loop.hpp"

#include "graph/plan/operands.hpp"
#include "lazuli/errors.hpp"

namespace lazuli::graph::kind {

void refuse_traced_value() {
  throw ArgumentError(
      "this array has no value, because it depends on an argument of a traced body (of compile, "
      "grad, fori_loop, while_loop or scan): return it from the body, and choose with where, not "
      "if");
}

TermId Placeholder::route(Router& /*router*/) { refuse_traced_value(); }

LibraryCall Loop::call(Operands& operands) {
  operands.read_densely();
  return LoopCall{};
}

}  // namespace lazuli::graph::kind
