#include "graph/kinds/map.hpp"

#include "graph/kinds/epilogue.hpp"

namespace lazuli::graph::kind {

TermId Map::route(Router& router) {
  const std::optional<TermId> product = as_product_with_epilogue(router);
  return product ? *product : keep(router);
}

}  // namespace lazuli::graph::kind
