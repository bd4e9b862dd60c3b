// A sweep is one unrolled walk over the elements that a thread holds. The tiled, stencil,
// wavefront and frame forms print a `Point` at a time, and all others are built of sweeps.
//
// It is printed as up to three loops: all the loads, so that they are in flight together, then the
// arithmetic, then the stores. Coordinates past the end are clamped, so every thread computes on
// real data with no branch, and only what leaves the thread is guarded.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codegen/cuda/workload.hpp"
#include "codegen/passes/row_loops.hpp"
#include "codegen/print/value_printer.hpp"

namespace lazuli::codegen::cuda {

/// A value that is already in a thread's registers.
struct Held {
  enum class Per : std::uint8_t { thread, lane, element };

  Expr variable;  ///< an array, unless it is per thread
  Per per = Per::thread;
  std::string member{};  ///< of each entry, if those are structs
};

/// Where one group of a sweep lies.
struct Group {
  Expr position{};    ///< the coordinate of its first lane, before clamping
  Expr guard = true;  ///< what else must hold for a store
  /// Values that the form can give more cheaply than by their definitions: indices, in the first
  /// lane, and data.
  std::map<ValueId, Expr> indices{};
  std::map<ValueId, Held> data{};
};

struct Sweep {
  Layout layout;
  /// The axis that moves from group to group; `none` if there is one group, and no axis moves.
  AxisId axis = none;
  /// Adds any statements that a group needs.
  std::function<Group(Block&, const Expr& group)> place;
  Expr end{};              ///< of the axis; empty where no position reaches it
  bool is_ragged = false;  ///< the end may fall inside a group
  /// What moves from lane to lane, if that is not the next coordinate of `axis`.
  std::optional<LaneGroup> lanes{};
};

/// One element of a sweep, as a sink sees it.
struct Element {
  Exprs values;
  Expr group, lane;
  Expr index;  ///< among all the thread's elements
  Expr coordinate;
  Expr is_valid;  ///< false past the end
};

/// Takes some values at each element, and does something with them.
struct Sink {
  ValueIds values;
  std::function<void(Block&, const Element&)> take;
  bool wants_only_valid = false;
};

class SweepPrinter {
 public:
  /// Prints to whichever block `out` points at.
  SweepPrinter(const Kernel& kernel, ValuePrinter& printer, Block* const& out)
      : kernel_(kernel), printer_(printer), out_(out), readers_(kernel) {}

  /// The coordinates that stay the same within a thread.
  std::map<AxisId, Expr> coordinates;
  std::map<ValueId, Held> known;

  void run(const Sweep& sweep, std::vector<Sink> sinks, const std::vector<Store>& stores = {});
  /// Declares an array with an entry for each element, and adds the sink that fills it.
  Expr collect(const Sweep& sweep, ValueId id, std::string_view stem, std::vector<Sink>& sinks);
  /// A value that does not vary within the thread.
  Expr invariant(ValueId id);

 private:
  /// One loop over the groups, with a loop over the lanes inside.
  struct GroupLoop {
    Block start, group, lane;
    Group place;
    Expr position, coordinate;
    std::map<ValueId, Expr> in_group, in_lane;
    Expr lanes_run = true;
    bool has_two_versions = false;  ///< of the loop over lanes: for whole groups, and the last
  };

  bool lanes_are_outer() const;
  bool is_invariant(ValueId id) const;
  bool is_uniform(ValueId id) const;
  bool is_vector(ValueId address) const;
  bool is_aligned_vector(ValueId address, int pointer) const;
  bool can_load_early(ValueId id) const;

  Expr lane() const;
  Expr element() const;
  Expr read(const Held& held) const;
  Expr coordinate_in_lane() const;
  Expr validity(bool of_lane) const;
  Expr lanes_left() const;
  Expr in_group(ValueId id);
  Expr in_lane(ValueId id);
  Expr define(ValueId id, const Exprs& operands, Block& block, std::string_view name);
  Expr philox_block(ValueId draw, const Expr& index);
  Held declare_array(ValueId id);

  void open_loop();
  void close_loop();
  void load_early(ValueId id);
  void compute(const std::vector<Sink>& sinks, const ValueIds& roots);
  void store(const Store& store, const Expr& array);

  const Kernel& kernel_;
  ValuePrinter& printer_;
  Block* const& out_;
  Readers readers_;
  const Sweep* sweep_ = nullptr;
  std::optional<LaneAnalysis> analysis_;
  GroupLoop loop_;
};

}  // namespace lazuli::codegen::cuda
