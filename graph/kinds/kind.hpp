// What every kind of operation must say about itself.
//
// A kind is a plain struct. Its fields are all that a plan may depend on, and the plan cache's key,
// equality and the printer are derived from them. Its members answer the planner's questions, so
// that the passes need no list of kinds. `IsKind` refuses to compile a kind that leaves one out.
//
// Two members may be left out. `pull_back` is its derivative, without which `grad` refuses it.
// `piece` computes a range of its result along one axis; without that, it needs its inputs whole.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/basics.hpp"
#include "graph/ir/library_call.hpp"
#include "graph/target.hpp"
#include "lazuli/array.hpp"

namespace lazuli::graph {

struct Operation;  // graph/ir/operation.hpp
struct Pullback;   // graph/gradient/pullback.hpp
struct Cut;        // graph/partition/cut.hpp
class Router;      // graph/passes/route.hpp
struct ReadSite;   // graph/plan/reads.hpp
class Operands;    // graph/plan/operands.hpp

/// How an operation joins a kernel.
enum class Fusion : std::uint8_t {
  memory,           ///< nothing computes it: it is there when the plan starts
  source,           ///< has no inputs, and is made where it is read
  view,             ///< only changes the index at which its input is read
  reshape,          ///< a view that keeps the order of elements, so it can share its input's memory
  alias,            ///< its stored input's bytes, loaded as another type
  pointwise,        ///< computed where it is read, from one element of each input
  block_read,       ///< the same, but from a run of elements of each input, which must be stored
  phase,            ///< needs a whole row of its input, as a reduction does
  combining_store,  ///< a kernel loops over its input, and merges that into memory
  library,          ///< a call to a vendor library, on stored inputs
  hand_written,     ///< kernels of its own, on stored inputs, as a radix sort has
  decomposed,       ///< its route always replaces it with other kinds
};

/// What it is worth to compute a value only once, from least to most.
enum class Reuse : std::uint8_t {
  never,   ///< two of them are two values, however alike they look
  cheap,   ///< repeats are merged where the plan's key shows that they are equal
  costly,  ///< and also where it takes comparing scalars and starts, at each evaluation
  kept,    ///< costly, and stored when first computed if an array still holds it
};

struct Traits {
  /// A constructor, so that none can be left to a default.
  constexpr Traits(std::string_view its_tag, Fusion its_fusion, Reuse its_reuse)
      : tag(its_tag), fusion(its_fusion), reuse(its_reuse) {}

  std::string_view tag;  ///< its word in dumps
  Fusion fusion;
  Reuse reuse;
};

struct Cost {
  int instructions;  ///< for one element
  int weight;        ///< see `tuning::most_weight`
};

/// How a phase goes through the rows that lie along `axes` of its input.
struct Phase {
  enum class Row : std::uint8_t {
    reduced,   ///< gives one value a row, from a row of any length
    in_order,  ///< gives each element as it passes, as a scan does
    whole,     ///< gives nothing until the whole row is on chip, as a transform does
  };
  Row row;
  AxisMask axes;
};

template <class K>
concept HasCost = requires(const K& kind) {
  { kind.cost() } -> std::same_as<Cost>;
};
/// `reads` gives the position in each input that one element is made from. Each must be in range.
template <class K>
concept HasReads = requires(const K& kind, const ReadSite& site) {
  { kind.reads(site) } -> std::same_as<std::vector<Position>>;
};
/// `follow_axis(shape, input, axis)` gives its own axis that runs along an input's, or `none`.
template <class K>
concept FollowsAxes = requires(const K& kind, const Shape& shape) {
  { kind.follow_axis(shape, shape, 0) } -> std::same_as<int>;
};
template <class K>
concept HasPhase = requires(const K& kind) {
  { kind.phase() } -> std::same_as<Phase>;
};
/// If `updates_base`, it writes into the memory of its first input, from the elements of the
/// others. If not, it combines rows of its only input, which lie along the last axis.
template <class K>
concept HasStore = std::same_as<decltype(K::updates_base), const bool>;
/// `call` describes the library call, and says through `operands` how it reads each input.
template <class K>
concept HasCall = requires(const K& kind, Operands& operands) {
  { kind.call(operands) } -> std::same_as<LibraryCall>;
};

/// Whether a kind has the members that its way of fusing needs.
template <class K>
constexpr bool can_fuse_as_it_says() {
  switch (K::traits.fusion) {
    case Fusion::memory:
    case Fusion::source:
      return HasCost<K>;
    case Fusion::view:
    case Fusion::reshape:
    case Fusion::pointwise:
      return HasCost<K> && HasReads<K> && FollowsAxes<K>;
    case Fusion::block_read:
      return HasCost<K> && HasReads<K>;
    case Fusion::phase:
      return HasCost<K> && HasPhase<K>;
    case Fusion::combining_store:
      return HasStore<K>;
    case Fusion::library:
      return HasCall<K>;
    case Fusion::alias:
    case Fusion::hand_written:
    case Fusion::decomposed:
      return true;
  }
  return false;
}

template <class K>
concept IsKind = std::is_aggregate_v<K> && requires(const K& kind, Router& router) {
  { K::traits } -> std::convertible_to<Traits>;
  // The user's word for it in `explain`; empty if it is no work worth listing.
  { kind.name() } -> std::same_as<std::string>;
  // Whether its result depends on its `Values`.
  { kind.has_values() } -> std::same_as<bool>;
  // Adds the terms that compute it on the router's target, and gives the last.
  { kind.route(router) } -> std::same_as<TermId>;
} && can_fuse_as_it_says<K>();

/// The kinds that no kernel computes where they are read, and that lowering needs no case for.
template <class K>
concept IsNeverInlined =
    K::traits.fusion == Fusion::alias || K::traits.fusion == Fusion::combining_store ||
    K::traits.fusion == Fusion::library || K::traits.fusion == Fusion::hand_written ||
    K::traits.fusion == Fusion::decomposed;

/// The route of a term that needs no change. `why` is shown by `explain`.
TermId keep(Router& router, std::string_view why = {});

/// `piece` for inputs that broadcast.
std::optional<Array> aligned_piece(const Cut& cut);

/// `reads` for inputs that broadcast.
std::vector<Position> broadcast_reads(const ReadSite& site);

/// `follow_axis` for an input that broadcasts: the last axes line up.
inline int broadcast_axis(const Shape& shape, const Shape& input, int axis) {
  return axis + static_cast<int>(std::ssize(shape) - std::ssize(input));
}

}  // namespace lazuli::graph
