// Loops whose turns differ, as in `x = coin ? x + 1 : x * 0.5`. Each stretch of such a loop is a
// new program, and would be compiled only to run once. So after the first few, a stretch runs
// statement by statement, from small plans that are cached. One that does come round again is
// compiled.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/lazy/policy.hpp"
#include "graph/lazy/tape.hpp"

namespace lazuli::graph {

class IrregularLoops {
 public:
  /// For a tape that has no plan: whether to do without.
  bool should_step(const Tape& tape, Trigger trigger);

 private:
  bool should_step_short(const Tape& tape);

  /// A loop is known by the set of its statements.
  std::unordered_map<std::uint64_t, int> plans_of_loop_;
  std::unordered_set<std::uint64_t> stepped_keys_;
  /// Where memory is short, so are the stretches. Each has only some of its loop's statements, and
  /// may come round again by chance.
  std::unordered_map<std::uint64_t, int> plans_of_statement_, sightings_of_key_;
};

/// The entries to evaluate one by one.
std::vector<int> steps_of(const Tape& tape);

}  // namespace lazuli::graph
