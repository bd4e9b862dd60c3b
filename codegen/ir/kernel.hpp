// The kernel IR: values that vary along named axes, and the stores that they reach.
//
// It says what one kernel computes, and nothing of threads or loops, which a schedule adds. This is
// `x / sum(x, 1)` on 100 rows of 8:
//
//   axes: outer i 100, row r 8
//   %0 = i
//   %1 = r
//   %2 = %0 * 8 + %1
//   %3 = load p0[%2]
//   %4 = sum over r (%3)
//   %5 = field 0 (%4)
//   %6 = divide (%3, %5)
//   p1[%2] = %6
//
// Reductions, scans, sorts, transforms, eliminations and histories are phases: each needs a whole
// row of its operands. Extents, strides and offsets stand here as numbers, and become arguments
// when the kernel is printed.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "graph/ir/formula.hpp"
#include "graph/plan/plan.hpp"

namespace lazuli::codegen {

using graph::Border;
using graph::Combiner;
using graph::match;
using graph::none;
namespace gpu = graph::gpu;
namespace tuning = graph::tuning;

/// A position in `Kernel::values`.
using ValueId = int;
using ValueIds = std::vector<ValueId>;
/// A position in `Kernel::axes`.
using AxisId = int;
/// Bit `a` stands for axis `a`.
using AxisSet = std::uint64_t;

constexpr AxisSet set_of(AxisId axis) { return AxisSet{1} << axis; }
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
inline int bytes_of(DType type) { return static_cast<int>(itemsize(type)); }
/// The 32-bit registers that a value takes.
inline int words_of(DType type) { return std::max(bytes_of(type) / 4, 1); }

/// Cuts each run of `period` coordinates of `whole` into parts of `span`, of which the last may be
/// short. With a period of 10 and a span of 4, 20 coordinates make parts of 4, 4, 2, 4, 4 and 2.
struct Split {
  AxisSet whole = 0;
  std::int64_t period = 0, span = 0;

  std::int64_t parts_in_period() const { return ceil_div(period, span); }
};

struct Axis {
  enum class Role : std::uint8_t {
    outer,  ///< nothing passes from one of its coordinates to another, but for combining stores
    row,    ///< phases run along it
    part,   ///< counts the parts of a split; the coordinate of the whole then stays within a part
  };

  std::string name;
  Role role;
  std::int64_t extent;
  Split split{};
};

// Indices. Each has the type `Kernel::index_type`.

struct Coordinate {
  AxisId axis;
};
/// `offset` plus each operand times its factor.
struct Affine {
  std::vector<std::int64_t> factors;
  graph::Offset offset{};
};
/// The quotient or the remainder of an operand that is not negative.
struct Division {
  std::int64_t divisor;
  bool gives_remainder;
};
/// The operand, brought into [0, extent).
struct Bound {
  Border rule;
  std::int64_t extent;
};
/// An integer from the user's data, wrapped once and then clamped into [0, extent).
struct DataIndex {
  std::int64_t extent;
};

/// The first operand where the second is true, and else -1, which a scatter skips.
struct Masked {};

// Data.

/// A kernel argument: the `Values` of a tape entry, or its own where `entry` is `none`.
struct Scalar {
  int entry = none;
  graph::Values values{};
};
/// A number in the source.
struct Literal {
  double value;
};
/// The element at the operand.
struct Load {
  int pointer;
};
/// An element of one of a wavefront's levels, which are the kernel's first pointers. It lies
/// `shift` from the row and the column that are its operands.
struct Neighbour {
  int pointer;
  std::array<int, 2> shift{};
};
/// The random element at the operand. Its words are computed, or read from `pointer` if it has one.
/// In a loop, a second operand is added to the first block.
struct Draw {
  graph::RandomOp op;
  int entry;
  int pointer = none;
};
struct Map {
  graph::Op op;
};
/// Of a user's function: see graph/kinds/user_map.hpp.
struct Call {
  std::int64_t code;
};

// Phases, and the values that read their results.

/// Its operands are the fields of each element's state. In a kernel with nested reductions, the
/// second runs across outer axes: see codegen/passes/unnest.hpp.
struct Reduce {
  Combiner combiner;
  AxisSet row;
};
/// The same. If it is seeded, as many operands again are the state of all that came before the row.
struct Scan {
  Combiner combiner;
  AxisSet row;
  bool is_seeded = false;
};
/// One field of the state that a `Reduce` or a `Scan` gives.
struct Field {
  int position;
};
struct Transform {
  graph::FftOp op;
  AxisSet row;
  std::int64_t length;  ///< of the real side, where there is one
};
/// Its operand is an element of a square matrix, which is flattened along `row`. For `solve`, two
/// more are an element of the right-hand sides, and the coordinate of the row that those lie along.
struct Elimination {
  graph::SolveOp op;
  AxisSet row;
  int order, columns;  ///< the extents of the result
};
/// The last `depth` rows of its operand, end to end, oldest first. The outer axis is in runs of
/// `period`. A block that starts within one first computes the rows that it has missed, with `Lag`
/// counting down to 0; see graph/plan/history.hpp.
struct History {
  AxisSet row;
  int depth;
  std::int64_t period;
};
struct Lag {};
/// The first `count` elements of its operand's row, in order, or their positions.
struct Sorting {
  graph::SortOp op;
  AxisSet row;
  bool is_descending;
  std::int64_t count;
};
/// The element at the second operand of the first, which is a phase that needs its whole row.
struct Bin {};

using Instruction = std::variant<Coordinate, Affine, Division, Bound, DataIndex, Masked, Scalar,
                                 Literal, Load, Neighbour, Draw, Map, Call, Reduce, Scan, Field,
                                 Transform, Elimination, History, Lag, Sorting, Bin>;

struct Value {
  Instruction what;
  DType type;
  ValueIds operands{};
  AxisSet axes = 0;  ///< that it varies along; `Kernel::add` works them out

  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(what) || ...);
  }
  template <class Kind>
  const Kind& as() const {
    return std::get<Kind>(what);
  }
  bool varies(AxisId axis) const { return axis != none && (axes & set_of(axis)) != 0; }
  bool is_index() const { return is<Coordinate, Affine, Division, Bound, DataIndex, Masked>(); }
  bool is_coordinate(AxisId axis) const { return is<Coordinate>() && varies(axis); }
  bool is_phase() const { return is<Reduce, Scan>() || needs_whole_row(); }
  bool needs_whole_row() const { return is<Transform, Elimination, History, Sorting>(); }
  /// The axes that a phase runs along; none for any other value.
  AxisSet phase_row() const;
  /// What it reads from memory, or `none`.
  int pointer() const;
  /// For a `Reduce` or a `Scan`: its combiner, and the operands that are an element's state.
  Combiner combiner() const { return is<Scan>() ? as<Scan>().combiner : as<Reduce>().combiner; }
  ValueIds state() const;
};

/// Memory that a kernel reads or writes.
struct Pointer {
  DType type;
  int buffer = none;       ///< of the plan; without one, the task's own work area
  std::size_t offset = 0;  ///< in that work area
  std::int64_t count = 0;  ///< elements
  bool is_aligned = true;  ///< to 16 bytes
};

/// Writes `value` at `address`, once for each coordinate of `axes`.
struct Store {
  int pointer;
  ValueId address, value;
  AxisSet axes;
  /// With one, values that have the same address are combined. Without, no two may have.
  std::optional<Combiner> combiner{};
  /// If there is one, it writes only where this is true. Only kernels with transforms have any.
  ValueId guard = none;
  /// With one, the address is `Masked` and may repeat, and this is the kernel's only store.
  std::optional<graph::ScatterOp> scatter{};
};

/// The axes that cover only one sub-batch in each launch.
struct Batching {
  AxisSet axes = 0;
  std::int64_t member = 0;  ///< their extent for one member of the batch
  std::int64_t sub_batch = 0;
  std::int64_t turns = 1;
};

/// In a kernel whose axes have been merged, the one outer axis.
inline constexpr AxisId outer_axis = 0;

struct Kernel {
  std::vector<Axis> axes;
  std::vector<Value> values;  ///< only those that the stores reach are printed
  std::vector<Pointer> pointers;
  std::vector<Store> stores;
  DType index_type = int32;
  /// Whether a row is read again after a phase along it, and so must stay on chip.
  bool is_resident = false;
  Batching batching;

  const Value& operator[](ValueId id) const { return values[id]; }
  std::int64_t extent(AxisId axis) const { return axes[axis].extent; }
  std::int64_t extent_of(AxisSet set) const;
  AxisSet axes_with(Axis::Role role) const;

  // Building.
  AxisId add_axis(Axis axis);
  /// Adds the axis that counts the parts.
  AxisId split(const Split& how);
  ValueId add(Instruction what, DType type, ValueIds operands = {});
  /// Equal coordinates and divisions are one value.
  ValueId coordinate(AxisId axis);
  ValueId divide(ValueId index, const Division& division);
  ValueId affine(const ValueIds& operands, const Affine& sum);
  /// Adds a pointer to a new array of the task's work area.
  int add_work_array(DType type, std::int64_t count);
  /// Inlines formulas, with these values as their inputs.
  ValueIds apply(const graph::Formulas& formulas, const ValueIds& inputs);
  graph::Formulas as_inputs(const ValueIds& ids) const;
  /// Adds a `Field` for each field of a phase's state.
  ValueIds fields_of(ValueId phase);

  /// What `roots` are computed from, each after its operands, without entering `is_known` values.
  ValueIds needs(std::span<const ValueId> roots,
                 const std::function<bool(ValueId)>& is_known = nullptr) const;
  /// All that the stores need.
  ValueIds live() const;
  template <class Kind>
  ValueIds live() const {
    ValueIds ids = live();
    std::erase_if(ids, [this](ValueId id) { return !values[id].is<Kind>(); });
    return ids;
  }
  ValueIds reductions_along(Axis::Role role) const;
  const Store* combining_store() const;
  std::size_t work_bytes() const;

  // The rest are for a kernel whose axes have been merged.
  std::int64_t outer() const { return extent(outer_axis); }
  /// The row axis in a set, or `outer_axis` if it has none.
  AxisId row_in(AxisSet set) const;
  AxisId row_of(ValueId id) const { return row_in(values[id].axes); }
  bool varies_along_row(ValueId id) const { return row_of(id) != outer_axis; }
  /// The row axes in use, longest first.
  std::vector<AxisId> rows() const;
  /// The axis that counts the parts of this one, or `none`.
  AxisId parts_of(AxisId axis) const;
  bool is_batched(AxisId axis) const { return batching.axes == set_of(axis); }
  /// The most that a coordinate covers in one launch.
  std::int64_t extent_in_launch(AxisId axis) const {
    return is_batched(axis) ? batching.member * batching.sub_batch : extent(axis);
  }
};

/// A word for a value, such as `exp` or `load`.
std::string_view name_of(const Value& value);
std::string to_string(const Kernel& kernel);
void verify(const Kernel& kernel);

}  // namespace lazuli::codegen
