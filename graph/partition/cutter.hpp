// Follows some ranges down through a subgraph, and then builds the work for just those. Ranges of
// one term that meet are merged, so a stencil of a stencil takes one wider range of its input.
#pragma once

#include "graph/partition/cut.hpp"

namespace lazuli::graph {

/// The parts of each term, last term first. They are in order, and those of one axis are apart.
using Parts = std::map<TermId, std::vector<Part>, std::greater<>>;

class Cutter {
 public:
  Cutter(const Program& program, Device device) : program_(program), device_(device) {}
  Cutter(const Cutter&) = delete;
  Cutter& operator=(const Cutter&) = delete;
  virtual ~Cutter() = default;

  /// Computes something from parts of terms.
  using Job = std::function<Arrays(const Take&)>;
  struct Needs {
    Parts inner;    ///< which it computes
    Parts edges;    ///< which it must be given: those with no rule, and those of `is_edge`
    Arrays blanks;  ///< have the types of the job's results
  };
  Needs trace(const Job& job);
  /// `fetch` gives the edges.
  Arrays build(const Job& job, const Needs& needs, const Take& fetch);

  /// For a job: a part of a term from parts of its inputs, even if the term is an edge.
  std::optional<Array> piece(TermId id, const Part& part, const Take& take);
  Cut cut(TermId id, const Part& part, const Take& take);
  /// What the term itself takes, for a part or for all of an axis. Unset if it has no rule.
  std::optional<Parts> reads(TermId id, const Part& part);
  std::optional<Parts> reads(TermId id, int axis) {
    return reads(id, Part{axis, 0, program_.shape(id)[axis]});
  }

 protected:
  virtual bool is_edge(TermId /*id*/, int /*axis*/) const { return false; }
  virtual std::optional<Array> compute(TermId /*id*/, const Cut& at) { return cut_piece(at); }

  const Program& program_;
  Device device_;

 private:
  Take noting_in(Parts& parts) const;
  bool may_compute(TermId id, const Part& part) const;

  std::remove_reference_t<decltype(Cut::loops)> loops_;
};

/// Part of a lazy array, which does no more of its work than that needs.
Array lazy_part_of(const Array& x, const Part& part);

}  // namespace lazuli::graph
