// The kernel IR, which both emitters print.
//
// A kernel loops over one flat outer coordinate, and within that over rows. A value varies with the
// outer coordinate, with the coordinate of at most one row, with both or with neither. Rows are
// known by their lengths. Reductions, scans and transforms are phases: each needs a whole row of
// its operand. Only what the stores reach is printed.
//
// Extents, strides and offsets stand here as numbers; emitters make arguments of them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "graph/plan/plan.hpp"

namespace lazuli::codegen {

using graph::none;
/// A position in `Kernel::values`.
using ValueId = int;

enum class Code : std::uint8_t {
  // Indices, of type `Kernel::index_type`.
  coordinate,  ///< of `row`, or the outer one
  slot,        ///< which part of a split row this is
  sum,         ///< `offset` plus each operand times its factor
  divide,      ///< by `number`
  modulo,
  bound,     ///< into [0, number) by the `Border` in `op`
  to_index,  ///< a data value, wrapped and clamped into [0, number)
  // Data.
  scalar,
  load,  ///< from `port`, at the operand
  draw,  ///< the random element at the operand; its words come from `port` if there is one
  map,
  vector,  ///< `number` consecutive elements of `port`, from the operand on
  dot,     ///< of two vectors

  // Phases, along the row of length `number`.
  reduce,  ///< a second operand is each element's index, for argmin and argmax
  scan,    ///< a second operand is the total of the earlier slots
  fft,     ///< of real length `length`; read through `bin`
  bin,     ///< the element of the first operand's transform at the second
};

struct Value {
  Code code;
  DType type;
  std::uint8_t op = 0;
  std::vector<ValueId> operands{};
  std::int64_t number = 0;
  std::int64_t length = 0;
  std::vector<std::int64_t> factors{};
  graph::Offset offset{};
  int port = none;
  int entry = none;        ///< the tape entry with the `Values` of a scalar or a draw
  graph::Values values{};  ///< a scalar's own, without one

  std::int64_t row = 0;  ///< the length of the row that it varies along, or 0
  bool has_outer = false;

  template <class Enum>
  Enum as() const {
    return static_cast<Enum>(op);
  }
  bool is_index() const { return code <= Code::to_index; }
  bool is_phase() const { return code == Code::reduce || code == Code::scan || code == Code::fft; }
  /// Whether it varies with the coordinate of a row, or with the outer one for 0.
  bool varies(std::int64_t with) const { return with == 0 ? has_outer : row == with; }
};

/// Memory that a kernel reads or writes.
struct Port {
  DType type;
  int buffer = none;       ///< of the plan; without one, the task's own work area
  std::size_t offset = 0;  ///< in that work area
  std::int64_t count = 0;  ///< elements
  bool is_aligned = true;  ///< to 16 bytes
};

struct Store {
  int port;
  ValueId address;  ///< `none` for a fold, which adds `value` up over a group of rows
  ValueId value;
  std::int64_t row;  ///< 0 for one store in each turn of the outer loop
};

/// The outer coordinate as sets of `rows` rows, each in `groups` groups of `group` rows or fewer.
struct Fold {
  std::int64_t rows = 0, group = 0, groups = 0;
};

/// The coordinate that runs over one sub-batch in each launch.
struct Batching {
  graph::BatchLoop loop = graph::BatchLoop::unbatched;
  std::int64_t member = 0;  ///< its extent for one member of the batch
  std::int64_t sub_batch = 0;
  std::int64_t turns = 1;
};

struct Kernel {
  std::vector<Value> values;
  std::vector<Port> ports;
  std::vector<Store> stores;
  DType index_type = int32;
  std::int64_t outer = 1;
  bool is_resident = false;  ///< see `graph::Space`
  bool may_split = true;
  Fold fold;
  Batching batching;

  const Value& operator[](ValueId id) const { return values[id]; }
  /// Works out what the value varies with.
  ValueId add(Value value);
  ValueId coordinate(std::int64_t row);
  ValueId sum(const std::vector<ValueId>& operands, const std::vector<std::int64_t>& factors,
              const graph::Offset& offset = {});

  /// What `roots` are computed from, each after its operands, without entering `is_known` values.
  std::vector<ValueId> cone(std::span<const ValueId> roots,
                            const std::function<bool(ValueId)>& is_known) const;
  /// All that the stores need.
  std::vector<ValueId> live() const;
  std::vector<ValueId> live(Code code) const;
  /// The lengths of the rows, longest first.
  std::vector<std::int64_t> rows() const;
  /// The most that a coordinate covers in one launch.
  std::int64_t extent_in_launch(std::int64_t row) const;
  bool is_batched(std::int64_t row) const {
    return batching.loop == (row == 0 ? graph::BatchLoop::outer : graph::BatchLoop::row);
  }
};

/// The kernel for one task of a plan.
Kernel lower(const graph::Plan& plan, const graph::Stage& stage, graph::Task task,
             const graph::Target& target);

}  // namespace lazuli::codegen
