// A program: the work of one evaluation, as a list of terms in which each follows its inputs. It is
// plain data, with no pointer to a node, so the planner needs no lock. `sum(x * 2, 1)` is
//
//   %0 = buffer : float32 (64, 1000); aligned
//   %1 = scalar : float32 ()
//   %2 = map[multiply] %0 %1 : float32 (64, 1000)
//   %3 = reduce[sum, axes 1] %2 : float32 (64, 1)
//   %4 = reshape %3 : float32 (64,); requested
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "graph/ir/operation.hpp"

namespace lazuli::graph {

/// What an evaluation knows of a value beyond its operation. Marks are part of the plan's key.
enum Mark : std::uint8_t {
  requested = 1,
  kept = 2,       ///< not asked for, but an array still holds it and it is worth storing
  external = 4,   ///< requested into the caller's memory
  donatable = 8,  ///< an input that nothing will read afterwards, so its memory may be reused
  aligned = 16,   ///< an input or an external output on a 16-byte boundary
  cut = 32,       ///< to be stored, and by a kernel that is laid out for it
};

/// In a loop's body, the `origin` of the scalar that counts the turns. Its `Values` are the number
/// of this turn, and the number of all.
inline constexpr int turn_entry = -2;

struct Program;

struct Term {
  Operation operation;
  std::vector<TermId> inputs{};
  /// The tape entry that supplies this term's memory or `Values` at each evaluation. A term
  /// that a pass made up has none, nor has one whose `values` are in the key, as a stencil's shifts
  /// are. Those `values` are constants of the plan.
  int origin = none;
  Values values{};
  std::uint8_t marks = 0;
  /// An earlier term that the tape found to have the same value.
  TermId same_as = none;
  /// As of its node. The plan's key leaves it out, so it may guide a choice, but not change a
  /// value.
  std::uint64_t made_at = 0;
  /// Of a loop, once it has been outlined.
  std::shared_ptr<const Program> body{};

  std::int64_t size() const { return element_count(operation.shape); }
  bool has(Mark mark) const { return (marks & mark) != 0; }
  bool is_output() const { return has(requested) || has(kept); }
};

/// A value that outlives the plan. Several may be the same term.
struct Output {
  int entry;  ///< in the tape
  TermId term;
};

template <class AnyTerm>
struct TermList {
  std::vector<AnyTerm> terms;
  std::vector<Output> outputs;

  TermId size() const { return static_cast<TermId>(terms.size()); }
  const AnyTerm& operator[](TermId id) const { return terms[id]; }
  AnyTerm& operator[](TermId id) { return terms[id]; }
  const Shape& shape(TermId id) const { return terms[id].operation.shape; }
  DType dtype(TermId id) const { return terms[id].operation.dtype; }
};

struct Program : TermList<Term> {};

/// Why a value is written to memory.
enum class Reason : std::uint8_t {
  not_stored,
  input,
  requested,
  held,
  library_input,
  library_result,
  sort_input,
  sort_result,
  reinterpreted,
  patched,
  outside_row,
  recomputed,
  kernel_full,
  end_of_segment,
  transform_step,
  unfused,
};
/// As `explain` puts it.
std::string_view words_for(Reason reason);

/// An axis into which a reshape has merged a transform's row and its neighbours, and of which
/// slices may have kept a part. Blocks of 3840 laid end to end have the factors (blocks, 3840). A
/// kernel must loop over the factors if it is to hold the transform.
struct MergedAxis {
  /// The start of a slice: `Values[axis]` of tape entry `entry`, for an axis of `extent`.
  struct Start {
    int entry, axis;
    std::int64_t extent;
  };

  int axis = none;
  Shape factors{};
  int row = none;  ///< among the factors
  /// What slices have dropped from the front: a constant, and starts that arrive at evaluation.
  std::int64_t skipped = 0;
  std::vector<Start> starts{};

  bool is_sliced(const Shape& shape) const { return shape[axis] != element_count(factors); }
};

/// The rows of the largest phase that a term is computed from. Fusion meets a kernel's last term
/// first, and uses this to lay the kernel out for phases that it has not reached yet.
struct RowHint {
  std::int64_t count = 0;  ///< of rows; 0 where there is no such phase
  std::int64_t elements = 0;
  int axis = none;  ///< the term's own axis that runs along a scan's or a transform's row
  bool is_contiguous = false;
  /// For a transform, the axes over which reshapes have spread its row: those that run only along
  /// it, and those that have merged some of it with other axes.
  AxisMask spread = 0;
  std::vector<MergedAxis> merged{};
};

struct RoutedTerm : Term {
  std::string_view route{};  ///< why it is computed in this way, for `explain`
  /// Routing gives a reason to the terms that must be stored, and fusion to those that it picks.
  Reason reason = Reason::not_stored;

  // Estimates for computing one element where it is read, with nothing stored that need not be.
  int arithmetic = 0;  ///< instructions
  int loads = 0;       ///< elements read from memory
  RowHint row_hint{};
  bool ends_segment = false;  ///< see graph/plan/segments.hpp

  bool is_stored() const { return reason != Reason::not_stored; }
  /// Whether it has memory that no task has to fill first: an input, or a stored blank.
  bool is_there_at_the_start() const { return is_stored() && operation.fusion() == Fusion::memory; }
  bool is_phase() const { return operation.fusion() == Fusion::phase; }
};

/// A program in which every term is something that a kernel or a library can compute.
struct RoutedProgram : TermList<RoutedTerm> {
  /// Records a reason, unless there is one already.
  void store(TermId id, Reason reason) {
    if (!terms[id].is_stored()) terms[id].reason = reason;
  }
};

/// Such as "%2 = map[multiply] %0 %1 : float32 (64, 1000)".
std::string to_string(TermId id, const Term& term);
std::string to_string(const Program& program);
std::string to_string(const RoutedProgram& program);
void verify(const Program& program);
void verify(const RoutedProgram& program);

}  // namespace lazuli::graph
