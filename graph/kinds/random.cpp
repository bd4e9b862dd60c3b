#include "graph/kinds/random.hpp"

#include "graph/partition/cut.hpp"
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

bool Random::is_drawn_whole(const Operation& operation) {
  return operation.is<Random>() && operation.as<Random>().op == RandomOp::poisson;
}

// The copy is what a kernel stores if it stores any, and not the whole draw.
std::optional<Array> Random::piece(const Cut& cut) {
  if (is_drawn_whole(cut.term.operation)) return {};
  Arrays inputs;
  for (int i = 0; i < std::ssize(cut.term.inputs); ++i) inputs.push_back(cut.whole(i));
  return copied(part_of(remake(cut.term, inputs, cut.device)[0], cut.part));
}

std::optional<Array> RandomInLoop::piece(const Cut& cut) { return Random::piece(cut); }

}  // namespace lazuli::graph::kind
