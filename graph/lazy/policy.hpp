// The lazy policy: all that Lazuli evaluates or stores without being asked. It is there so that a
// loop with no `eval` stays bounded in memory, in compilations and in repeated work.
//
// 1. A chain that grows too deep, or keeps too much memory alive, is evaluated: `u = u + f(u)`.
//    cut_points.hpp says where, and readers.hpp finds the rest of the loop's state.
// 2. Small results that keep large dropped arrays alive are evaluated:
//    `sums.push_back(sum(array(frame)))`. No chain grows there, so rule 1 does not see them.
// 3. An evaluation also stores some values that the program still holds, so as not to redo them.
//
// Its numbers are in graph/target.hpp.
#pragma once

#include <algorithm>
#include <cstdint>

#include "graph/base/options.hpp"
#include "graph/lazy/node.hpp"

namespace lazuli::graph {

/// What started an evaluation.
enum class Trigger : std::uint8_t {
  user,
  policy,     ///< rule 1 or 2
  eval_into,  ///< the user, into memory of their own
};

/// How much more memory lazy work may take than work that is evaluated at once.
inline std::size_t pinned_limit() {
  return std::clamp(memory_limit() / tuning::pinned_share, tuning::least_pinned_limit,
                    tuning::most_pinned_limit);
}

/// Whether a chain of such values could take that much.
inline bool is_large(const Node& node) {
  return byte_count(node.operation) >= pinned_limit() / tuning::depth_limit;
}

/// Rules 1 and 2, for a node that no other thread can see yet.
void limit_growth(Node& node);

// Nothing is evaluated unasked inside a traced body. What traces one applies the rules outside it.

/// Rule 1, as if an operation were about to read `node`. Tells whether its depth has changed.
bool limit_chain(Node& node);
/// Rule 2, if it is due.
void limit_small_results(Device device);

/// Whether this thread's loop has left many held values behind a cut, as conjugate gradients leaves
/// each direction for its solution. Work of any size is then watched, so that the next cut finds
/// what holds them. Otherwise that is not worth its time for small arrays.
inline constinit thread_local bool watches_small_work = false;

/// For each evaluation, with the count of values that it would store only because they are held.
inline void note_kept_values(int count, Trigger trigger) {
  watches_small_work = trigger == Trigger::policy && count >= tuning::many_kept_values;
}

/// A quick test that spares most new nodes the call of `limit_growth`.
inline bool may_need_limiting(const Node& node) {
  return node.depth > tuning::depth_limit || node.pinned_bytes > tuning::least_pinned_limit ||
         node.is_near_large || watches_small_work ||
         (node.depth > 1 && !node.operation.is<kind::Map>());
}

/// Rule 3: whether to store a value that was not asked for, but that the program can still read.
/// `costly_bytes` is that of its entry on the tape.
bool is_worth_keeping(const Node& node, std::size_t costly_bytes, Trigger trigger);

/// Whether holding `reader` counts as holding its input. `mean(x)` is a sum, reshaped and divided:
/// the program holds only the quotient, and the sum is the value worth keeping.
bool stands_for_input(const Node& reader, const Node& input);

}  // namespace lazuli::graph
