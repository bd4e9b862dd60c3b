// Prints one sweep over the elements that a thread holds: all its loads, then the arithmetic, then
// the stores, so that the loads are in flight together.
//
// Coordinates past the end are clamped, so every thread computes on real data with no branch, and
// only what leaves the thread is guarded. Element `e` is lane `l` of group `u`.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codegen/cuda/schedule.hpp"
#include "codegen/passes.hpp"
#include "codegen/printer.hpp"
#include "codegen/traffic.hpp"

namespace lazuli::codegen::cuda {

struct Sweep {
  Layout layout;
  /// The coordinate that moves from group to group: a row's, the outer one for 0, or none.
  std::int64_t row = none;
  std::string position{};  ///< of group `u`, before clamping
  std::string end{};       ///< empty where no position reaches it
  bool is_ragged = false;  ///< the end may fall inside a group
  bool lanes_are_outer = false;
  /// Where lanes are not neighbours in the coordinate. Only loads of whole vectors may use this.
  std::optional<LaneGroup> lanes{};
  /// Statements that `position` needs, and values that they give.
  Lines preamble{};
  std::map<ValueId, std::string> given{};
  /// What must hold, besides, for a store.
  std::string guard{};
};

/// What a sink's statement may refer to.
struct Element {
  std::vector<std::string> values;
  std::string coordinate;
  std::string if_valid;  ///< `if (...) `, or nothing
};

struct Sink {
  std::vector<ValueId> values;
  std::function<std::string(const Element&)> statement;
  bool wants_only_valid = false;
};

class SweepPrinter {
 public:
  using Names = std::map<ValueId, std::string>;

  SweepPrinter(const Kernel& kernel, Printer& printer, Lines& out)
      : kernel_(kernel), printer_(printer), out_(out), readers_(kernel) {}

  /// The values that are already computed, as expressions in `e` and `l`.
  Names known;

  void run(const Sweep& sweep, std::vector<Sink> sinks, const std::vector<Store>& stores = {});
  /// Declares an array with an entry for each element, and gives the sink that fills it.
  Sink collect(const Sweep& sweep, ValueId id, const std::string& array);
  /// A value that does not vary within the thread.
  std::string invariant(ValueId id);

 private:
  /// One loop over the groups, with a loop over the lanes inside.
  struct Loop {
    Lines group, lane;
    Names in_group, in_lane;
    std::string if_valid;  ///< before the loop over lanes
  };

  std::string in_group(ValueId id);
  std::string in_lane(ValueId id);
  std::string define(ValueId id, const std::vector<std::string>& operands, Lines& lines,
                     const std::string& name);
  std::string block_of(ValueId draw, const std::string& index);
  std::string coordinate_in_lane();
  std::string validity(bool of_lane) const;
  std::string lanes_left();
  std::string element_of(ValueId id) const;
  bool is_invariant(ValueId id) const;
  bool is_uniform(ValueId id) const;
  bool is_vector(ValueId address) const;
  bool can_load_early(ValueId id) const;
  void close_loop();
  void load_early(const std::vector<ValueId>& cone);
  void compute(const std::vector<Sink>& sinks, const std::vector<ValueId>& roots);
  void store(const Store& store, const std::string& array);

  const Kernel& kernel_;
  Printer& printer_;
  Lines& out_;
  Readers readers_;
  const Sweep* sweep_ = nullptr;
  std::optional<LaneAnalysis> analysis_;
  Loop loop_;
  int arrays_ = 0;
};

}  // namespace lazuli::codegen::cuda
