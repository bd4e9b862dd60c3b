#include "graph/kinds/sources.hpp"

#include "graph/partition/cut.hpp"
#include "graph/passes/route.hpp"

namespace lazuli::graph::kind {

TermId Buffer::route(Router& router) {
  const TermId input = keep(router);
  router.store(input, Reason::input);
  // The caller's complex numbers may be aligned only as their parts are, and libraries need more.
  const bool is_usable = router.routed()[input].has(aligned) || !is_complex(router.dtype());
  return is_usable ? input : router.term_of(copied(router.array_of(input)));
}

std::optional<Array> Iota::piece(const Cut& cut) {
  return iota(cut.part.size(), cut.device) + cut.part.begin;
}

// No plan with such a term runs. It only serves `explain`.
TermId File::route(Router& router) {
  const TermId input = router.append({.operation = {Buffer{}, router.dtype(), router.shape()},
                                      .origin = router.written[router.id()].origin,
                                      .marks = aligned},
                                     {});
  router.store(input, Reason::input);
  return input;
}

std::optional<Array> File::piece(const Cut& cut) {
  Term moved = cut.term;
  moved.values[cut.part.axis] += cut.part.begin;
  return remake_as(moved, cut.shape(), {cut.whole(0)}, cut.device);
}

}  // namespace lazuli::graph::kind
