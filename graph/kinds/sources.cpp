#include "graph/kinds/sources.hpp"

#include "graph/passes/route.hpp"

namespace lazuli::graph::kind {

TermId Buffer::route(Router& router) {
  const TermId input = keep(router);
  router.store(input, Reason::input);
  // The caller's complex numbers may be aligned only as their parts are, and libraries need more.
  const bool is_usable = router.routed()[input].has(aligned) || !is_complex(router.dtype());
  return is_usable ? input : router.term_of(copied(router.array_of(input)));
}

}  // namespace lazuli::graph::kind
