// One pass over an axis, a piece at a time: what it needs, and how long its pieces can be.
#pragma once

#include "graph/partition/across.hpp"
#include "graph/partition/cutter.hpp"
#include "runtime/pieces/source.hpp"

namespace lazuli::runtime {

/// Computes one term, by pieces of itself or of an input.
struct Pass {
  graph::TermId term;
  graph::Part range;
  std::optional<graph::Across> across{};
  /// Whether a reshape that lays rows end to end takes columns of its input, and not whole rows.
  /// Passes that run together agree in this.
  bool cuts_rows = false;
};

/// Builds pieces from the files, and from the terms that are held whole.
class PieceMaker final : public graph::Cutter {
 public:
  /// `values` has each term that is held whole, by the time that a piece needs it.
  PieceMaker(const graph::Program& program, const Arrays& values, Device device);

  /// Of all the pieces together.
  Needs needs(const Pass& pass);

  struct Pieces {
    std::int64_t length;
    std::size_t bytes;  ///< an estimate for one, which is over the budget only if `length` is 1
    double reads;       ///< in all, counting each run and each page
  };
  Pieces fit(std::span<const Pass> passes, std::size_t room);

  /// Evaluates the elements from `begin` up to `end` of each pass's range. A pass across an axis
  /// merges them into its arrays in `results`, and any other puts its piece there.
  void run(std::span<const Pass> passes, std::int64_t begin, std::int64_t end,
           std::vector<Arrays>& results);

  /// The memory for one piece.
  std::size_t budget = 0;

 private:
  /// Where a scan's pieces may start, and from what.
  using Checkpoints = std::map<std::int64_t, Arrays>;
  enum class Mode : std::uint8_t { from_start, from_anywhere, tracing, building };

  bool is_edge(graph::TermId id, int axis) const override;
  std::optional<Array> compute(graph::TermId id, const graph::Cut& at) override;
  Array scanned(graph::TermId id, const graph::Cut& at);
  void catch_up(graph::TermId id, const graph::Part& part);
  Job job_for(std::span<const Pass> passes, std::int64_t begin, std::int64_t end,
              std::vector<std::size_t>* counts = nullptr);
  Box box_of(graph::TermId file, const graph::Part& part) const;

  const Arrays& values_;
  Loader loader_;
  Mode mode_ = Mode::from_start;
  bool cuts_rows_ = false;
  std::map<graph::TermId, Checkpoints> checkpoints_, new_checkpoints_;
  bool has_skipped_ = false;  // then a scan may be read backwards, and keeps every checkpoint
};

}  // namespace lazuli::runtime
