// Which terms of some lazy work are held whole, and which of those take a pass. See pieces.hpp.
#pragma once

#include <set>

#include "graph/lazy/seam.hpp"
#include "runtime/pieces/pass.hpp"

namespace lazuli::runtime {

/// The size past which a value is not held whole if that can be helped.
inline std::size_t large_bytes(std::size_t free) {
  return std::min(free / graph::tuning::large_share, graph::tuning::least_large_bytes);
}

inline std::size_t piece_budget(Device device) {
  return std::min(graph::seam::free_bytes(device) / 2, graph::tuning::most_piece_bytes);
}

class PassPlan {
 public:
  using TermId = graph::TermId;

  /// With `has_sink`, the one root need not be held. Throws `OutOfMemory` for one that cannot be.
  PassPlan(const Arrays& roots, bool has_sink);

  /// Of each term that is held whole, the others that must be there first.
  std::map<TermId, std::vector<TermId>, std::greater<>> needs;
  std::map<TermId, Pass> passes;

  const graph::Program& program() const { return subgraph_.program; }
  /// An array for each term, of which those that are given have their values.
  const Arrays& inputs() const { return subgraph_.captured; }
  /// How many passes must come before each term that is held whole, with its own.
  std::map<TermId, int> levels() const;

  bool is_given(TermId id) const { return program()[id].operation.is<graph::kind::Buffer>(); }
  bool is_file(TermId id) const { return program()[id].operation.is<graph::kind::File>(); }
  bool is_large(TermId id) const { return !is_given(id) && bytes(id) > large_bytes(free_); }
  /// Whether a term's pieces go to the sink.
  bool is_sunk(TermId id) const;
  /// Of a term that just one other needs; otherwise `none`.
  TermId only_reader(TermId id) const;

  /// Whether work that has run out of memory should be tried in pieces.
  bool may_help() const;
  /// Whether each value that is held would fit by itself.
  bool fits() const { return fits_; }
  /// If some work needs a pass and has none, throws the `OutOfMemory` that names it.
  void refuse_uncut_work() const;

 private:
  std::size_t bytes(TermId id) const { return graph::byte_count(program()[id].operation); }
  void plan(TermId id, bool is_output);
  bool choose_pass(TermId id);

  Device device_;
  std::size_t free_;
  bool has_sink_;
  graph::Subgraph subgraph_;
  std::map<TermId, std::set<TermId>> readers_;
  TermId blamed_ = graph::none;  // the first that would need a pass, and has none
  bool fits_ = true;
};

}  // namespace lazuli::runtime
