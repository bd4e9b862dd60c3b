#include "graph/kinds/random.hpp"

#include "graph/passes/route.hpp"
#include "graph/plan/operands.hpp"

namespace lazuli::graph::kind {
namespace {

/// Philox makes 16 bytes at a time.
std::int64_t philox_blocks(const Operation& draw) {
  return static_cast<std::int64_t>((byte_count(draw) + 15) / 16);
}

}  // namespace

TermId Random::route(Router& router) const {
  const bool may_be_fused = router.has(may_fuse) && router.has(may_fuse_random);
  const std::string_view why =
      may_be_fused ? "the draw is wanted as the library makes it" : "fusion of draws is off";
  const bool prefers_library = !may_be_fused || router.is_output();
  if (op == RandomOp::poisson || (op != RandomOp::normal64 && prefers_library))
    return router.keep_as(LibraryRandom{op}, why);
  if (may_be_fused) return keep(router, "drawn where it is read");
  const std::int64_t count = 4 * philox_blocks(router.written[router.id()].operation);
  const Array words = router.add(LibraryRandom{RandomOp::words}, uint32, {count}, {}, why);
  return router.term_of(
      router.add(NormalsFromWords{}, router.dtype(), router.shape(), {words}, why));
}

LibraryCall LibraryRandom::call(Operands& operands) const {
  return RandomCall{op, philox_blocks(operands.operation())};
}

}  // namespace lazuli::graph::kind
